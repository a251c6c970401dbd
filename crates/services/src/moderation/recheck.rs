//! Asking outside services about links again, and following their redirects: what is due, then what has been clicked,
//! then the rest, within a daily quota.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, Result,
    ids::LinkId,
    links::{Link, Status},
    moderation::{Effect, FiledFinding, Finding},
};
use linkwren_store::Tx;

use super::{
    Moderation,
    causes::{reassess, save_reassessed},
    findings::file_finding,
};
use crate::{
    audit::{AuditContext, SCREENING},
    screening::Recheck,
};

const PER_ROUND: i64 = 20;
/// So that the next renewals do not wait behind slow destinations.
const LONGEST_ROUND: SignedDuration = SignedDuration::from_mins(4);
const CLICKED_EVERY: SignedDuration = SignedDuration::from_hours(1);
const OTHERS_EVERY: SignedDuration = SignedDuration::from_hours(7 * 24);
/// An advisory is renewed this long before it runs out, which is just after its cached answer has.
const RENEW_BEFORE: SignedDuration = SignedDuration::from_mins(14);
/// A link that could not be checked goes to the back of the line, so that it cannot block the others.
const RETRY_AFTER: SignedDuration = SignedDuration::from_secs(2);
const DAY_SECS: i64 = 86_400;
/// The quota is spread over the day, and this much of it may be used ahead of time.
const HEAD_START_SECS: i64 = 3600;
/// The shares of the quota at which checks of clicked links stop, and those of all others.
const CLICKED_PERCENT: i64 = 80;
const OTHERS_PERCENT: i64 = 40;
/// At the end of the links the walk rests, since looking for one that is due means reading them all.
const REST_SECS: i64 = 3600;
const SPENT: &str = "rescans_spent";
const CURSOR: &str = "rescans_cursor";
const REST_UNTIL: &str = "rescans_rest_until";

impl Moderation {
    /// One round. Call it every few seconds.
    pub async fn recheck_links(&self) -> Result<()> {
        if !self.screening.config.asks_outside() {
            return Ok(());
        }
        let now = Timestamp::now();
        let today = format!("{}:", now.as_second() / DAY_SECS);
        let mut spent = self.stored_number(SPENT, &today).await?;
        // Renewals are outside the quota, or a warning could run out for want of it.
        let renewals = self.store.read().await?.checks_due(now, true, PER_ROUND as usize).await?;
        let links = self.choose_links(now, spent).await?;
        let quota = i64::from(self.screening.config.rescans_per_day);
        for (link, cost) in renewals.into_iter().map(|link| (link, 0)).chain(links.into_iter().map(|link| (link, 1))) {
            if cost > 0 && (spent >= quota || now.duration_until(Timestamp::now()) > LONGEST_ROUND) {
                break;
            }
            let Some(link) = self.store.read().await?.link_by_id(link).await? else { continue };
            spent += cost * link.destinations().len().max(1) as i64;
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
        let quota = i64::from(self.screening.config.rescans_per_day);
        let paced = quota * (now.as_second() % DAY_SECS + HEAD_START_SECS).min(DAY_SECS) / DAY_SECS;
        let room = |share: i64| (share - spent).clamp(0, PER_ROUND) as usize;

        let due = self.store.read().await?.checks_due(now, false, room(quota)).await?;
        if !due.is_empty() {
            return Ok(due);
        }
        let clicked = self
            .store
            .read()
            .await?
            .clicked_and_unchecked(now - CLICKED_EVERY, room(paced * CLICKED_PERCENT / 100))
            .await?;
        if !clicked.is_empty() {
            return Ok(clicked);
        }
        self.walk_on(now, room(paced * OTHERS_PERCENT / 100)).await
    }

    /// The next few of all the links, from where the last round stopped.
    async fn walk_on(&self, now: Timestamp, limit: usize) -> Result<Vec<LinkId>> {
        if limit == 0 || (0..=REST_SECS).contains(&(self.stored_number(REST_UNTIL, "").await? - now.as_second())) {
            return Ok(Vec::new());
        }
        let cursor = LinkId(self.stored_number(CURSOR, "").await?);
        let links = self.store.read().await?.unchecked_after(cursor, now - OTHERS_EVERY, limit).await?;
        let rest_until = now.as_second() + if links.is_empty() { REST_SECS } else { 0 };
        let mut tx = self.store.begin().await?;
        tx.set_option(CURSOR, &links.last().unwrap_or(&LinkId::NONE).to_string()).await?;
        tx.set_option(REST_UNTIL, &rest_until.to_string()).await?;
        tx.commit().await?;
        Ok(links)
    }

    async fn recheck(&self, checked: Link, spent: &str) -> Result<()> {
        let (id, findings) = (checked.id, self.store.read().await?.findings(checked.id).await?);
        let (cleared, mut advised): (Vec<FiledFinding>, Vec<FiledFinding>) =
            findings.into_iter().partition(|filed| filed.cleared);
        let cleared: Vec<String> = cleared.into_iter().map(|filed| filed.finding.name).collect();
        advised.retain(|filed| !filed.lapsed && filed.finding.effect == Effect::Advise);
        let urls = urls_to_check(&checked, &advised);
        let recheck = self.screening.recheck(&urls, &cleared).await?;

        let mut tx = self.store.begin_change(false).await?;
        let old = tx.link_by_id(id).await?.unwrap_or(checked.clone());
        let link = with_findings(&mut tx, &old, &recheck).await?;
        let mut seq = tx.update_link(&old, &link).await?;
        let google_finds_nothing = recheck.advisory.is_none() && recheck.unknown.is_none() && !urls.is_empty();
        for filed in advised.iter().filter(|_| google_finds_nothing) {
            seq = lift_advisory(&mut tx, &link, &filed.finding).await?.or(seq);
        }
        if recheck.unknown.is_some() {
            tx.record_check(id, None, Some(Timestamp::now() + RETRY_AFTER)).await?;
        } else {
            let renewal = link.state.advisory.and(recheck.advisory).map(|advisory| advisory.until - RENEW_BEFORE);
            let edited_meanwhile = (!link.urls().eq(checked.urls())).then(Timestamp::now);
            tx.set_option(SPENT, spent).await?;
            tx.record_check(id, Some(Timestamp::now()), edited_meanwhile.or(renewal)).await?;
        }
        tx.commit().await?;
        self.store.enforce(seq).await;
        recheck.unknown.map_or(Ok(()), |cause| Err(Error::unavailable(cause)))
    }
}

/// An advisory is about the URL that earned it, so that changing the destination does not shake it off.
fn urls_to_check<'a>(link: &'a Link, advised: &'a [FiledFinding]) -> Vec<&'a str> {
    if matches!(link.state.standing(), Status::Deleted | Status::TakenDown) {
        return Vec::new();
    }
    let mut urls: Vec<&str> = advised.iter().map(|filed| filed.destination.as_str()).chain(link.urls()).collect();
    urls.sort_unstable();
    urls.dedup();
    urls
}

/// Files what was found, and returns the link as that leaves it.
async fn with_findings(tx: &mut Tx, old: &Link, recheck: &Recheck) -> Result<Link> {
    let mut link = old.clone();
    for (url, finding) in &recheck.findings {
        file_finding(tx, &mut link, url, finding).await?;
    }
    link.state.advisory = recheck.advisory.or(link.state.advisory);
    reassess(&mut link, &tx.findings(old.id).await?);
    Ok(link)
}

async fn lift_advisory(tx: &mut Tx, link: &Link, finding: &Finding) -> Result<Option<i64>> {
    let audit = AuditContext::new(SCREENING, "Google no longer lists the destination");
    tx.forget_finding(link.id, &finding.name).await?;
    tx.outdate_cases(&[link.id]).await?;
    audit.log_link(tx, "lifted the warning on", link).await?;
    save_reassessed(tx, link, &mut link.clone(), false, audit).await
}
