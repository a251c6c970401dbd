//! What moderators read.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Result,
    accounts::Actor,
    ids::{CaseId, DomainId, LinkId},
    links::{Link, LinkView, code},
    moderation::Case,
    paging::Paged,
};
use linkwren_store::{Conn, QueuePosition};

use super::Moderation;
use crate::{
    access::{Action, Resource, authorize},
    paging::{bad_cursor, page_size, search_words},
    screening::{rule_keys, rule_pattern},
};

const PAGE: usize = 50;
const BUSY_WITHIN: SignedDuration = SignedDuration::from_mins(15);

/// The place in the queue just after a case.
pub fn queue_cursor(case: &Case) -> String {
    format!("{}.{}.{}.{}.{}", case.exposure as i64, case.severity as i64, case.reporters, case.recent_clicks, case.id)
}

fn parse_queue_cursor(cursor: &str) -> Option<QueuePosition> {
    let numbers: Vec<i64> = cursor.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let [urgency @ .., case]: [i64; 5] = numbers.try_into().ok()?;
    Some(QueuePosition(urgency, CaseId(case)))
}

impl Moderation {
    pub async fn open_cases(&self, actor: &Actor) -> Result<i64> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        Ok(self.store.read().await?.open_cases().await?.0)
    }

    /// Live links before warned ones and appeals, and those before the stopped. Then by severity, then by different
    /// reporters, then by clicks in the last hour, then the oldest first.
    pub async fn queue(&self, actor: &Actor, search: &str, cursor: &str, limit: Option<u32>) -> Result<Paged<Case>> {
        authorize(actor, Action::ReadCases, Resource::Site)?;
        let table = self.domains.cache.current().await?;
        // As the case of that link is titled.
        let as_code = |word: String| match code::split_short_url(&word) {
            (Some(host), typed) if let Some(domain) = table.named(host) => {
                let code = code::spellings(&typed).last().unwrap_or_default();
                if domain.is_main() || domain.fallback_to_main {
                    code.to_owned()
                } else {
                    format!("{}/{code}", domain.host)
                }
            }
            _ => word,
        };
        let (words, limit): (Vec<String>, _) =
            (search_words(search)?.into_iter().map(as_code).collect(), page_size(limit)?);
        let after = (!cursor.is_empty()).then(|| parse_queue_cursor(cursor).ok_or_else(bad_cursor)).transpose()?;
        // The queue itself must open however many searches are under way.
        let cases = match words.is_empty() {
            true => self.store.read().await?.queue(&words, after, limit + 1).await?,
            false => self.slow_reads.for_account(actor.share()).await?.queue(&words, after, limit + 1).await?,
        };
        Ok(Paged::from_overfetch(cases, limit, queue_cursor).map(|case| self.with_host(case)))
    }

    pub(super) fn with_host(&self, mut case: Case) -> Case {
        case.host = case.host.or(case.code.as_ref().map(|_| self.config.urls.main_host().to_owned()));
        case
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
        let (table, mut conn) = (self.domains.cache.current().await?, self.store.read().await?);
        let (pattern, (host, code)) = (rule_pattern(typed).ok(), code::split_short_url(typed));
        let mut links: Vec<Link> = Vec::new();
        match host.map(|host| table.named(host)) {
            Some(Some(domain)) => {
                for domain in domain.answers_for() {
                    links.extend(conn.link(domain, &code).await?);
                }
            }
            Some(None) if pattern.is_some() => {}
            _ => {
                links.extend(conn.link(DomainId::MAIN, &code).await?);
                links.extend(conn.links_on_other_domains(&code).await?.into_iter().take(PAGE - 1));
            }
        }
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

    /// How many nodes have applied the link's latest change, and how many there are.
    pub async fn enforcement(&self, actor: &Actor, link: LinkId) -> Result<(usize, usize)> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        Ok(self.store.read().await?.enforcement(link).await?)
    }
}
