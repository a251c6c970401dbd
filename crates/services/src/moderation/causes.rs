//! How a link answers follows from the causes that stand on it, and its case from the evidence that is pending.

use std::cmp::Reverse;

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    ids::{AccountId, LinkId, ReportId},
    links::{EditKind, Link, Verdict},
    moderation::{Case, Category, Cause, CauseKind, Effect, FiledFinding, Finding, Severity, Subject, hold_of},
};
use linkwren_store::{Conn, Tx};

use crate::audit::{AuditContext, SCREENING};

const NO_REASON: &str = "No reason was recorded";

/// A verdict with its reason.
pub(super) type Ruling = (Verdict, String);

pub(crate) fn edit_for(sanction: Option<Verdict>) -> EditKind {
    match sanction {
        None => EditKind::Reinstated,
        Some(Verdict::Warned) => EditKind::Warned,
        Some(Verdict::TakenDown) => EditKind::TakenDown,
    }
}

pub(super) async fn ruling_on_link(conn: &mut Conn, link: &Link) -> Result<Option<Ruling>> {
    let Some(verdict) = link.state.verdict else { return Ok(None) };
    if let Some((_, reason)) = conn.ruling(&Subject::Link(link.id)).await? {
        return Ok(Some((verdict, reason)));
    }
    // One that was imported, or made by release 0.1.0, has its reason only in the link's history.
    let mut history = conn.moderation_history(link.id).await?.into_iter();
    let reason = history.find(|entry| entry.edit.what == edit_for(Some(verdict)) && entry.by != SCREENING);
    Ok(Some((verdict, reason.and_then(|entry| entry.edit.after).unwrap_or_else(|| NO_REASON.to_owned()))))
}

/// For an account that is suspended.
pub(super) async fn suspension(conn: &mut Conn, account: AccountId) -> Result<Ruling> {
    Ok(conn.ruling(&Subject::Account(account)).await?.unwrap_or((Verdict::TakenDown, NO_REASON.to_owned())))
}

/// The gravest first.
pub(super) async fn causes_of(conn: &mut Conn, link: &Link) -> Result<Vec<Cause>> {
    let ruled = |kind: CauseKind, (sanction, reason): Ruling| Cause { kind, sanction, reason };
    let mut causes = Vec::from_iter(ruling_on_link(conn, link).await?.map(|ruling| ruled(CauseKind::Verdict, ruling)));
    if link.state.suspended {
        for account in link.owner.account().into_iter().chain(link.maker) {
            if conn.account(account).await?.is_some_and(|account| account.suspended) {
                causes.push(ruled(CauseKind::Suspension, suspension(conn, account).await?));
            }
        }
        let team = conn.workspace(link.owner).await?.filter(|workspace| workspace.id.is_team());
        let reason = team.and_then(|team| Some(format!("The workspace {}: {}", team.name, team.suspension?)));
        causes.extend(reason.map(|reason| ruled(CauseKind::Suspension, (Verdict::TakenDown, reason))));
    }
    let findings = conn.findings(link.id).await?;
    let in_force =
        findings.iter().filter(|filed| filed.finding.effect != Effect::Advise || link.state.advisory.is_some());
    causes.extend(in_force.filter_map(FiledFinding::cause));
    causes.sort_by_key(|cause| (Reverse(cause.sanction), cause.kind));
    Ok(causes)
}

pub(super) fn is_advised(findings: &[FiledFinding]) -> bool {
    findings.iter().any(|filed| filed.stands() && filed.finding.effect == Effect::Advise)
}

/// Makes the link's hold that of those of its findings which stand.
pub(super) fn reassess(link: &mut Link, findings: &[FiledFinding]) {
    link.state.hold = hold_of(findings);
    link.state.advisory = link.state.advisory.filter(|_| is_advised(findings));
}

/// Saves a link whose verdict or findings have changed, and brings its case into line. Its owner is told if what is
/// held against it has changed, or it `has_new_ruling`.
pub(super) async fn save_reassessed(
    tx: &mut Tx,
    old: &Link,
    link: &mut Link,
    has_new_ruling: bool,
    audit: AuditContext<'_>,
) -> Result<Option<i64>> {
    let findings = tx.findings(link.id).await?;
    reassess(link, &findings);
    let was_unchecked = old.state.advisory.is_none() || old.state.sanction() == Some(Verdict::TakenDown);
    if is_advised(&findings) && was_unchecked {
        // A warning that has come back needs Google's word again.
        tx.record_check(link.id, None, Some(Timestamp::now())).await?;
    }
    if has_new_ruling || link.state.sanction() != old.state.sanction() {
        let gravest = causes_of(tx, link).await?.into_iter().find(|cause| cause.kind != CauseKind::Suspension);
        let reason = gravest.as_ref().map_or(audit.reason, |cause| &cause.reason);
        AuditContext { reason, ..audit }.tell_owners(tx, &[link], edit_for(link.state.sanction())).await?;
    }
    let change = tx.update_link(old, link).await?;
    review_case(tx, link.id, &findings).await.map(|()| change)
}

/// Gives the link's case, if it has one, the gravest reason that is pending, and its place in the queue or out of it.
pub(super) async fn review_case(tx: &mut Tx, link: LinkId, findings: &[FiledFinding]) -> Result<()> {
    let Some(case) = tx.case(&Subject::Link(link)).await? else { return Ok(()) };
    let reports = tx.pending_reports(case.id, ReportId(0)).await?.into_iter().map(|(category, _)| grounds(category));
    let findings = findings.iter().filter(|filed| filed.is_pending);
    let all = findings.map(|filed| (severity(&filed.finding), filed.finding.detail.clone())).chain(reports);
    tx.restate_case(case.id, all.min_by_key(|(severity, _)| Reverse(*severity))).await?;
    Ok(tx.place_cases(&[link]).await?)
}

pub(super) fn severity(finding: &Finding) -> Severity {
    match finding.effect {
        Effect::Stop | Effect::Advise => Severity::High,
        Effect::Warn => Severity::Medium,
        Effect::Queue => Severity::Low,
    }
}

/// `None` is an appeal.
pub(super) fn grounds(category: Option<Category>) -> (Severity, String) {
    let severity = match category {
        None | Some(Category::Phishing | Category::Malware) => Severity::Medium,
        Some(_) => Severity::Low,
    };
    (severity, category.map_or(Case::APPEALED.to_owned(), |category| format!("Reported: {category}")))
}
