//! Pages of links in the order of a key and then of their ids.

use linkwren_domain::{ids::LinkId, links::Link};

use super::read::read_link;
use crate::db::{
    Conn, Result,
    sql::{Sql, Value},
};

/// The rows after the last one of a page: those that tie with it, or those beyond. They are asked for apart, since SQLite
/// seeks by the key alone in `(key, link_id) > (?, ?)`, and would pass over all earlier ties for each page.
pub(crate) struct Rest<K>(K, Option<LinkId>);

impl<K: Into<Value> + Clone> Rest<K> {
    /// `onward` is `" > "` or `" < "`.
    pub fn narrow(&self, query: &mut Sql, [key, id]: [&'static str; 2], onward: &'static str) {
        query.push(" AND ").push(key);
        match self.1 {
            Some(last) => query.push(" = ").bind(self.0.clone()).push(" AND ").push(id).push(onward).bind(last),
            None => query.push(onward).bind(self.0.clone()),
        };
    }
}

impl Conn {
    /// `ask` makes the statement for at most so many links.
    pub(crate) async fn page_of_links<K: Clone>(
        &mut self,
        after: Option<(K, LinkId)>,
        limit: usize,
        ask: impl Fn(&Self, Option<Rest<K>>, usize) -> Sql,
    ) -> Result<Vec<Link>> {
        let Some((key, id)) = after else { return ask(self, None, limit).all(self, read_link).await };
        let mut links = ask(self, Some(Rest(key.clone(), Some(id))), limit).all(self, read_link).await?;
        if links.len() < limit {
            links.extend(ask(self, Some(Rest(key, None)), limit - links.len()).all(self, read_link).await?);
        }
        Ok(links)
    }
}
