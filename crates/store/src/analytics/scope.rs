//! Whose clicks to read.

use jiff::{Timestamp, civil::Date};
use linkwren_domain::{
    ids::{DomainId, LinkId, WorkspaceId},
    text::fold,
};

use crate::db::{
    Conn, Result, Row,
    sql::{Sql, sql},
};

#[derive(Clone, Debug)]
pub enum Scope {
    Link(LinkId),
    Links(LinkSet),
}

/// A workspace's links, or those of them with a tag or on a domain.
#[derive(Clone, Debug)]
pub struct LinkSet {
    pub owner: WorkspaceId,
    pub tag: Option<String>,
    pub domain: Option<DomainId>,
}

/// A link, and the workspace rollups that it is part of.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub link: LinkId,
    pub owner: WorkspaceId,
    pub domain: DomainId,
}

fn member(row: &Row) -> Result<Member> {
    Ok(Member { link: row.get("link_id")?, owner: row.get("owner_id")?, domain: row.get("domain_id")? })
}

impl LinkSet {
    /// Appends the conditions on a table `i` that has an owner and a domain.
    pub(super) fn narrow_by_place(&self, query: &mut Sql) {
        query.push(if self.owner == WorkspaceId::ALL { " i.owner_id <> " } else { " i.owner_id = " }).bind(self.owner);
        if let Some(domain) = self.domain {
            query.push(" AND i.domain_id = ").bind(domain);
        }
    }

    /// Appends `FROM` and `WHERE` for its listings, as `i`.
    pub(super) fn listings(&self, query: &mut Sql) {
        query.push(" FROM listings i WHERE");
        let Some(tag) = &self.tag else { return self.narrow_by_place(query) };
        // The tag's rows have the owner too. Said only there, it makes the planner start from them.
        query.push(" i.link_id IN (SELECT link_id FROM link_tags WHERE folded_tag = ").bind(fold(tag));
        query
            .push(if self.owner == WorkspaceId::ALL { " AND owner_id <> " } else { " AND owner_id = " })
            .bind(self.owner)
            .push(")");
        if let Some(domain) = self.domain {
            query.push(" AND i.domain_id + 0 = ").bind(domain);
        }
    }
}

impl Conn {
    /// Those that have had clicks since that day, which in a large workspace is few of them, in the order of their ids.
    pub async fn active_links(
        &mut self,
        set: &LinkSet,
        since: Date,
        after: LinkId,
        limit: usize,
    ) -> Result<Vec<Member>> {
        let mut query = sql!("SELECT link_id, owner_id, domain_id");
        set.listings(&mut query);
        // The sums keep the planner from walking all links by id.
        query.push(" AND active_on >= ").bind(since).push(" AND link_id + 0 > ").bind(after);
        query.push(" ORDER BY link_id + 0 LIMIT ").bind(limit);
        query.all(self, member).await
    }

    /// With when each was made. A deleted one is among them only if it has had clicks since that day.
    pub async fn reported_links(
        &mut self,
        set: &LinkSet,
        since: Date,
        limit: usize,
    ) -> Result<Vec<(LinkId, Timestamp)>> {
        let mut query = sql!("SELECT link_id, created_at");
        set.listings(&mut query);
        query.push(" AND (standing <> 'deleted' OR active_on >= ").bind(since).push(") LIMIT ").bind(limit);
        query.all(self, |row| Ok((row.get("link_id")?, row.get("created_at")?))).await
    }

    /// Of those that have had clicks since that day, with their clicks of all time.
    pub async fn most_clicked(&mut self, set: &LinkSet, since: Date, limit: usize) -> Result<Vec<(LinkId, i64)>> {
        let mut query = sql!("SELECT link_id, clicks");
        set.listings(&mut query);
        query.push(" AND active_on >= ").bind(since).push(" ORDER BY clicks DESC, link_id DESC LIMIT ").bind(limit);
        query.all(self, |row| Ok((row.get("link_id")?, row.get("clicks")?))).await
    }

    /// When the workspace's oldest link was made.
    pub async fn first_link_at(&mut self, owner: WorkspaceId) -> Result<Option<Timestamp>> {
        let query = match owner {
            WorkspaceId::ALL => sql!("SELECT MIN(created_at) FROM listings"),
            _ => sql!("SELECT MIN(created_at) FROM listings WHERE owner_id = $1", owner),
        };
        query.scalar(self).await
    }
}
