//! Filing what screening found, and keeping a link's hold in step with its findings.

use linkwren_domain::{
    Result,
    ids::{CaseId, LinkId},
    links::{EditKind, Link, Verdict},
    moderation::{Case, Category, Effect, Finding, Severity, Subject},
};
use linkwren_store::{Conn, NewCase, Tx};

use super::audit::{AuditContext, SCREENING};

const DESTINATIONS_KEPT: usize = 1000;
const DESTINATIONS_IN_AN_ENTRY: usize = 50;
const REPORTS_REVIEWED: usize = 200;

pub(crate) fn edit_for(sanction: Option<Verdict>) -> EditKind {
    match sanction {
        None => EditKind::Reinstated,
        Some(Verdict::Warned) => EditKind::Warned,
        Some(Verdict::TakenDown) => EditKind::TakenDown,
    }
}

fn severity(finding: &Finding) -> Severity {
    match finding.effect {
        Effect::Stop | Effect::Advise => Severity::High,
        Effect::Warn => Severity::Medium,
        Effect::Queue => Severity::Low,
    }
}

pub(super) fn opening<'a>(subject: Subject, title: &'a str, finding: &'a Finding) -> NewCase<'a> {
    NewCase { subject, title, summary: &finding.detail, severity: severity(finding) }
}

/// After a finding has gone: closes the link's case, or gives it the gravest reason that still stands.
pub(super) async fn review_case(tx: &mut Tx, link: LinkId) -> Result<()> {
    tx.close_case_if_groundless(&Subject::Link(link)).await?;
    let Some(case) = tx.case(&Subject::Link(link)).await?.filter(|case| case.is_open) else { return Ok(()) };
    let reports = tx.reports(case.id, REPORTS_REVIEWED).await?.into_iter().filter(|report| !report.settled);
    let findings = tx.findings(link).await?.into_iter().filter(|filed| !filed.cleared);
    let reasons = reports
        .map(|report| grounds(report.category))
        .chain(findings.map(|filed| (severity(&filed.finding), filed.finding.detail)));
    match reasons.max_by_key(|(severity, _)| *severity as i64) {
        Some((severity, summary)) => Ok(tx.restate_case(case.id, &summary, severity).await?),
        None => Ok(()),
    }
}

/// Whether the link has had this finding, even one that a moderator has cleared.
pub(super) async fn is_known(tx: &mut Tx, link: &Link, name: &str) -> Result<bool> {
    Ok(tx.findings(link.id).await?.iter().any(|filed| filed.finding.name == name))
}

/// The names of the link's findings that a moderator has cleared.
pub(super) async fn cleared(conn: &mut Conn, link: LinkId) -> Result<Vec<String>> {
    Ok(conn.findings(link).await?.into_iter().filter(|filed| filed.cleared).map(|filed| filed.finding.name).collect())
}

/// Copies the destinations that a link has had into the audit log, before its deletion erases them, if the link has
/// had a case or its owner has an open one.
pub(crate) async fn keep_evidence(tx: &mut Tx, link: &Link, by: &str) -> Result<()> {
    let owner_is_queued = tx.case(&Subject::Account(link.owner)).await?.is_some_and(|case| case.is_open);
    if owner_is_queued || tx.case(&Subject::Link(link.id)).await?.is_some() {
        let earlier = tx.earlier_destinations(link.id, DESTINATIONS_KEPT).await?;
        let lines: Vec<String> = earlier.iter().map(|url| format!("It once led to {url}")).collect();
        let mut reasons: Vec<String> = lines.chunks(DESTINATIONS_IN_AN_ENTRY).map(|lines| lines.join("\n")).collect();
        if reasons.is_empty() {
            reasons.push(String::new());
        }
        for reason in reasons {
            AuditContext { by, reason: &reason }.log_link(tx, "deleted", link).await?;
        }
    }
    Ok(())
}

/// Files a finding in the link's own case, and sets its hold. The caller saves the link.
pub(crate) async fn file_finding(tx: &mut Tx, link: &mut Link, finding: &Finding) -> Result<()> {
    if is_known(tx, link, &finding.name).await? {
        return Ok(());
    }
    let case = tx.open_case(opening(Subject::Link(link.id), &link.code, finding)).await?;
    let action = match finding.effect {
        Effect::Queue => "queued",
        Effect::Advise | Effect::Warn => "warned and queued",
        Effect::Stop => "stopped and queued",
    };
    AuditContext { by: SCREENING, reason: &finding.detail }.log_link(tx, action, link).await?;
    attach(tx, link, finding, case).await
}

pub(super) async fn attach(tx: &mut Tx, link: &mut Link, finding: &Finding, case: CaseId) -> Result<()> {
    tx.add_finding(link.id, case, finding, link.destination().unwrap_or_default()).await?;
    tx.outdate_case(link.id).await?;
    let imposed = finding.effect.sanction();
    if imposed > link.state.sanction() {
        AuditContext { by: SCREENING, reason: &finding.detail }.add_to_history(tx, link, edit_for(imposed)).await?;
    }
    link.state.hold = link.state.hold.max(finding.effect.hold());
    Ok(())
}

/// Makes the link's hold that of the findings which still stand. So lifting one never lifts another.
pub(super) async fn reassess(tx: &mut Tx, link: &mut Link) -> Result<()> {
    let findings = tx.findings(link.id).await?;
    let standing = || findings.iter().filter(|filed| !filed.cleared).map(|filed| filed.finding.effect);
    link.state.hold = standing().filter_map(Effect::hold).max();
    link.state.advisory = link.state.advisory.filter(|_| standing().any(|effect| effect == Effect::Advise));
    Ok(())
}

/// Saves a link whose findings have changed, and tells its owner if that changes what is held against it.
pub(super) async fn save_reassessed(tx: &mut Tx, old: &Link, audit: AuditContext<'_>) -> Result<Option<i64>> {
    let mut link = old.clone();
    reassess(tx, &mut link).await?;
    if link.state.sanction() != old.state.sanction() {
        audit.add_to_history(tx, &link, edit_for(link.state.sanction())).await?;
    }
    Ok(tx.update_link(old, &link).await?)
}

/// `None` is an appeal.
pub(super) fn grounds(category: Option<Category>) -> (Severity, String) {
    let severity = match category {
        None | Some(Category::Phishing | Category::Malware) => Severity::Medium,
        Some(_) => Severity::Low,
    };
    (severity, category.map_or(Case::APPEALED.to_owned(), |category| format!("Reported: {category}")))
}
