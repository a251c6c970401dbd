//! A workspace's links as a list: what is searched, filtered and sorted.

use jiff::Timestamp;
use linkwren_domain::{
    ids::{AccountId, DomainId, LinkId, WorkspaceId},
    links::{HealthState, Link, Sample, Sort, Status, code},
    text::fold,
    urls::decode_path,
};

use super::{
    read::{SELECT_LINK, read_link},
    search::Plan,
    targets::only_target,
};
use crate::db::{
    Conn, Result, Tx,
    sql::{Sql, Value, sql},
};

pub struct ListingFilter {
    pub owner: WorkspaceId,
    /// Each must occur in the code, title, destination or a tag.
    pub words: Vec<String>,
    pub tag: Option<String>,
    pub domain: Option<DomainId>,
    pub status: Option<Status>,
    pub health: Option<HealthState>,
    pub sort: Sort,
    /// The sort key and id of the last link on the page before.
    pub after: Option<(i64, LinkId)>,
    pub limit: usize,
}

/// Narrows a query of `listings`, by the order of [`linkwren_domain::links::LinkState::status`].
fn with_status(query: &mut Sql, status: Option<Status>, now: Timestamp) {
    const USED_UP: &str = "max_clicks IS NOT NULL AND clicks_used >= max_clicks";
    match status {
        None => query.push(" AND standing <> 'deleted'"),
        Some(Status::Expired | Status::Scheduled | Status::UsedUp) => query.push(" AND standing IN ('live', 'warned')"),
        Some(status) => query.push(" AND standing = ").bind(status.as_str()),
    };
    match status {
        Some(Status::Expired) => query.push(" AND expires_at <= ").bind(now),
        Some(Status::Live | Status::Warned) => {
            query.push(" AND NOT EXISTS (SELECT 1 FROM link_state x WHERE x.link_id = listings.link_id AND (");
            query.push(USED_UP).push(" OR starts_at > ").bind(now).push("))")
        }
        Some(Status::UsedUp) => {
            query.push(" AND link_id IN (SELECT link_id FROM link_state WHERE ").push(USED_UP).push(")")
        }
        Some(Status::Scheduled) => {
            query.push(" AND link_id IN (SELECT link_id FROM link_state WHERE starts_at > ").bind(now);
            query.push(" AND NOT (").push(USED_UP).push("))")
        }
        _ => query,
    };
    if let Some(Status::Live | Status::Warned | Status::Scheduled | Status::UsedUp) = status {
        query.push(" AND (expires_at IS NULL OR expires_at > ").bind(now).push(")");
    }
}

impl Conn {
    /// Appends `FROM` and `WHERE` to a query whose `$1` is the filter's owner.
    pub(super) fn filtered(&self, query: &mut Sql, filter: &ListingFilter, plan: &Plan, now: Timestamp) {
        let is_of_all = filter.owner == WorkspaceId::ALL;
        // The sum keeps the planner from walking the owner's links.
        query.push(" FROM listings WHERE owner_id").push(if *plan == Plan::InOrder { "" } else { " + 0" });
        query.push(if is_of_all { " <> $1" } else { " = $1" });
        if let Plan::ByIndex(terms) = plan {
            self.with_candidates(query, terms);
        }
        if let Some(domain) = filter.domain {
            // Said again in the words of its index, which SQLite would not otherwise see that it can use.
            query.push(" AND domain_id = ").bind(domain).push(if is_of_all && domain.0 != 0 {
                " AND domain_id <> 0"
            } else {
                ""
            });
        }
        with_status(query, filter.status, now);
        match filter.health {
            // In the words of its index.
            Some(HealthState::Broken) => {
                query.push(" AND link_id IN (SELECT link_id FROM link_health WHERE health = 'broken')")
            }
            Some(state) => query
                .push(" AND (SELECT health FROM link_health x WHERE x.link_id = listings.link_id) = ")
                .bind(state.as_str()),
            None => &mut *query,
        };
        // Before the tag, whose links are then not gathered for a search that finds nothing.
        self.with_words(query, &filter.words);
        if let Some(tag) = &filter.tag {
            query.push(match is_of_all || *plan != Plan::InOrder {
                true => " AND EXISTS (SELECT 1 FROM link_tags t WHERE t.owner_id = listings.owner_id AND t.link_id = listings.link_id",
                false => " AND link_id IN (SELECT link_id FROM link_tags WHERE owner_id = $1",
            });
            query.push(" AND folded_tag = ").bind(fold(tag)).push(")");
        }
    }

    pub async fn list_links(&mut self, filter: &ListingFilter, now: Timestamp) -> Result<Vec<Link>> {
        let key = match filter.sort {
            // No index has all links by age, and their ids are the order in which they came.
            Sort::Newest if filter.owner == WorkspaceId::ALL => "link_id",
            Sort::Newest => "created_at",
            Sort::Clicks => "clicks",
        };
        let after = filter.after.map(|(value, id)| (if key == "link_id" { id.0 } else { value }, id));
        let plan =
            self.plan_search((filter.owner, &filter.words), (key, after.map(|(value, _)| value)), filter.limit).await?;
        self.page_of_links(after, filter.limit, |conn, rest, limit| {
            let mut query = sql!(SELECT_LINK, filter.owner);
            // The inner query finds the page in `listings` alone; only its rows are joined.
            conn.filtered(query.push("WHERE i.link_id IN (SELECT link_id"), filter, &plan, now);
            rest.inspect(|rest| rest.narrow(&mut query, [key, "link_id"], " < "));
            query.push(" ORDER BY ").push(key).push(" DESC, link_id DESC LIMIT ").bind(limit);
            query.push(") ORDER BY i.").push(key).push(" DESC, i.link_id DESC");
            query
        })
        .await
    }

    /// Those that the account's suspension stops, and nothing else does.
    pub async fn count_unstopped_links(&mut self, account: AccountId) -> Result<i64> {
        let query = "SELECT COUNT(*) FROM listings
            WHERE (owner_id = $1 OR maker_id = $1) AND standing NOT IN ('deleted', 'taken_down')";
        sql!(query, account).number(self).await
    }

    /// The newest that the account made for teams, and how many there are, leaving out the deleted.
    pub async fn links_made_elsewhere(&mut self, maker: AccountId, limit: usize) -> Result<(Vec<Link>, i64)> {
        let mut query = sql!(SELECT_LINK, maker, limit);
        query.push("WHERE i.maker_id = $1 AND i.standing <> 'deleted' ORDER BY i.link_id DESC LIMIT $2");
        let count = sql!("SELECT COUNT(*) FROM listings WHERE maker_id = $1 AND standing <> 'deleted'", maker);
        Ok((query.all(self, read_link).await?, count.number(self).await?))
    }

    /// Leaving out the deleted.
    pub async fn count_links(&mut self, owner: WorkspaceId) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM listings WHERE owner_id = $1 AND standing <> 'deleted'", owner).number(self).await
    }

    /// How many links the workspace has, leaving out the deleted, and their clicks.
    pub async fn totals(&mut self, owner: WorkspaceId) -> Result<(i64, i64)> {
        let query = "SELECT COUNT(*) AS links, CAST(COALESCE(SUM(clicks), 0) AS BIGINT) AS clicks FROM listings
            WHERE owner_id = $1 AND standing <> 'deleted'";
        sql!(query, owner).one(self, |row| Ok((row.get("links")?, row.get("clicks")?))).await
    }

    /// The first of the workspace's links in an order that has no further pages.
    pub async fn sample_links(
        &mut self,
        owner: WorkspaceId,
        sample: Sample,
        start: usize,
        limit: usize,
    ) -> Result<Vec<Link>> {
        let order = match sample {
            Sample::MostClicked => "clicks DESC, link_id DESC",
            Sample::LeastClicked => "clicks, link_id",
            Sample::Newest => "i.created_at DESC, link_id DESC",
            Sample::Random => "RANDOM()",
        };
        let mut query = sql!("SELECT link_id FROM listings i WHERE owner_id = $1 AND standing <> 'deleted'", owner);
        query.push(" ORDER BY ").push(order).push(" LIMIT ").bind(limit).push(" OFFSET ").bind(start);
        let mut links = Vec::new();
        for id in query.scalars(self).await? {
            links.extend(self.link_by_id(id).await?);
        }
        Ok(links)
    }

    /// Some of the workspace's links that are under warning or taken down, the newest first.
    pub async fn held_links(&mut self, owner: WorkspaceId, limit: usize) -> Result<Vec<Link>> {
        let mut query = sql!(SELECT_LINK, owner, limit);
        query.push("WHERE i.owner_id = $1 AND i.standing IN ('warned', 'taken_down') ORDER BY i.link_id DESC LIMIT $2");
        query.all(self, read_link).await
    }
}

impl Tx {
    pub(crate) async fn save_listings(&mut self, links: &[&Link]) -> Result<()> {
        /// These count only for a link that is new.
        const WRITTEN_ONCE: [&str; 7] =
            ["owner_id", "domain_id", "maker_id", "created_at", "clicks", "imported_clicks", "imported_bots"];
        if links.is_empty() {
            return Ok(());
        }
        let is_partitioned = self.partitions().is_some();
        let row = |link: &&Link| {
            let mut row: Vec<(&'static str, Value)> = vec![
                ("link_id", link.id.into()),
                ("owner_id", link.owner.into()),
                ("domain_id", link.domain.into()),
                ("maker_id", link.maker.into()),
                ("created_at", link.created_at.into()),
                ("clicks", link.clicks.into()),
                ("imported_clicks", link.imported_clicks.into()),
                ("imported_bots", link.imported_bots.into()),
                ("standing", link.state.standing().as_str().into()),
                ("expires_at", link.state.expires_at.into()),
                ("title", link.title.as_deref().into()),
                ("tags", link.tags.join("\n").into()),
                ("search", search_text(link, is_partitioned).into()),
                ("target", only_target(link).into()),
            ];
            if is_partitioned {
                row.extend([
                    ("code", code::key(link.domain, &link.code).into_owned().into()),
                    ("destination", link.original.as_deref().filter(|_| !link.state.deleted).into()),
                    ("creator_id", link.creator.into()),
                ]);
            }
            row
        };
        self.upsert("listings", "link_id", &WRITTEN_ONCE, links.iter().map(row)).run(self).await.map(drop)
    }
}

/// People search for a destination as they read it, so its decoded form is there too. With partitions the listing has
/// the first destination in a column, and it is not kept twice.
fn search_text(link: &Link, is_partitioned: bool) -> String {
    let destination = link.destination().unwrap_or_default();
    let decoded = decode_path(destination).filter(|text| text != destination && !text.contains('\0'));
    let is_in_column = is_partitioned && link.state.replacement.is_none() && destination.is_ascii();
    let destination = if is_in_column { "" } else { destination };
    let parts = [&link.code, link.title.as_deref().unwrap_or_default(), destination, &decoded.unwrap_or_default()];
    let others = link.tags.iter().map(String::as_str).chain(link.urls().skip(1));
    fold(&parts.into_iter().chain(others).collect::<Vec<&str>>().join("\n"))
}
