//! What moderators read.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::{CaseId, LinkId},
    links::{Link, LinkView, code},
    moderation::{AuditEntry, Case},
    paging::Paged,
    urls::hostname,
};
use linkwren_store::{Conn, QueuePosition};

use super::Moderation;
use crate::{
    access::{Action, Resource, authorize},
    paging::{page_size, search_words},
    screening::{rule_keys, rule_pattern},
};

const PAGE: usize = 50;
const BUSY_WITHIN: SignedDuration = SignedDuration::from_mins(15);

/// The place in the queue just after a case.
pub fn queue_cursor(case: &Case) -> String {
    format!("{}.{}.{}.{}", case.severity as i64, case.reporters, case.recent_clicks, case.id)
}

fn parse_queue_cursor(cursor: &str) -> Option<QueuePosition> {
    let numbers: Vec<i64> = cursor.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let [severity, reporters, recent_clicks, case] = numbers.try_into().ok()?;
    Some(QueuePosition { severity, reporters, recent_clicks, case: CaseId(case) })
}

fn bad_cursor() -> Error {
    Error::invalid("cursor", "Use a next_cursor that this list gave.")
}

impl Moderation {
    pub async fn open_cases(&self, actor: &Actor) -> Result<i64> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        Ok(self.store.read().await?.open_cases().await?.0)
    }

    /// By severity, then by different reporters, then by clicks in the last hour, then the oldest first.
    pub async fn queue(&self, actor: &Actor, search: &str, cursor: &str, limit: Option<u32>) -> Result<Paged<Case>> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let words = search_words(search)?;
        let limit = page_size(limit)?;

        let after = (!cursor.is_empty()).then(|| parse_queue_cursor(cursor).ok_or_else(bad_cursor)).transpose()?;
        // The queue itself must open however many searches are under way.
        let cases = match words.is_empty() {
            true => self.store.read().await?.queue(&words, after, limit + 1).await?,
            false => self.slow_reads.for_account(actor.id).await?.queue(&words, after, limit + 1).await?,
        };
        Ok(Paged::from_overfetch(cases, limit, queue_cursor))
    }

    pub(super) async fn views_of(&self, conn: &mut Conn, ids: &[LinkId]) -> Result<Vec<LinkView>> {
        let mut views = Vec::new();
        for id in ids {
            views.extend(conn.link_by_id(*id).await?.map(|link| self.config.view(link)));
        }
        Ok(views)
    }

    /// Anyone's links, by code or short URL, or else by the domain or URL that they lead to.
    pub async fn look_up(&self, actor: &Actor, typed: &str, cursor: &str) -> Result<Paged<LinkView>> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let mut conn = self.store.read().await?;
        let pattern = rule_pattern(typed).ok();
        let on_short_host = |pattern: &String| pattern.split('/').next() == Some(hostname(&self.config.urls.short));
        let may_be_code = !typed.trim_matches('/').contains('/') || pattern.as_ref().is_none_or(on_short_host);
        let mut links: Vec<Link> =
            conn.link(&code::from_short_url(typed)).await?.filter(|_| may_be_code).into_iter().collect();
        if let Some(pattern) = pattern.filter(|_| links.is_empty()) {
            let after = match cursor {
                "" => None,
                cursor => conn.link_by_id(cursor.parse().map_err(|_| bad_cursor())?).await?,
            };
            links = conn.links_in_range(&rule_keys(&pattern), after.as_ref(), PAGE + 1).await?;
        }
        Ok(Paged::from_overfetch(links, PAGE, |last| last.id.to_string()).map(|link| self.config.view(link)))
    }

    /// With their clicks over the last quarter of an hour or so.
    pub async fn busiest_links(&self, actor: &Actor) -> Result<Vec<(LinkView, i64)>> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let mut conn = self.store.read().await?;
        let (ids, clicks): (Vec<LinkId>, Vec<i64>) =
            conn.busiest_links(Timestamp::now() - BUSY_WITHIN, PAGE).await?.into_iter().unzip();
        Ok(self.views_of(&mut conn, &ids).await?.into_iter().zip(clicks).collect())
    }

    pub async fn audit_log(&self, actor: &Actor, search: &str, cursor: &str) -> Result<Paged<AuditEntry>> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let words = search_words(search)?;
        let before = (!cursor.is_empty()).then(|| cursor.parse().map_err(|_| bad_cursor())).transpose()?;
        let entries = self.slow_reads.for_account(actor.id).await?.audit(None, &words, before, PAGE + 1).await?;
        Ok(Paged::from_overfetch(entries, PAGE, |(id, _)| id.to_string()).map(|(_, entry)| entry))
    }
}
