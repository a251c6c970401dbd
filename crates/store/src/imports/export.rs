//! Reading links for an export.

use linkwren_domain::{ids::WorkspaceId, links::Link};

use crate::{
    db::{Conn, Result, sql::sql},
    links::{SELECT_LINK, read_link},
};

impl Conn {
    /// A page of a workspace's links by age, or of everyone's in the order in which they came. The deleted are among them.
    pub async fn links_after(
        &mut self,
        owner: Option<WorkspaceId>,
        last: Option<&Link>,
        limit: usize,
    ) -> Result<Vec<Link>> {
        let (made, id) = last.map_or((i64::MIN, i64::MIN), |link| (link.created_at.as_millisecond(), link.id.0));
        let mut query = sql!(SELECT_LINK);
        match owner {
            None => query.push("WHERE i.link_id > ").bind(id).push(" AND l.id > ").bind(id).push(" ORDER BY i.link_id"),
            Some(owner) => {
                query
                    .push("WHERE i.owner_id = ")
                    .bind(owner)
                    .push(" AND (i.created_at, i.link_id) > ")
                    .list([made, id]);
                query.push(" ORDER BY i.created_at, i.link_id")
            }
        };
        query.push(" LIMIT ").bind(limit);
        query.all(self, read_link).await
    }
}
