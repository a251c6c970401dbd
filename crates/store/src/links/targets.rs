//! The index of destinations, in which a domain or a URL prefix is one range of [`Canonical::index_key`]. A link with one
//! destination has it in its listing, and one with several has them all in `link_targets`.

use std::{collections::BTreeSet, ops::Range};

use linkwren_domain::{canonical::Canonical, ids::LinkId, links::Link};

use super::read::{SELECT_LINK, read_link};
use crate::db::{
    Conn, Result, Tx,
    sql::{MOST_ROWS, sql},
};

fn key(url: &str) -> String {
    Canonical::of(url).index_key()
}

pub(super) fn only_target(link: &Link) -> Option<String> {
    link.destination().filter(|_| link.urls().nth(1).is_none()).map(key)
}

fn several_targets(link: &Link) -> BTreeSet<String> {
    if link.urls().nth(1).is_some() { link.urls().map(key).collect() } else { BTreeSet::new() }
}

/// A link stands in a range once, at the first of its keys there.
fn position(link: &Link, keys: &Range<String>) -> (String, LinkId) {
    (link.urls().map(key).filter(|key| keys.contains(key)).min().unwrap_or(keys.start.clone()), link.id)
}

impl Conn {
    /// The newest links of the same workspace and domain that lead where this one does, and that nothing has stopped.
    pub async fn links_like(&mut self, link: &Link, limit: usize) -> Result<Vec<Link>> {
        let url = link.destination().unwrap_or_default();
        let mut query = sql!(SELECT_LINK, key(url), link.owner, link.domain, url, limit);
        // The sum keeps the planner from walking all of the owner's links.
        query.push(
            "WHERE i.link_id IN (SELECT link_id FROM listings WHERE target = $1
                UNION ALL SELECT link_id FROM link_targets WHERE target = $1)
            AND i.owner_id + 0 = $2 AND i.domain_id + 0 = $3 AND i.standing = 'live'
            AND COALESCE(s.replacement, l.destination) = $4 ORDER BY i.link_id + 0 DESC LIMIT $5",
        );
        query.all(self, read_link).await
    }

    /// Which of these ranges hold a link, by position.
    pub async fn ranges_with_links(&mut self, ranges: &[Range<String>]) -> Result<Vec<usize>> {
        let rows = ranges.iter().enumerate();
        let mut query = sql!("SELECT column1 FROM (VALUES ");
        query.rows(rows.map(|(at, keys)| [at.into(), keys.start.as_str().into(), keys.end.as_str().into()]));
        query.push(
            ") AS ranges WHERE (SELECT 1 FROM listings WHERE target >= column2 AND target < column3 LIMIT 1) = 1
            OR (SELECT 1 FROM link_targets WHERE target >= column2 AND target < column3 LIMIT 1) = 1",
        );
        Ok(query.scalars::<i64>(self).await?.into_iter().map(|at| at as usize).collect())
    }

    /// A page of the links that have a destination in a range. `after` is the last link of the page before.
    pub async fn links_in_range(
        &mut self,
        keys: &Range<String>,
        after: Option<&Link>,
        limit: usize,
    ) -> Result<Vec<Link>> {
        let (from, id) = after.map_or((keys.start.clone(), LinkId::NONE), |link| position(link, keys));
        let plain = self.page_of_links(Some((from.clone(), id)), limit, |_, rest, limit| {
            let mut query = sql!(SELECT_LINK);
            query.push("WHERE i.target < ").bind(keys.end.as_str());
            rest.inspect(|rest| rest.narrow(&mut query, ["i.target", "i.link_id"], " > "));
            query.push(" ORDER BY i.target, i.link_id LIMIT ").bind(limit);
            query
        });
        let mut links = plain.await?;

        let mut query = sql!(SELECT_LINK, from, id, keys.end.as_str(), limit, keys.start.as_str());
        query.push(
            "WHERE i.link_id IN (SELECT link_id FROM link_targets t WHERE (t.target, t.link_id) > ($1, $2) AND t.target < $3
                AND t.target = (SELECT MIN(e.target) FROM link_targets e WHERE e.link_id = t.link_id AND e.target >= $5)
                ORDER BY t.target, t.link_id LIMIT $4)",
        );
        let others = query.all(self, read_link).await?;
        if !others.is_empty() {
            links.extend(others);
            links.sort_by_cached_key(|link| position(link, keys));
            links.truncate(limit);
        }
        Ok(links)
    }
}

impl Tx {
    pub(super) async fn insert_targets(&mut self, links: &[&Link]) -> Result<()> {
        let rows = links.iter().flat_map(|link| several_targets(link).into_iter().map(|key| (link.id, key)));
        for rows in rows.collect::<Vec<(LinkId, String)>>().chunks(MOST_ROWS) {
            let mut insert = sql!("INSERT INTO link_targets (link_id, target) VALUES ");
            insert.rows(rows.iter().map(|(link, key)| [(*link).into(), key.as_str().into()]));
            insert.run(self).await?;
        }
        Ok(())
    }

    pub(super) async fn update_targets(&mut self, old: &Link, new: &Link) -> Result<()> {
        if several_targets(old) != several_targets(new) {
            sql!("DELETE FROM link_targets WHERE link_id = $1", old.id).run(self).await?;
            self.insert_targets(&[new]).await?;
        }
        Ok(())
    }
}
