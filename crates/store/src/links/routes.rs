//! Links as the short host reads them.

use jiff::Timestamp;
use linkwren_domain::{
    ids::{DomainId, LinkId},
    links::{LinkState, alias::fold, code},
};

use super::read::{is_suspended, read_state, select_answer};
use crate::db::{Conn, Partitions, Result, Row, sql::sql};

/// While nobody is suspended, a redirect does not read the listing.
macro_rules! select_route {
    ($mappings:literal) => {
        concat!(
            select_answer!(),
            "CASE WHEN EXISTS (SELECT 1 FROM accounts WHERE suspended)
                        OR EXISTS (SELECT 1 FROM workspaces WHERE suspension IS NOT NULL)
                    THEN (SELECT ",
            is_suspended!(),
            " FROM listings i WHERE i.link_id = l.id)
                END AS suspended,
                (SELECT MAX(seq) FROM changes) AS seq
            FROM ",
            $mappings,
            " l LEFT JOIN link_state s ON s.link_id = l.id "
        )
    };
}

/// Exactly, or else as an alias in any case.
const BY_SPELLING: &str =
    concat!(select_route!("links"), "WHERE l.code = $1 OR l.folded_alias = $2 ORDER BY l.code = $1 DESC");
/// Postgres asks only the server that has the code. The limit tells its planner, which knows nothing of that server's rows.
/// A row without a listing is left from before a restore of the primary, and nobody could take it down.
const FROM_PARTITION: &str = concat!(
    select_route!("(SELECT * FROM mappings WHERE code = $1 LIMIT 1)"),
    "WHERE (SELECT 1 FROM listings k WHERE k.link_id = l.id) = 1"
);

/// What the short host needs to know of a link, read in one snapshot.
#[derive(Clone, Debug)]
pub struct Route {
    pub id: LinkId,
    /// Its domain and its code, as [`code::key`] joins them.
    pub key: String,
    pub original: Option<String>,
    pub created_at: Timestamp,
    pub state: Option<LinkState>,
    /// The newest change that the snapshot included.
    pub as_of: i64,
}

fn read_route(row: &Row) -> Result<Route> {
    Ok(Route {
        id: row.get("id")?,
        key: row.get("code")?,
        original: row.get("destination")?,
        created_at: row.get("created_at")?,
        state: read_state(row)?,
        as_of: row.get("seq")?,
    })
}

impl Conn {
    pub async fn route(&mut self, domain: DomainId, typed: &str) -> Result<Option<Route>> {
        for spelling in code::spellings(typed) {
            let query = sql!(BY_SPELLING, &*code::key(domain, spelling), &*code::key(domain, &fold(spelling)));
            let mut found = query.optional(self, read_route).await?;
            if let Some(partitions) = self.partitions() {
                found = Box::pin(self.route_in_partitions(&partitions, (domain, spelling), found)).await?;
            }
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// `local` is what `links` had: a link that has not moved yet, or the name of one that has.
    async fn route_in_partitions(
        &mut self,
        partitions: &Partitions,
        (domain, spelling): (DomainId, &str),
        local: Option<Route>,
    ) -> Result<Option<Route>> {
        let is_whole =
            |route: &Route| route.original.is_some() || route.state.as_ref().is_some_and(|state| state.deleted);
        let exact = code::key(domain, spelling);
        let mut generated = code::looks_generated(spelling) && local.as_ref().is_none_or(|route| route.key != exact);
        if generated && local.is_some() {
            // An alias in another case, which must not depend on a second server.
            let query = "SELECT EXISTS (SELECT 1 FROM listings WHERE link_id = $1 AND code = $2)";
            generated = sql!(query, partitions.id_of(&exact), &*exact).scalar(self).await?;
        }
        let keys =
            [generated.then_some(&*exact), local.as_ref().filter(|route| !is_whole(route)).map(|route| &*route.key)];
        for key in keys.into_iter().flatten() {
            partitions.require_server_of(self, key).await?;
            if let Some(route) = sql!(FROM_PARTITION, key).optional(self, read_route).await? {
                return Ok(Some(route));
            }
        }
        match keys {
            [None, None] => Ok(local),
            // A server that is still being filled, or is back from an old backup, must not cause a 404.
            _ => self.spelled(select_route!("whole_links"), domain, spelling).optional(self, read_route).await,
        }
    }

    /// Not for partitions, where one lost server would fail them all.
    pub(crate) async fn routes(&mut self, keys: &[String]) -> Result<Vec<Route>> {
        let mut query = sql!(select_route!("links"));
        query.push("WHERE l.code IN ").list(keys.iter().map(String::as_str));
        match keys {
            [_] => Ok(Vec::from_iter(query.first(self, read_route).await?)),
            _ => query.all(self, read_route).await,
        }
    }
}
