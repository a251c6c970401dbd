//! The missing codes that people ask for most, on each domain.

use jiff::Timestamp;
use linkwren_domain::{
    ids::{DomainId, LinkId, WorkspaceId},
    links::{Link, alias::fold, code},
};

use crate::db::{
    Conn, Result, Tx,
    sql::{MOST_ROWS, sql},
};

/// Of the most asked for, and again of the latest, which would otherwise never get to add up.
const KEPT: usize = 100;
/// On each side, in the order of the alphabet.
const NEIGHBOURS: usize = 10;

#[derive(Clone)]
pub struct MissedCode {
    pub domain: DomainId,
    pub spelling: String,
    pub visits: i64,
}

impl Conn {
    /// The most asked for first. There must be at least one domain.
    pub async fn misprints(&mut self, domains: &[DomainId], limit: usize) -> Result<Vec<MissedCode>> {
        let mut query = sql!("SELECT domain_id, spelling, visits FROM misprints WHERE domain_id IN ");
        query.list(domains.iter().copied()).push(" ORDER BY visits DESC, spelling LIMIT ").bind(limit);
        query
            .all(self, |row| {
                Ok(MissedCode {
                    domain: row.get("domain_id")?,
                    spelling: row.get("spelling")?,
                    visits: row.get("visits")?,
                })
            })
            .await
    }

    pub async fn misprint_links(&mut self, meant: LinkId) -> Result<Vec<Link>> {
        let ids: Vec<LinkId> =
            sql!("SELECT link_id FROM misprint_links WHERE meant_id = $1", meant).scalars(self).await?;
        self.links_by_id(&ids).await
    }

    /// Those that have any.
    pub async fn misprinted_among(&mut self, links: &[LinkId]) -> Result<Vec<LinkId>> {
        let mut found = Vec::new();
        for links in links.chunks(MOST_ROWS) {
            let mut query = sql!("SELECT DISTINCT meant_id FROM misprint_links WHERE meant_id IN ");
            query.list(links.iter().copied());
            found.extend(query.scalars::<LinkId>(self).await?);
        }
        Ok(found)
    }

    pub async fn is_misprint_link(&mut self, link: LinkId) -> Result<bool> {
        Ok(sql!("SELECT COUNT(*) FROM misprint_links WHERE link_id = $1", link).number(self).await? > 0)
    }

    /// The ids and keys of the workspace's most clicked links, and of its newest.
    pub async fn likeliest_codes(&mut self, owner: WorkspaceId, each: usize) -> Result<Vec<(LinkId, String)>> {
        let query = "SELECT id, code FROM whole_links WHERE id IN (
            SELECT * FROM (SELECT link_id FROM listings WHERE owner_id = $1 ORDER BY clicks DESC LIMIT $2) AS clicked UNION
            SELECT * FROM (SELECT link_id FROM listings WHERE owner_id = $1 ORDER BY created_at DESC LIMIT $2) AS newest)";
        sql!(query, owner, each).all(self, |row| Ok((row.get("id")?, row.get("code")?))).await
    }

    /// The ids and keys of the links that begin most like a spelling. With partitions, only of chosen codes.
    pub async fn neighbouring_codes(&mut self, domain: DomainId, spelling: &str) -> Result<Vec<(LinkId, String)>> {
        let query = "SELECT * FROM (SELECT id, code FROM links WHERE code < $1 ORDER BY code DESC LIMIT $3) AS a UNION
            SELECT * FROM (SELECT id, code FROM links WHERE code > $1 ORDER BY code LIMIT $3) AS b UNION
            SELECT * FROM (SELECT id, code FROM links WHERE folded_alias < $2 ORDER BY folded_alias DESC LIMIT $3) AS c UNION
            SELECT * FROM (SELECT id, code FROM links WHERE folded_alias > $2 ORDER BY folded_alias LIMIT $3) AS d";
        let query = sql!(query, &*code::key(domain, spelling), &*code::key(domain, &fold(spelling)), NEIGHBOURS);
        query.all(self, |row| Ok((row.get("id")?, row.get("code")?))).await
    }
}

impl Tx {
    /// Adds their visits. They must be in the order of domain and spelling, so that two nodes cannot deadlock.
    pub async fn add_misprints(&mut self, missed: &[MissedCode]) -> Result<()> {
        for missed in missed.chunk_by(|a, b| a.domain == b.domain) {
            let mut upsert = sql!("INSERT INTO misprints (domain_id, spelling, visits, last_at) VALUES ");
            let now = Timestamp::now();
            upsert.rows(
                missed.iter().map(|it| [it.domain.into(), it.spelling.as_str().into(), it.visits.into(), now.into()]),
            );
            upsert.push(
                " ON CONFLICT (domain_id, spelling) DO UPDATE
                SET visits = misprints.visits + excluded.visits, last_at = excluded.last_at",
            );
            upsert.run(self).await?;
            let trim = "DELETE FROM misprints WHERE domain_id = $1
                AND spelling NOT IN (SELECT spelling FROM misprints WHERE domain_id = $1 ORDER BY visits DESC LIMIT $2)
                AND spelling NOT IN (SELECT spelling FROM misprints WHERE domain_id = $1 ORDER BY last_at DESC LIMIT $2)";
            sql!(trim, missed[0].domain, KEPT).run(self).await?;
        }
        Ok(())
    }

    pub async fn add_misprint_link(&mut self, meant: LinkId, link: LinkId) -> Result<()> {
        sql!("INSERT INTO misprint_links (meant_id, link_id) VALUES ($1, $2)", meant, link).run(self).await.map(drop)
    }

    pub async fn forget_misprint(&mut self, domain: DomainId, spelling: &str) -> Result<()> {
        sql!("DELETE FROM misprints WHERE domain_id = $1 AND spelling = $2", domain, spelling).run(self).await.map(drop)
    }
}
