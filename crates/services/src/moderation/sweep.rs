//! Applying a new feed entry or rule to the links that exist. Links are found through the index of destinations,
//! and changed a page at a time, so that other writers get their turn.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use linkwren_domain::{
    Result,
    ids::LinkId,
    links::Link,
    moderation::{Finding, Rule, Subject},
    text,
};
use linkwren_store::Tx;

use super::{
    Moderation,
    findings::{attach, case_of_rule, file_finding, is_known, opening},
};
use crate::{
    audit::{AuditContext, SCREENING},
    screening::Entry,
};

/// A link, and its destination that is listed.
type Match = (LinkId, String);

const PAGE: usize = 100;
/// An entry that matches more links than this is one case, not one for each.
const WIDE: usize = 20;
const PROBES_PER_QUERY: usize = 500;

impl Moderation {
    /// Compares existing links with the entries that feeds have gained.
    pub async fn sweep_feeds(&self) -> Result<()> {
        let pending = self.screening.feeds.take_unswept();
        // After taking them, so that the version which is announced has all these entries.
        let announced = self.announce_feeds(!pending.is_empty()).await;
        let mut outcome = announced.clone();
        for (index, unswept) in pending {
            let swept = async {
                announced.clone()?;
                // So that a restart with the same feed does not sweep all of it again.
                let (marker, (before, version)) = (format!("swept:{index}:{}", unswept.feed), &unswept.versions);
                if before.is_none() && self.store.read().await?.option(&marker).await?.as_ref() == Some(version) {
                    return Ok(());
                }
                self.sweep_entries(&unswept.lines).await?;
                let mut tx = self.store.begin().await?;
                tx.set_option(&marker, version).await?;
                Ok(tx.commit().await?)
            };
            if let Err(error) = swept.await {
                self.screening.feeds.keep_unswept(index, unswept);
                outcome = Err(error);
            }
        }
        outcome
    }

    /// From then on, a link that was screened against other feeds is queued to be screened again.
    async fn announce_feeds(&self, before_sweep: bool) -> Result<()> {
        let feeds = &self.screening.feeds;
        let version = feeds.version();
        if before_sweep || (feeds.are_settled() && feeds.announced.lock().as_ref() != Some(&version)) {
            self.store.announce_lists(Some(&version)).await?;
            *feeds.announced.lock() = Some(version);
        }
        Ok(())
    }

    async fn sweep_entries(&self, lines: &str) -> Result<()> {
        let mut lines = lines.lines().peekable();
        while lines.peek().is_some() {
            let ranges: Vec<Range<String>> =
                lines.by_ref().take(PROBES_PER_QUERY).map(|line| Entry::from_line(line).keys()).collect();
            let occupied = self.store.read().await?.ranges_with_links(&ranges).await?;
            for keys in occupied.into_iter().filter_map(|at| ranges.get(at)) {
                self.sweep(keys).await?;
            }
        }
        Ok(())
    }

    /// Screens the links in a range against the rules and feeds.
    pub(super) async fn sweep(&self, keys: &Range<String>) -> Result<()> {
        let (mut after, mut newest) = (None, None);
        loop {
            let page = self.store.read().await?.links_in_range(keys, after.as_ref(), PAGE).await?;
            after = page.last().filter(|_| page.len() == PAGE).cloned();
            newest = self.stop_the_listed(page).await?.max(newest);
            if after.is_none() {
                self.store.enforce(newest).await;
                return Ok(());
            }
        }
    }

    /// Returns the newest change that it made.
    pub(super) async fn stop_the_listed(&self, page: Vec<Link>) -> Result<Option<i64>> {
        let mut newest = None;
        for (finding, links) in self.group_by_finding(page).await? {
            let mut tx = self.store.begin_change(true).await?;
            newest = file_on_all(&mut tx, &finding, links).await?.or(newest);
            tx.commit().await?;
        }
        Ok(newest)
    }

    /// The links that are listed, under what lists them.
    async fn group_by_finding(&self, links: Vec<Link>) -> Result<Vec<(Finding, Vec<Match>)>> {
        let lists = self.screening.lists.current().await?;
        let mut groups: BTreeMap<String, (Finding, Vec<Match>)> = BTreeMap::new();
        let listed = links.iter().map(|link| (link, self.screening.listings(&lists, link)));
        let listed = Vec::from_iter(listed.filter(|(_, listed)| !listed.is_empty()));
        let ids = Vec::from_iter(listed.iter().map(|(link, _)| link.id));
        let mut filed = self.store.read().await?.findings_of(&ids).await?;
        for (link, mut listed) in listed {
            let known = filed.remove(&link.id).unwrap_or_default();
            listed.retain(|(url, finding)| {
                known.iter().all(|filed| filed.finding.name != finding.name || !filed.covers(url))
            });
            for (url, finding) in listed {
                let (_, matches) = groups.entry(finding.name.clone()).or_insert((finding, Vec::new()));
                if matches.last().is_none_or(|(last, _)| *last != link.id) {
                    matches.push((link.id, url.to_owned()));
                }
            }
        }
        Ok(groups.into_values().collect())
    }
}

async fn file_on_all(tx: &mut Tx, finding: &Finding, matched: Vec<Match>) -> Result<Option<i64>> {
    let (mut links, ids) = (Vec::new(), Vec::from_iter(matched.iter().map(|(link, _)| *link)));
    let (mut urls, mut filed) = (HashMap::<LinkId, String>::from_iter(matched), tx.findings_of(&ids).await?);
    // Read again under the lock. An edit may have taken out this URL and left another that is listed.
    for link in tx.links_by_id(&ids).await? {
        let (url, filed) = (urls.remove(&link.id).unwrap_or_default(), filed.remove(&link.id).unwrap_or_default());
        if link.urls().all(|own| own != url) {
            tx.queue_rescreens(&[link.id]).await?;
        } else if !is_known(tx, (&link, &url), &filed, &finding.name).await? {
            links.push((link, url));
        }
    }
    if links.is_empty() {
        return Ok(None);
    }
    let (subject, title) = (Subject::Entry(finding.name.clone()), Finding::title(&finding.name));
    let is_rule = Rule::pattern_in(&finding.name).is_some();
    let shared_case = if is_rule {
        case_of_rule(tx, finding).await?
    } else if links.len() > WIDE || tx.case(&subject).await?.is_some_and(|case| case.is_open) {
        Some(tx.open_case(opening(subject.clone(), title, finding)).await?)
    } else {
        None
    };
    if shared_case.is_some() {
        let verb = if is_rule { "stopped" } else { "stopped and queued" };
        let action = format!("{verb} {} matching", text::count(links.len() as u64, "link"));
        AuditContext::new(SCREENING, &finding.detail).log(tx, &action, Some(&subject), title, None).await?;
    }
    let mut held = Vec::from_iter(links.iter().map(|(link, _)| link.clone()));
    let mut found = Vec::from_iter(std::iter::zip(&mut held, links.iter().map(|(_, url)| url.as_str())));
    match shared_case {
        Some(case) => attach(tx, &mut found, finding, case).await?,
        None => {
            for (link, url) in found {
                file_finding(tx, link, url, finding).await?;
            }
        }
    }
    Ok(tx.update_links(&Vec::from_iter(links.iter().map(|(old, _)| old).zip(&held))).await?)
}
