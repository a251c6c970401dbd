//! What moderators decide. A call returns once its decision is in force on every live node, or after 2 s.

use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor, Role},
    ids::LinkId,
    links::{EditKind, LinkView, Verdict},
    moderation::{Decision, FindingChange, Subject},
    text,
};
use linkwren_store::{FindingsOf, Lock, Tx};

use super::{
    Moderation,
    audit::AuditContext,
    finding_changes::begin_finding_change,
    findings::{edit_for, reassess},
    lists::{delete_rule, insert_rule},
    scope::{SelectedCase, scope_of},
};
use crate::{
    access::{Action, Resource, authorize, find_link},
    moderation::scope::no_such_case,
};

fn past_tense(decision: Decision) -> &'static str {
    match decision {
        Decision::Dismiss => "dismissed",
        Decision::Warn => "warned",
        Decision::TakeDown | Decision::BlockDomain => "took down",
        Decision::Reinstate => "reinstated",
        Decision::Suspend => "suspended",
    }
}

impl Moderation {
    /// For the API and the command line.
    pub async fn decide_link(&self, actor: &Actor, code: &str, decision: Decision, reason: &str) -> Result<LinkView> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let link = find_link(&mut self.store.read().await?, actor, Action::ReadLink, code).await?;
        self.decide(actor, &[SelectedCase { subject: Subject::Link(link.id), revision: None }], decision, reason)
            .await?;
        let decided = find_link(&mut self.store.read().await?, actor, Action::ReadLink, &link.code).await?;
        Ok(self.config.view(decided))
    }

    /// Decides all the cases or none.
    pub async fn decide(&self, actor: &Actor, cases: &[SelectedCase], decision: Decision, reason: &str) -> Result<()> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let reason = text::reason(reason)?;
        let audit = AuditContext { by: &actor.name, reason: &reason };
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        tx.lock(Lock::Changes).await?;
        if cases.len() > 1 {
            tx.lock(Lock::Rollups).await?;
        }
        let scope = scope_of(&mut tx, cases, decision).await?;
        let mut newest = None;
        for selected in cases {
            newest = decide_case(&mut tx, selected, decision, audit).await?.or(newest);
        }
        for account in &scope.accounts {
            let account = tx.account(*account).await?.ok_or_else(no_such_case)?;
            newest = set_suspended(&mut tx, account, decision, audit).await?.or(newest);
        }
        for domain in &scope.domains {
            insert_rule(&mut tx, domain, false, audit).await?;
        }
        for name in &scope.entries {
            decide_on_entry(&mut tx, name, decision, audit).await?;
        }
        tx.commit().await?;
        self.store.enforce(newest).await;
        // These may touch too many links for one transaction. If they are cut short, a worker finishes them.
        for domain in &scope.domains {
            self.apply_rule(domain).await?;
        }
        for name in &scope.entries {
            self.finish_finding_change(name).await?;
        }
        Ok(())
    }
}

async fn decide_on_entry(tx: &mut Tx, name: &str, decision: Decision, audit: AuditContext<'_>) -> Result<()> {
    let change = match (decision, name.strip_prefix("rule:")) {
        (Decision::Warn, _) => FindingChange::SoftenToWarning,
        (Decision::TakeDown, _) => FindingChange::HardenToStop,
        (_, Some(pattern)) => return delete_rule(tx, pattern, audit).await.map(drop),
        (_, None) => FindingChange::Clear,
    };
    begin_finding_change(tx, name, change, audit).await
}

async fn decide_case(
    tx: &mut Tx,
    SelectedCase { subject, revision }: &SelectedCase,
    decision: Decision,
    audit: AuditContext<'_>,
) -> Result<Option<i64>> {
    let case = tx.case(subject).await?;
    let current_revision = case.as_ref().map_or(0, |case| case.revision);
    if revision.is_some_and(|seen| seen != current_revision) {
        let last = tx.audit(Some(subject), &[], None, 1).await?.pop();
        let news =
            last.map(|(_, last)| format!(" Last, {} {} {}.", last.by, last.action, last.title)).unwrap_or_default();
        return Err(Error::conflict(format!("This case changed while you were looking, so nothing was done.{news}")));
    }
    match subject {
        Subject::Link(link) => return decide_on_link(tx, *link, decision, audit).await,
        // Suspending or reinstating the account closes its case.
        Subject::Account(_) if decision != Decision::Dismiss => {}
        subject => {
            let title = case.ok_or_else(no_such_case)?.title;
            tx.close_case(subject, &title).await?;
            audit.log(tx, past_tense(decision), Some(subject), &title, None).await?;
        }
    }
    Ok(None)
}

pub(super) async fn decide_on_link(
    tx: &mut Tx,
    link: LinkId,
    decision: Decision,
    audit: AuditContext<'_>,
) -> Result<Option<i64>> {
    let old = tx.link_by_id(link).await?.ok_or_else(no_such_case)?;
    if decision == Decision::Reinstate && old.state.suspended && old.state.sanction().is_none() {
        return Err(Error::conflict(
            "This link is stopped because its owner is suspended. Reinstate the account instead.",
        ));
    }
    let appealed = tx.has_open_appeal(old.id).await?;
    let case = tx.close_case(&Subject::Link(old.id), &old.code).await?;
    let mut link = old.clone();
    match decision {
        // The evidence of this case goes. What was decided before, or in another case, stays.
        Decision::Dismiss => tx.clear_findings(link.id, FindingsOf::Case(case)).await?,
        Decision::Suspend => {}
        Decision::Warn | Decision::TakeDown | Decision::BlockDomain | Decision::Reinstate => {
            tx.clear_findings(link.id, FindingsOf::Any).await?;
            let verdict = if decision == Decision::Warn { Verdict::Warned } else { Verdict::TakenDown };
            link.state.verdict = (decision != Decision::Reinstate).then_some(verdict);
        }
    }
    reassess(tx, &mut link).await?;
    if link.state.verdict != old.state.verdict || link.state.sanction() != old.state.sanction() {
        audit.add_to_history(tx, &link, edit_for(link.state.sanction())).await?;
    } else if appealed {
        audit.add_to_history(tx, &link, EditKind::Upheld).await?;
    }
    audit
        .log_link(
            tx,
            if decision == Decision::Suspend { "suspended the owner of" } else { past_tense(decision) },
            &link,
        )
        .await?;
    Ok(tx.update_link(&old, &link).await?)
}

pub(super) async fn set_suspended(
    tx: &mut Tx,
    account: Account,
    decision: Decision,
    audit: AuditContext<'_>,
) -> Result<Option<i64>> {
    let suspended = decision == Decision::Suspend;
    if suspended && account.role != Role::Creator {
        return Err(Error::conflict(format!(
            "{} is not a creator. An admin must change their role first.",
            account.email
        )));
    }
    let subject = Subject::Account(account.id);
    tx.close_case(&subject, &account.email).await?;
    audit.log(tx, past_tense(decision), Some(&subject), &account.email, None).await?;
    Ok(tx.set_suspended(&account, suspended).await?)
}
