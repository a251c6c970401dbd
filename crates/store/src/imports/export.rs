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
        let Some(owner) = owner else {
            let mut query = sql!(SELECT_LINK, last.map_or(i64::MIN, |link| link.id.0), limit);
            query.push("WHERE i.link_id > $1 AND l.id > $1 ORDER BY i.link_id LIMIT $2");
            return query.all(self, read_link).await;
        };
        self.page_of_links(last.map(|link| (link.created_at, link.id)), limit, |_, rest, limit| {
            let mut query = sql!(SELECT_LINK);
            query.push("WHERE i.owner_id = ").bind(owner);
            rest.inspect(|rest| rest.narrow(&mut query, ["i.created_at", "i.link_id"], " > "));
            query.push(" ORDER BY i.created_at, i.link_id LIMIT ").bind(limit);
            query
        })
        .await
    }
}
