//! What moderators read.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor, Role},
    analytics::{DayCount, DayRange, fill_days},
    canonical::Canonical,
    ids::{CaseId, LinkId},
    links::{HistoryEntry, Link, LinkView, Sort, Status, code},
    moderation::{AuditEntry, Case, FiledFinding, Report, Subject},
    paging::Paged,
};
use linkwren_store::{Conn, ListingFilter, QueuePosition, Scope};

use crate::{
    Services,
    links::search_words,
    screening::{FeedStatus, Listing, rule_keys, rule_pattern},
};

const PAGE: usize = 50;
const RELATED: usize = 10;
const DAYS_SHOWN: i64 = 14;

/// All the evidence on one subject. There need not be a case: any link can be looked at.
#[derive(Default)]
pub struct CaseFile {
    pub case: Option<Case>,
    pub link: Option<LinkView>,
    pub owner: Option<Account>,
    /// Whether dismissing the case would lift what screening did.
    pub dismissal_releases: bool,
    pub findings: Vec<FiledFinding>,
    pub reports: Vec<Report>,
    pub history: Vec<HistoryEntry>,
    pub recent: Vec<DayCount>,
    /// How many nodes have applied the link's latest change, and how many there are.
    pub enforced: (usize, usize),
    /// Some of the owner's other links, or of those that an entry matched, and how many there are in all.
    pub related: (Vec<LinkView>, i64),
    pub decisions: Vec<AuditEntry>,
}

pub struct ScreeningStatus {
    pub feeds: Vec<FeedStatus>,
    pub services: Vec<&'static str>,
}

impl ScreeningStatus {
    /// What to add to `linkwren.toml` when there is neither a feed nor a service.
    pub const SUGGESTION: &str = "threat_feeds = [\"https://raw.githubusercontent.com/openphish/public_feed/main/feed.txt\"]\n\
                                  safe_browsing_key = \"YOUR-KEY\"  # for commercial use, web_risk_key";

    pub fn is_unconfigured(&self) -> bool {
        self.feeds.is_empty() && self.services.is_empty()
    }
}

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

impl Services {
    pub fn screening_status(&self) -> ScreeningStatus {
        let services = self.policy.screening.google.iter().map(|service| service.kind.name()).collect();
        ScreeningStatus { feeds: self.screening.feeds.statuses(), services }
    }

    pub async fn open_cases(&self, actor: &Actor) -> Result<i64> {
        actor.require(Role::Moderator)?;
        Ok(self.store.read().await?.open_cases().await?.0)
    }

    /// By severity, then by different reporters, then by clicks in the last hour, then the oldest first.
    pub async fn queue(&self, actor: &Actor, search: &str, cursor: &str, limit: Option<u32>) -> Result<Paged<Case>> {
        actor.require(Role::Moderator)?;
        let words = search_words(search)?;
        let limit = crate::links::page_size(limit)?;

        let after = (!cursor.is_empty()).then(|| parse_queue_cursor(cursor).ok_or_else(bad_cursor)).transpose()?;
        let cases = self.store.read().await?.queue(&words, after, limit + 1).await?;
        Ok(Paged::from_overfetch(cases, limit, queue_cursor))
    }

    pub async fn case_file(&self, actor: &Actor, subject: &Subject) -> Result<CaseFile> {
        actor.require(Role::Moderator)?;
        let lists = self.screening.lists.current().await?;
        let (mut conn, missing) = (self.store.read().await?, || Error::not_found("There is no such case."));
        let decisions = conn.audit(Some(subject), &[], None, PAGE).await?.into_iter().map(|(_, entry)| entry).collect();
        let mut file = CaseFile { case: conn.case(subject).await?, decisions, ..CaseFile::default() };
        if let Some(case) = &file.case {
            file.reports = conn.reports(case.id, PAGE).await?;
        }
        let owner = match subject {
            Subject::Account(account) => *account,
            Subject::Entry(name) => {
                let ids = conn.links_with_finding(name, LinkId::NONE, RELATED).await?;
                file.dismissal_releases = !ids.is_empty();
                file.related = (self.views_of(&mut conn, &ids).await?, conn.count_findings(name).await?);
                return if file.case.is_some() { Ok(file) } else { Err(missing()) };
            }
            Subject::Link(id) => {
                let (link, range) =
                    (conn.link_by_id(*id).await?.ok_or_else(missing)?, DayRange::ending(self.today(), DAYS_SHOWN));
                (file.findings, file.history) = (conn.findings(*id).await?, conn.history(*id, PAGE).await?);
                // Screening passes over a link that is down, so whoever might reinstate it is told here.
                let known: Vec<String> = file.findings.iter().map(|filed| filed.finding.name.clone()).collect();
                if let Some(url) = link.destination().filter(|_| link.state.standing() == Status::TakenDown)
                    && let Listing::Listed(finding) = self.screening.listing(&lists, &Canonical::of(url), &known)
                {
                    let filed =
                        FiledFinding { finding, destination: url.to_owned(), at: Timestamp::now(), cleared: false };
                    file.findings.insert(0, filed);
                }
                file.recent = fill_days(range, &conn.day_counts(&Scope::Link(*id), range).await?);
                file.enforced = conn.enforcement(*id).await?;
                file.dismissal_releases = super::decide::dismissal_releases(&mut conn, &link).await?;
                let owner = link.owner;
                file.link = Some(self.view(link));
                owner
            }
        };
        file.owner = Some(conn.account(owner).await?.ok_or_else(missing)?);
        let newest = ListingFilter {
            owner,
            words: Vec::new(),
            tag: None,
            status: None,
            sort: Sort::Newest,
            after: None,
            limit: RELATED,
        };
        let others = conn
            .list_links(&newest, Timestamp::now())
            .await?
            .into_iter()
            .filter(|link| *subject != Subject::Link(link.id));
        file.related = (others.map(|link| self.view(link)).collect(), conn.count_links(owner).await?);
        Ok(file)
    }

    async fn views_of(&self, conn: &mut Conn, ids: &[LinkId]) -> Result<Vec<LinkView>> {
        let mut views = Vec::new();
        for id in ids {
            views.extend(conn.link_by_id(*id).await?.map(|link| self.view(link)));
        }
        Ok(views)
    }

    /// Anyone's links, by code or short URL, or else by the domain or URL that they lead to.
    pub async fn look_up(&self, actor: &Actor, typed: &str, cursor: &str) -> Result<Paged<LinkView>> {
        actor.require(Role::Moderator)?;
        let mut conn = self.store.read().await?;
        let pattern = rule_pattern(typed).ok();
        let on_short_host =
            |pattern: &String| pattern.split('/').next() == Some(linkwren_domain::urls::hostname(&self.urls().short));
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
        Ok(Paged::from_overfetch(links, PAGE, |last| last.id.to_string()).map(|link| self.view(link)))
    }

    /// With their clicks over the last quarter of an hour or so.
    pub async fn busiest_links(&self, actor: &Actor) -> Result<Vec<(LinkView, i64)>> {
        actor.require(Role::Moderator)?;
        let mut conn = self.store.read().await?;
        let (ids, clicks): (Vec<LinkId>, Vec<i64>) =
            conn.busiest_links(Timestamp::now() - SignedDuration::from_mins(15), PAGE).await?.into_iter().unzip();
        Ok(self.views_of(&mut conn, &ids).await?.into_iter().zip(clicks).collect())
    }

    pub async fn audit_log(&self, actor: &Actor, search: &str, cursor: &str) -> Result<Paged<AuditEntry>> {
        actor.require(Role::Moderator)?;
        let words = search_words(search)?;
        let before = (!cursor.is_empty()).then(|| cursor.parse().map_err(|_| bad_cursor())).transpose()?;
        let entries = self.store.read().await?.audit(None, &words, before, PAGE + 1).await?;
        Ok(Paged::from_overfetch(entries, PAGE, |(id, _)| id.to_string()).map(|(_, entry)| entry))
    }
}
