//! Links by code or id, and their state.

use jiff::Timestamp;
use linkwren_domain::{
    ids::LinkId,
    links::{Advisory, Link, LinkState, code},
};
use sqlx::FromRow;

use crate::db::{
    Conn, Result, StoreError,
    sql::{
        Sql, sql, {self},
    },
};

/// The `FROM` clause is part of these, so callers go on with `WHERE`.
const SELECT_ROUTE: &str = "SELECT l.id, l.code, l.destination, l.created_at,
        s.disabled, s.deleted, s.expires_at, s.verdict, s.hold, s.advisory, s.advisory_until, s.suspended, s.replacement,
        (SELECT MAX(seq) FROM changes) AS seq
    FROM links l LEFT JOIN link_state s ON s.link_id = l.id ";
pub(crate) const SELECT_LINK: &str = "SELECT l.id, l.code, l.destination, l.created_at,
        s.disabled, s.deleted, s.expires_at, s.verdict, s.hold, s.advisory, s.advisory_until, s.suspended, s.replacement,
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

#[derive(FromRow)]
struct Mapped {
    id: i64,
    code: String,
    destination: Option<String>,
    created_at: i64,
    disabled: Option<bool>,
    deleted: Option<bool>,
    expires_at: Option<i64>,
    verdict: Option<String>,
    hold: Option<String>,
    advisory: Option<String>,
    advisory_until: Option<i64>,
    suspended: Option<bool>,
    replacement: Option<String>,
}

impl Mapped {
    fn take_state(&mut self) -> Result<Option<LinkState>> {
        let (Some(disabled), Some(deleted)) = (self.disabled, self.deleted) else { return Ok(None) };
        Ok(Some(LinkState {
            disabled,
            deleted,
            expires_at: self.expires_at.map(sql::timestamp).transpose()?,
            verdict: self.verdict.as_deref().map(sql::named).transpose()?,
            hold: self.hold.as_deref().map(sql::named).transpose()?,
            advisory: match self.advisory.as_deref().zip(self.advisory_until) {
                Some((threat, until)) => Some(Advisory { threat: sql::named(threat)?, until: sql::timestamp(until)? }),
                None => None,
            },
            suspended: self.suspended == Some(true),
            replacement: self.replacement.take(),
        }))
    }
}

#[derive(FromRow)]
struct RouteRow {
    #[sqlx(flatten)]
    link: Mapped,
    seq: i64,
}

impl TryFrom<RouteRow> for Route {
    type Error = StoreError;

    fn try_from(RouteRow { mut link, seq }: RouteRow) -> Result<Self> {
        Ok(Self {
            state: link.take_state()?,
            id: link.id,
            code: link.code,
            original: link.destination,
            created_at: sql::timestamp(link.created_at)?,
            as_of: seq,
        })
    }
}

#[derive(FromRow)]
pub(crate) struct LinkRow {
    #[sqlx(flatten)]
    link: Mapped,
    owner_id: i64,
    title: Option<String>,
    tags: String,
    clicks: i64,
    imported_clicks: i64,
    is_alias: bool,
}

impl TryFrom<LinkRow> for Link {
    type Error = StoreError;

    fn try_from(mut row: LinkRow) -> Result<Self> {
        Ok(Self {
            state: row.link.take_state()?.unwrap_or_default(),
            id: row.link.id,
            code: row.link.code,
            original: row.link.destination,
            owner: row.owner_id,
            created_at: sql::timestamp(row.link.created_at)?,
            title: row.title,
            tags: row.tags.lines().map(str::to_owned).collect(),
            clicks: row.clicks,
            imported_clicks: row.imported_clicks,
            is_alias: row.is_alias,
        })
    }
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
    async fn first_spelled<R: sql::Row, T: TryFrom<R, Error = StoreError>>(
        &mut self,
        select: &'static str,
        typed: &str,
    ) -> Result<Option<T>> {
        for spelling in code::spellings(typed) {
            if let Some(row) = spelled(select, spelling).optional::<R>(self).await? {
                return T::try_from(row).map(Some);
            }
        }
        Ok(None)
    }

    pub async fn route(&mut self, typed: &str) -> Result<Option<Route>> {
        self.first_spelled::<RouteRow, _>(SELECT_ROUTE, typed).await
    }

    pub(crate) async fn routes(&mut self, codes: &[String]) -> Result<Vec<Route>> {
        let mut query = sql!(SELECT_ROUTE);
        query.push("WHERE l.code IN ").list(codes.iter().map(String::as_str));
        match codes {
            [_] => query.first::<RouteRow>(self).await?.into_iter().map(Route::try_from).collect(),
            _ => query.all_as::<RouteRow, _>(self).await,
        }
    }

    pub async fn link(&mut self, typed: &str) -> Result<Option<Link>> {
        self.first_spelled::<LinkRow, _>(SELECT_LINK, typed).await
    }

    pub async fn link_by_id(&mut self, id: LinkId) -> Result<Option<Link>> {
        let mut query = sql!(SELECT_LINK, id);
        query.push("WHERE l.id = $1");
        query.optional::<LinkRow>(self).await?.map(Link::try_from).transpose()
    }
}
