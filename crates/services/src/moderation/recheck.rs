//! Asking outside services about links again, and following their redirects: what is due, then what has been clicked,
//! then the rest, within a daily quota.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, Result,
    canonical::Canonical,
    ids::LinkId,
    links::{Advisory, Destination, Link, Status},
    moderation::{Effect, Finding},
};

use super::{
    AuditContext, SCREENING,
    findings::{file, reassess, review_case, save_reassessed},
};
use crate::{
    Services,
    screening::{Listing, advisory_finding, follow, is_public},
};

const PER_ROUND: i64 = 20;
const CLICKED_EVERY: SignedDuration = SignedDuration::from_hours(1);
const OTHERS_EVERY: SignedDuration = SignedDuration::from_hours(7 * 24);
/// An advisory is renewed this long before it runs out, which is just after its cached answer has.
const RENEW_BEFORE: SignedDuration = SignedDuration::from_mins(14);
/// A link that could not be checked goes to the back of the line, so that it cannot block the others.
const RETRY_AFTER: SignedDuration = SignedDuration::from_secs(2);
const SPENT: &str = "rescans_spent";
const CURSOR: &str = "rescans_cursor";
const REST_UNTIL: &str = "rescans_rest_until";

#[derive(Default)]
struct Outcome {
    advisory: Option<Advisory>,
    findings: Vec<Finding>,
    /// Why Google could not be asked, if it could not.
    unknown: Option<String>,
}

impl Services {
    /// One round. Call it every few seconds.
    pub async fn recheck_links(&self) -> Result<()> {
        let policy = &self.policy.screening;
        if policy.google.is_empty() && !policy.follow_redirects {
            return Ok(());
        }
        let now = Timestamp::now();
        let today = format!("{}:", now.as_second() / 86_400);
        let mut spent = self.stored_number(SPENT, &today).await?;
        // Renewals are outside the quota, or a warning could run out for want of it.
        let renewals = self.store.read().await?.checks_due(now, true, PER_ROUND as usize).await?;
        let links = self.choose_links(now, spent).await?;
        for (link, cost) in renewals.into_iter().map(|link| (link, 0)).chain(links.into_iter().map(|link| (link, 1))) {
            spent += cost;
            self.recheck(link, &format!("{today}{spent}")).await?;
        }
        Ok(())
    }

    /// Zero unless the option is this prefix and a number.
    async fn stored_number(&self, option: &str, prefix: &str) -> Result<i64> {
        let text = self.store.read().await?.option(option).await?;
        Ok(text.and_then(|text| text.strip_prefix(prefix)?.parse().ok()).unwrap_or(0))
    }

    /// Each kind stops at a lower share of the quota, spread over the day, so the more urgent always have some left.
    async fn choose_links(&self, now: Timestamp, spent: i64) -> Result<Vec<LinkId>> {
        let quota = i64::from(self.policy.screening.rescans_per_day);
        let room = |share: i64| (share - spent).clamp(0, PER_ROUND) as usize;
        let paced = quota * (now.as_second() % 86_400 + 3600).min(86_400) / 86_400;
        let mut links = self.store.read().await?.checks_due(now, false, room(quota)).await?;
        if links.is_empty() {
            links = self.store.read().await?.clicked_and_unchecked(now - CLICKED_EVERY, room(paced * 8 / 10)).await?;
        }
        if links.is_empty() && room(paced * 4 / 10) > 0 && self.stored_number(REST_UNTIL, "").await? < now.as_second() {
            let cursor = LinkId(self.stored_number(CURSOR, "").await?);
            links = self.store.read().await?.unchecked_after(cursor, now - OTHERS_EVERY, room(paced * 4 / 10)).await?;
            let mut tx = self.store.begin().await?;
            tx.set_option(CURSOR, &links.last().copied().unwrap_or(LinkId::NONE).to_string()).await?;
            // At the end of the links, rest: looking for one that is due means reading them all.
            tx.set_option(REST_UNTIL, &(now.as_second() + if links.is_empty() { 3600 } else { 0 }).to_string()).await?;
            tx.commit().await?;
        }
        Ok(links)
    }

    async fn recheck(&self, id: LinkId, spent: &str) -> Result<()> {
        let mut conn = self.store.read().await?;
        let (Some(seen), findings) = (conn.link_by_id(id).await?, conn.findings(id).await?) else { return Ok(()) };
        let cleared: Vec<String> =
            findings.iter().filter(|filed| filed.cleared).map(|filed| filed.finding.name.clone()).collect();
        drop(conn);
        // An advisory is about the URL that earned it, so that changing the destination does not shake it off.
        let advised = findings.iter().filter(|filed| !filed.cleared && filed.finding.effect == Effect::Advise);
        let mut urls: Vec<&str> =
            advised.clone().map(|filed| filed.destination.as_str()).chain(seen.destination()).collect();
        urls.dedup();
        urls.retain(|_| !matches!(seen.state.standing(), Status::Deleted | Status::TakenDown));
        let mut outcome = Outcome::default();
        for url in urls.iter().filter_map(|url| Destination::parse(url).ok()) {
            self.examine(url, &cleared, &mut outcome).await?;
        }

        let mut tx = self.store.begin_change(false).await?;

        let old: Link = tx.link_by_id(id).await?.unwrap_or(seen.clone());
        let mut link = old.clone();
        for finding in &outcome.findings {
            file(&mut tx, &mut link, finding).await?;
        }
        link.state.advisory = outcome.advisory.or(link.state.advisory);
        reassess(&mut tx, &mut link).await?;
        let mut seq = tx.update_link(&old, &link).await?;
        for filed in advised.filter(|_| outcome.advisory.is_none() && outcome.unknown.is_none() && !urls.is_empty()) {
            let audit = AuditContext { by: SCREENING, reason: "Google no longer lists the destination" };
            tx.forget_finding(id, &filed.finding.name).await?;
            review_case(&mut tx, id).await?;
            audit.log_link(&mut tx, "lifted the warning on", &link).await?;
            seq = save_reassessed(&mut tx, &link, audit).await?.or(seq);
        }
        let renewal = link.state.advisory.and(outcome.advisory).map(|advisory| advisory.until - RENEW_BEFORE);
        let edited_meanwhile = (link.destination() != seen.destination()).then(Timestamp::now);
        if outcome.unknown.is_some() {
            tx.record_check(id, None, Some(Timestamp::now() + RETRY_AFTER)).await?;
        } else {
            tx.set_option(SPENT, spent).await?;
            tx.record_check(id, Some(Timestamp::now()), edited_meanwhile.or(renewal)).await?;
        }
        tx.commit().await?;
        self.enforce(seq).await;
        outcome.unknown.map_or(Ok(()), |cause| Err(Error::unavailable(cause)))
    }

    /// Screens a URL and, if the operator has allowed it, each hop of its redirects.
    async fn examine(&self, start: Destination, cleared: &[String], outcome: &mut Outcome) -> Result<()> {
        let lists = self.screening.lists.current().await?;
        let (mut urls, mut hop) = (vec![start], 0);
        while let Some(url) = urls.get(hop).cloned() {
            let canonical = Canonical::of(url.as_str());
            match self.screening.listing(&lists, &canonical, cleared) {
                Listing::Allowed => {}
                Listing::Listed(finding) if hop > 0 => {
                    outcome.findings.push(Finding {
                        detail: format!("The destination redirects to {}. {}", url.as_str(), finding.detail),
                        ..finding
                    });
                }
                Listing::Listed(finding) => outcome.findings.push(finding),
                Listing::Unlisted => match self.screening.google.check(url.as_str()).await {
                    Ok(advisory) => {
                        outcome.findings.extend(advisory.map(|advisory| advisory_finding(advisory, &canonical)));
                        outcome.advisory = outcome.advisory.or(advisory);
                    }
                    Err(unknown) => outcome.unknown = Some(unknown.0),
                },
            }
            // Not while Google is silent: the check is then repeated, and would fetch the destination each time.
            if hop == 0 && self.policy.screening.follow_redirects && outcome.unknown.is_none() {
                urls.extend(follow(&url, is_public).await);
            }
            hop += 1;
        }
        Ok(())
    }
}
