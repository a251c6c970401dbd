//! Links by code or id, and their state.

use jiff::Timestamp;
use linkwren_domain::{
    ids::LinkId,
    links::{Advisory, Link, LinkState, Threat, code},
};

use crate::db::{
    Conn, Result, Row,
    sql::{MOST_ROWS, Sql, sql},
};

/// The `FROM` clause is part of these, so callers go on with `WHERE`.
///
/// A link is suspended if its owner is. While nobody is, a redirect reads neither the listing nor the account.
const SELECT_ROUTE: &str = "SELECT l.id, l.code, l.destination, l.created_at,
        s.disabled, s.deleted, s.expires_at, s.verdict, s.hold, s.advisory, s.advisory_until, s.replacement,
        CASE WHEN EXISTS (SELECT 1 FROM accounts WHERE suspended)
            THEN (SELECT a.suspended FROM listings i JOIN accounts a ON a.id = i.owner_id WHERE i.link_id = l.id)
        END AS suspended,
        (SELECT MAX(seq) FROM changes) AS seq
    FROM links l LEFT JOIN link_state s ON s.link_id = l.id ";
pub(crate) const SELECT_LINK: &str = "SELECT l.id, l.code, l.destination, l.created_at,
        s.disabled, s.deleted, s.expires_at, s.verdict, s.hold, s.advisory, s.advisory_until, s.replacement,
        (SELECT a.suspended FROM accounts a WHERE a.id = i.owner_id) AS suspended,
        i.owner_id, i.title, i.tags, i.clicks,
        i.imported_clicks, l.folded_alias IS NOT NULL AS is_alias
    FROM listings i JOIN links l ON l.id = i.link_id LEFT JOIN link_state s ON s.link_id = l.id ";

/// What the short host needs to know of a link, read in one snapshot.
#[derive(Clone, Debug)]
pub struct Route {
    pub id: LinkId,
    pub code: String,
    pub original: Option<String>,
    pub created_at: Timestamp,
    pub state: Option<LinkState>,
    /// The newest change that the snapshot included.
    pub as_of: i64,
}

/// `None` for a link that has no row in `link_state`, and is not suspended.
fn read_state(row: &Row) -> Result<Option<LinkState>> {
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
    }))
}

fn read_route(row: &Row) -> Result<Route> {
    Ok(Route {
        id: row.get("id")?,
        code: row.get("code")?,
        original: row.get("destination")?,
        created_at: row.get("created_at")?,
        state: read_state(row)?,
        as_of: row.get("seq")?,
    })
}

/// Reads a row of [`SELECT_LINK`].
pub(crate) fn read_link(row: &Row) -> Result<Link> {
    Ok(Link {
        id: row.get("id")?,
        code: row.get("code")?,
        is_alias: row.get("is_alias")?,
        original: row.get("destination")?,
        owner: row.get("owner_id")?,
        created_at: row.get("created_at")?,
        title: row.get("title")?,
        tags: row.get::<String>("tags")?.lines().map(str::to_owned).collect(),
        clicks: row.get("clicks")?,
        imported_clicks: row.get("imported_clicks")?,
        state: read_state(row)?.unwrap_or_default(),
    })
}

/// Finds a spelling exactly, or else as an alias in any case.
fn spelled(select: &'static str, spelling: &str) -> Sql {
    let mut query = sql!(select, spelling);
    query.push("WHERE l.code = $1");
    if !code::looks_generated(spelling) {
        query.push(" OR l.folded_alias = ").bind(spelling.to_ascii_lowercase()).push(" ORDER BY l.code = $1 DESC");
    }
    query
}

impl Conn {
    async fn first_spelled<T>(
        &mut self,
        select: &'static str,
        typed: &str,
        read: fn(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        for spelling in code::spellings(typed) {
            if let Some(found) = spelled(select, spelling).optional(self, read).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    pub async fn route(&mut self, typed: &str) -> Result<Option<Route>> {
        self.first_spelled(SELECT_ROUTE, typed, read_route).await
    }

    pub(crate) async fn routes(&mut self, codes: &[String]) -> Result<Vec<Route>> {
        let mut query = sql!(SELECT_ROUTE);
        query.push("WHERE l.code IN ").list(codes.iter().map(String::as_str));
        match codes {
            [_] => Ok(Vec::from_iter(query.first(self, read_route).await?)),
            _ => query.all(self, read_route).await,
        }
    }

    pub async fn link(&mut self, typed: &str) -> Result<Option<Link>> {
        self.first_spelled(SELECT_LINK, typed, read_link).await
    }

    /// Those of these codes whose links are deleted.
    pub async fn deleted_among<'a>(&mut self, codes: &[&'a str]) -> Result<Vec<&'a str>> {
        let mut deleted = Vec::new();
        for codes in codes.chunks(MOST_ROWS) {
            let mut query =
                sql!("SELECT l.code, l.folded_alias FROM links l WHERE l.destination IS NULL AND (l.code IN ");
            query.list(codes.iter().copied()).push(" OR l.folded_alias IN ");
            query.list(codes.iter().map(|code| code.to_ascii_lowercase())).push(")");
            let found: Vec<(String, Option<String>)> =
                query.all(self, |row| Ok((row.get("code")?, row.get("folded_alias")?))).await?;
            deleted.extend(codes.iter().filter(|typed| {
                found.iter().any(|(code, alias)| {
                    code == *typed || alias.as_ref().is_some_and(|alias| alias.eq_ignore_ascii_case(typed))
                })
            }));
        }
        Ok(deleted)
    }

    pub async fn link_by_id(&mut self, id: LinkId) -> Result<Option<Link>> {
        let mut query = sql!(SELECT_LINK, id);
        query.push("WHERE l.id = $1");
        query.optional(self, read_link).await
    }
}
