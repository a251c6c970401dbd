//! Filing what screening found.

use std::collections::HashSet;

use linkwren_domain::{
    Result,
    ids::CaseId,
    links::{Link, Verdict, destination::has_web_scheme},
    moderation::{Effect, FiledFinding, Finding, Rule, Subject, hold_of},
};
use linkwren_store::{NewCase, Tx};

use super::causes::{edit_for, severity};
use crate::audit::{AuditContext, SCREENING};

const DESTINATIONS_KEPT: usize = 1000;
const DESTINATIONS_IN_AN_ENTRY: usize = 50;

pub(super) fn opening<'a>(subject: Subject, title: &'a str, finding: &'a Finding) -> NewCase<'a> {
    NewCase { subject, title, summary: &finding.detail, severity: severity(finding) }
}

/// Whether the link, with the findings `filed`, has had this one, even if it no longer stands. One that lapsed at another
/// destination makes way for it.
pub(super) async fn is_known(
    tx: &mut Tx,
    (link, url): (&Link, &str),
    filed: &[FiledFinding],
    name: &str,
) -> Result<bool> {
    match filed.iter().find(|filed| filed.finding.name == name) {
        Some(filed) if !filed.covers(url) => Ok(tx.forget_finding(link.id, name).await.map(|()| false)?),
        known => Ok(known.is_some()),
    }
}

/// Copies the destinations that a link has had into the audit log, before its deletion erases them, if the link has
/// had a case or a finding, or its owner has an open case.
pub(crate) async fn keep_evidence(tx: &mut Tx, link: &Link, by: &str) -> Result<()> {
    let owner_is_queued = match link.answerable() {
        Some(account) => tx.case(&Subject::Account(account)).await?.is_some_and(|case| case.is_open),
        None => false,
    };
    if owner_is_queued || tx.case(&Subject::Link(link.id)).await?.is_some() || !tx.findings(link.id).await?.is_empty() {
        let earlier = tx.earlier_destinations(link.id, DESTINATIONS_KEPT).await?;
        // A rule's or a side's is one word of its sentence.
        let mut seen = HashSet::new();
        let earlier = earlier
            .iter()
            .flat_map(|text| text.split_whitespace())
            .filter(|word| has_web_scheme(word) && seen.insert(*word));
        let others = link.destinations().into_iter().skip(1).map(|url| format!("It also led to {url}"));
        let lines: Vec<String> =
            others.chain(earlier.take(DESTINATIONS_KEPT).map(|url| format!("It once led to {url}"))).collect();
        let mut reasons: Vec<String> = lines.chunks(DESTINATIONS_IN_AN_ENTRY).map(|lines| lines.join("\n")).collect();
        if reasons.is_empty() {
            reasons.push(String::new());
        }
        for reason in reasons {
            AuditContext::new(by, &reason).log_link(tx, "deleted", link).await?;
        }
    }
    Ok(())
}

/// A moderator made the rule, so what it stops waits for nobody: its findings are in a case that is closed. `None` if
/// the rule has gone meanwhile.
pub(super) async fn case_of_rule(tx: &mut Tx, finding: &Finding) -> Result<Option<CaseId>> {
    let pattern = Finding::title(&finding.name);
    if tx.rule(pattern).await?.is_none_or(|rule| rule.finding_name() != finding.name) {
        return Ok(None);
    }
    Ok(Some(tx.touch_case(&Subject::Entry(finding.name.clone()), pattern).await?))
}

/// Files a finding at one of a link's destinations, and sets its hold. The caller saves the link.
pub(crate) async fn file_finding(tx: &mut Tx, link: &mut Link, url: &str, finding: &Finding) -> Result<()> {
    let filed = tx.findings(link.id).await?;
    if is_known(tx, (link, url), &filed, &finding.name).await? {
        return Ok(());
    }
    let is_rule = Rule::pattern_in(&finding.name).is_some();
    let case = match is_rule {
        true => case_of_rule(tx, finding).await?,
        false => Some(tx.open_case(opening(Subject::Link(link.id), &link.label(), finding)).await?),
    };
    let Some(case) = case else { return Ok(()) };
    let action = match finding.effect {
        Effect::Queue => "queued",
        Effect::Advise | Effect::Warn => "warned and queued",
        Effect::Stop if is_rule => "stopped",
        Effect::Stop => "stopped and queued",
    };
    AuditContext::new(SCREENING, &finding.detail).log_link(tx, action, link).await?;
    attach(tx, &mut [(link, url)], finding, case).await
}

/// Files it in one case, at a destination of each link, and sets their holds.
pub(super) async fn attach(
    tx: &mut Tx,
    links: &mut [(&mut Link, &str)],
    finding: &Finding,
    case: CaseId,
) -> Result<()> {
    let ids = Vec::from_iter(links.iter().map(|(link, _)| link.id));
    tx.add_findings(&Vec::from_iter(links.iter().map(|(link, url)| (link.id, *url))), case, finding).await?;
    tx.outdate_cases(&ids).await?;
    tx.place_cases(&ids).await?;
    let findings = tx.findings_of(&ids).await?;
    // Moderators may have ruled on its entry.
    let as_filed = findings.values().flatten().find(|filed| filed.finding.name == finding.name);
    let imposed: Option<Verdict> = as_filed.and_then(|filed| filed.finding.effect.sanction());
    let hit = Vec::from_iter(links.iter().map(|(link, _)| &**link).filter(|link| imposed > link.state.sanction()));
    AuditContext::new(SCREENING, &finding.detail).tell_owners(tx, &hit, edit_for(imposed)).await?;
    for (link, _) in links {
        link.state.hold = findings.get(&link.id).and_then(|findings| hold_of(findings));
    }
    Ok(())
}
