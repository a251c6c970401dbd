//! Links by code or id, and their state.

use jiff::Timestamp;
use linkwren_domain::{
    account::Role,
    alias::Alias,
    code,
    link::{Advisory, Link, LinkId, LinkState},
};
use sqlx::FromRow;

use crate::{
    Conn, Result, StoreError, Tx,
    sql::{self, MOST_ROWS, Sql, Value, sql},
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

impl Tx {
    /// Returns the ids of those that were written. One is not if its code belongs to another link, or its owner has just
    /// been suspended; the database decides any race. Aliases and imported codes need [`crate::Lock::Codes`], and any
    /// other link a share of [`crate::Lock::NewLinks`].
    pub async fn insert_links(&mut self, links: &[Link]) -> Result<Vec<LinkId>> {
        let row = |link: &Link| -> [Value; 7] {
            let folded = Alias::parse(&link.code, Role::Admin).ok().map(|alias| alias.folded());
            let (alias, import) = if link.is_alias { (folded, None) } else { (None, folded) };
            let (code, original) = (link.code.as_str().into(), link.original.as_deref().into());
            [link.id.into(), code, alias.into(), import.into(), original, link.owner.into(), link.created_at.into()]
        };
        let mut written = Vec::with_capacity(links.len());
        for links in links.chunks(MOST_ROWS) {
            let mut insert = sql!(
                "INSERT INTO links (id, code, folded_alias, folded_import, destination, creator_id, created_at)
                SELECT * FROM (VALUES "
            );
            insert.rows(links.iter().map(row)).push(
                ") AS new WHERE EXISTS (SELECT 1 FROM accounts a WHERE a.id = column6 AND NOT a.suspended)
                AND (column3 IS NULL OR NOT EXISTS (SELECT 1 FROM links WHERE folded_import = column3))
                ON CONFLICT DO NOTHING RETURNING id",
            );
            let ids: Vec<LinkId> = insert.all::<(LinkId,)>(self).await?.into_iter().map(|(id,)| id).collect();
            let links: Vec<&Link> = links.iter().filter(|link| ids.contains(&link.id)).collect();
            self.save_listings(&links).await?;
            self.insert_tags(&links).await?;
            let with_state: Vec<&Link> = links.into_iter().filter(|link| link.state != LinkState::default()).collect();
            self.save_states(&with_state).await?;
            written.extend(ids);
        }
        Ok(written)
    }

    /// Writes an edit, under [`crate::Lock::Changes`]. If it alters how the link answers it enters the change feed,
    /// and its position there is returned.
    pub async fn update_link(&mut self, old: &Link, new: &Link) -> Result<Option<i64>> {
        self.save_listings(&[new]).await?;
        if new.tags != old.tags {
            self.delete_tags(old).await?;
            self.insert_tags(&[new]).await?;
        }
        if new.state == old.state {
            return Ok(None);
        }
        self.save_states(&[new]).await?;
        if new.state.deleted {
            sql!("UPDATE links SET destination = NULL WHERE id = $1", new.id).run(self).await?;
            self.erase_destinations_from_history(new.id).await?;
        }
        self.publish(Some(new.id)).await.map(Some)
    }

    /// Stops or releases all of an account's links, as one entry of the feed. `None` if that changed nothing.
    pub async fn set_links_suspended(&mut self, owner: i64, suspended: bool) -> Result<Option<i64>> {
        let changed = sql!(
            "INSERT INTO link_state (link_id, suspended) SELECT link_id, $2 FROM listings WHERE owner_id = $1
             ON CONFLICT (link_id) DO UPDATE SET suspended = $2 WHERE link_state.suspended <> $2",
            owner,
            suspended,
        );
        if changed.run(self).await? == 0 { Ok(None) } else { self.publish(None).await.map(Some) }
    }

    async fn save_states(&mut self, links: &[&Link]) -> Result<()> {
        if links.is_empty() {
            return Ok(());
        }
        let row = |link: &&Link| -> [Value; 10] {
            let LinkState { disabled, deleted, expires_at, verdict, hold, advisory, suspended, replacement } =
                &link.state;
            [
                link.id.into(),
                (*disabled).into(),
                (*deleted).into(),
                (*expires_at).into(),
                verdict.map(|verdict| verdict.as_str()).into(),
                replacement.as_deref().filter(|_| !deleted).into(),
                hold.map(|hold| hold.as_str()).into(),
                advisory.map(|advisory| advisory.threat.as_str()).into(),
                advisory.map(|advisory| advisory.until).into(),
                (*suspended).into(),
            ]
        };
        let mut upsert = sql!(
            "INSERT INTO link_state
                (link_id, disabled, deleted, expires_at, verdict, replacement, hold, advisory, advisory_until, suspended)
            VALUES "
        );
        upsert.rows(links.iter().map(row)).push(
            " ON CONFLICT (link_id) DO UPDATE SET disabled = excluded.disabled, deleted = excluded.deleted,
                expires_at = excluded.expires_at, verdict = excluded.verdict, replacement = excluded.replacement,
                hold = excluded.hold, advisory = excluded.advisory, advisory_until = excluded.advisory_until,
                suspended = excluded.suspended",
        );
        upsert.run(self).await.map(drop)
    }
}
