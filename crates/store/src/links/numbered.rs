//! Lists that page by number, and so must be counted.

use std::collections::BTreeSet;

use jiff::Timestamp;
use linkwren_domain::{
    ids::LinkId,
    links::{Link, LinkOrder, NumberedQuery, TagSet},
    text::fold,
};

use super::{listings::ListingFilter, search::Plan, search_index::FEW_LINKS};
use crate::db::{
    Conn, Result,
    sql::{Sql, sql},
};

fn with_tags(query: &mut Sql, operator: &'static str, set: &TagSet) {
    let tags: BTreeSet<String> = set.tags.iter().map(|tag| fold(tag)).collect();
    if !tags.is_empty() {
        let least = if set.needs_all { tags.len() } else { 1 };
        query.push(operator).push("(SELECT link_id FROM link_tags WHERE owner_id = $1 AND folded_tag IN ").list(tags);
        query.push(" GROUP BY link_id HAVING COUNT(*) >= ").bind(least).push(")");
    }
}

impl Conn {
    fn matching(&self, select: &'static str, filter: &ListingFilter, plan: &Plan, asked: &NumberedQuery) -> Sql {
        let (mut query, now) = (sql!(select, filter.owner), Timestamp::now());
        self.filtered(&mut query, filter, plan, now);
        with_tags(&mut query, " AND link_id IN ", &asked.with);
        // As a test, which Postgres can hash at any size, unlike NOT IN.
        if !asked.without.tags.is_empty() {
            with_tags(&mut query, " AND NOT EXISTS (SELECT 1 FROM ", &asked.without);
            query.push(" AS barred WHERE barred.link_id = listings.link_id)");
        }
        if let Some(from) = asked.made_from {
            query.push(" AND created_at >= ").bind(from);
        }
        if let Some(until) = asked.made_until {
            // Its whole second, since clients see no finer times.
            query.push(" AND created_at < ").bind((until.as_second() + 1) * 1000);
        }
        if asked.skips_expired {
            query.push(" AND (expires_at IS NULL OR expires_at > ").bind(now).push(")");
        }
        if asked.skips_used_up {
            query.push(" AND NOT EXISTS (SELECT 1 FROM link_state x WHERE x.link_id = listings.link_id AND clicks_used >= max_clicks)");
        }
        query
    }

    /// With how many there are on all pages.
    pub async fn numbered_links(&mut self, filter: &ListingFilter, asked: &NumberedQuery) -> Result<(Vec<Link>, i64)> {
        // Every match is counted, so the index is better unless most links have the words.
        let plan = self.plan_search((filter.owner, &filter.words), ("created_at", None), FEW_LINKS / 2).await?;
        let total = self.matching("SELECT COUNT(*)", filter, &plan, asked).number(self).await?;
        let key = match asked.order {
            LinkOrder::Age => "created_at",
            LinkOrder::Clicks => "clicks",
            LinkOrder::Title => "LOWER(COALESCE(title, ''))",
            LinkOrder::Code => "(SELECT LOWER(l.code) FROM whole_links l WHERE l.id = listings.link_id)",
            LinkOrder::Destination => {
                "COALESCE((SELECT replacement FROM link_state x WHERE x.link_id = listings.link_id),
                    (SELECT l.destination FROM whole_links l WHERE l.id = listings.link_id))"
            }
        };
        let (mut page, direction) =
            (self.matching("SELECT link_id", filter, &plan, asked), if asked.is_ascending { " ASC" } else { " DESC" });
        page.push(" ORDER BY ").push(key).push(direction).push(", link_id").push(direction);
        page.push(" LIMIT ").bind(asked.limit).push(" OFFSET ").bind(asked.offset);
        let ids: Vec<LinkId> = page.scalars(self).await?;
        Ok((self.links_by_id(&ids).await?, total))
    }
}
