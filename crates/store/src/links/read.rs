//! Links by code or id, and their state.

use jiff::Timestamp;
use linkwren_domain::{
    accounts::Actor,
    ids::{DomainId, LinkId},
    links::{Advisory, Link, LinkState, Threat, alias::fold, code},
};

use super::health::read_health;
use crate::db::{
    Conn, Result, Row,
    sql::{MOST_ROWS, Sql, sql},
};

/// Whether the link of listing `i` is stopped along with its workspace or its maker.
macro_rules! is_suspended {
    () => {
        "(EXISTS (SELECT 1 FROM accounts a WHERE a.id = i.owner_id AND a.suspended)
            OR EXISTS (SELECT 1 FROM accounts a WHERE a.id = i.maker_id AND a.suspended)
            OR EXISTS (SELECT 1 FROM workspaces w WHERE w.id = i.owner_id AND w.suspension IS NOT NULL))"
    };
}
pub(crate) use is_suspended;

/// What decides how link `l`, with state `s`, answers. Callers go on with the column `suspended`.
macro_rules! select_answer {
    () => {
        "SELECT l.id, l.code, l.destination, l.created_at,
            s.disabled, s.deleted, s.expires_at, s.verdict, s.hold, s.advisory, s.advisory_until, s.replacement,
            s.routing, s.clicks_used, s.locked, "
    };
}
pub(super) use select_answer;

/// The `FROM` clause is part of it, so callers go on with `WHERE`.
pub(crate) const SELECT_LINK: &str = concat!(
    select_answer!(),
    is_suspended!(),
    " AS suspended,
        i.owner_id, i.maker_id, l.creator_id, i.title, i.tags, i.clicks,
        (SELECT host FROM domains d WHERE d.id = i.domain_id) AS host,
        COALESCE((SELECT email FROM accounts a WHERE a.id = i.owner_id),
            (SELECT name FROM workspaces w WHERE w.id = i.owner_id), '') AS workspace,
        (SELECT email FROM accounts a WHERE a.id = l.creator_id) AS created_by,
        i.imported_clicks, i.imported_bots, l.folded_alias IS NOT NULL AS is_alias,
        h.health, h.health_detail, h.health_checked_at, h.failing_since
    FROM listings i JOIN whole_links l ON l.id = i.link_id LEFT JOIN link_state s ON s.link_id = l.id
        LEFT JOIN link_health h ON h.link_id = l.id "
);

/// `None` for a link that has no row in `link_state`, and is not suspended.
pub(super) fn read_state(row: &Row) -> Result<Option<LinkState>> {
    let suspended = row.get::<Option<bool>>("suspended")? == Some(true);
    let Some(disabled) = row.get("disabled")? else {
        return Ok(suspended.then(|| LinkState { suspended, ..LinkState::default() }));
    };
    let (threat, until): (Option<Threat>, Option<Timestamp>) = (row.get("advisory")?, row.get("advisory_until")?);
    Ok(Some(LinkState {
        disabled,
        deleted: row.get("deleted")?,
        expires_at: row.get("expires_at")?,
        verdict: row.get("verdict")?,
        hold: row.get("hold")?,
        advisory: threat.zip(until).map(|(threat, until)| Advisory { threat, until }),
        suspended,
        replacement: row.get("replacement")?,
        routing: row.get("routing")?,
        clicks_used: row.get("clicks_used")?,
        locked: row.get("locked")?,
    }))
}

/// Reads a row of [`SELECT_LINK`].
pub(crate) fn read_link(row: &Row) -> Result<Link> {
    let key: String = row.get("code")?;
    let (domain, code) = code::split_key(&key);
    Ok(Link {
        id: row.get("id")?,
        domain,
        host: row.get("host")?,
        code: code.to_owned(),
        is_alias: row.get("is_alias")?,
        original: row.get("destination")?,
        owner: row.get("owner_id")?,
        workspace: row.get("workspace")?,
        creator: row.get("creator_id")?,
        created_by: row.get::<Option<String>>("created_by")?.unwrap_or_else(|| Actor::operator().name),
        maker: row.get("maker_id")?,
        created_at: row.get("created_at")?,
        title: row.get("title")?,
        tags: row.get::<String>("tags")?.lines().map(str::to_owned).collect(),
        clicks: row.get("clicks")?,
        imported_clicks: row.get("imported_clicks")?,
        imported_bots: row.get("imported_bots")?,
        state: read_state(row)?.unwrap_or_default(),
        health: read_health(row)?,
    })
}

impl Conn {
    /// Finds a spelling exactly, or else as an alias in any case.
    pub(super) fn spelled(&self, select: &'static str, domain: DomainId, spelling: &str) -> Sql {
        let exact = code::key(domain, spelling);
        let mut query = sql!(select, &*exact, &*code::key(domain, &fold(spelling)));
        self.where_named(&mut query, &[exact], |query| _ = query.push("l.code = $1 OR l.folded_alias = $2"));
        query.push(" ORDER BY l.code = $1 DESC");
        query
    }

    pub async fn link(&mut self, domain: DomainId, typed: &str) -> Result<Option<Link>> {
        for spelling in code::spellings(typed) {
            if let Some(found) = self.spelled(SELECT_LINK, domain, spelling).optional(self, read_link).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The link that answers to it on each domain but the main one.
    pub async fn links_on_other_domains(&mut self, typed: &str) -> Result<Vec<Link>> {
        let mut links: Vec<Link> = Vec::new();
        for spelling in code::spellings(typed) {
            for (column, spelling) in [("code", spelling.to_owned()), ("folded_alias", fold(spelling))] {
                let mut query = sql!(SELECT_LINK, format!("{}{spelling}", code::KEY_SEPARATOR));
                self.where_named(&mut query, &[&spelling], |query| {
                    query
                        .push("l.")
                        .push(column)
                        .push(" IN (SELECT CAST(id AS TEXT) || $1 FROM domains WHERE id <> 0)");
                });
                links.extend(query.all(self, read_link).await?);
            }
        }
        links.sort_by_key(|link| link.domain);
        links.dedup_by_key(|link| link.domain);
        Ok(links)
    }

    /// Those of these codes whose links are deleted.
    pub async fn deleted_among<'a>(&mut self, codes: &[(DomainId, &'a str)]) -> Result<Vec<(DomainId, &'a str)>> {
        let exact = |(domain, code): &(DomainId, &str)| code::key(*domain, code).into_owned();
        let folded = |(domain, code): &(DomainId, &str)| code::key(*domain, &fold(code)).into_owned();
        let mut deleted = Vec::new();
        for codes in codes.chunks(MOST_ROWS) {
            let mut query = sql!("SELECT l.code, l.folded_alias FROM whole_links l ");
            self.where_named(&mut query, &Vec::from_iter(codes.iter().map(exact)), |query| {
                query.push("l.code IN ").list(codes.iter().map(exact));
                query.push(" OR l.folded_alias IN ").list(codes.iter().map(folded));
            });
            query.push(" AND l.destination IS NULL");
            let found: Vec<(String, Option<String>)> =
                query.all(self, |row| Ok((row.get("code")?, row.get("folded_alias")?))).await?;
            deleted.extend(codes.iter().filter(|typed| {
                found.iter().any(|(key, alias)| *key == exact(typed) || *alias == Some(folded(typed)))
            }));
        }
        Ok(deleted)
    }

    /// In the order given.
    pub async fn links_by_id(&mut self, ids: &[LinkId]) -> Result<Vec<Link>> {
        let mut links = Vec::with_capacity(ids.len());
        for ids in ids.chunks(MOST_ROWS) {
            let mut query = sql!(SELECT_LINK);
            query.push("WHERE l.id IN ").list(ids.iter().copied());
            let mut page = query.all(self, read_link).await?;
            page.sort_by_cached_key(|link| ids.iter().position(|id| *id == link.id));
            links.extend(page);
        }
        Ok(links)
    }

    pub async fn link_by_id(&mut self, id: LinkId) -> Result<Option<Link>> {
        let mut query = sql!(SELECT_LINK, id);
        query.push("WHERE l.id = $1");
        query.optional(self, read_link).await
    }
}
