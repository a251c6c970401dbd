//! What moderators decide. A call returns once its decision is in force on every live node, or after 2 s.

use std::collections::BTreeSet;

use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor, Role},
    canonical::Canonical,
    ids::{AccountId, LinkId},
    links::{EditKind, Link, LinkView, Verdict},
    moderation::{Decision, Subject},
    text,
};
use linkwren_store::{Conn, FindingsOf, Lock, Tx};

use super::{
    AuditContext,
    findings::{edit_for, reassess, sanction},
    sweep::FindingChange,
};
use crate::{Services, links::visible};

const MAX_SELECTED: usize = 100;

/// A case as a moderator saw it. With a revision, the decision is refused if another has been made since.
pub struct SelectedCase {
    pub subject: Subject,
    pub revision: Option<i64>,
}

fn gone() -> Error {
    Error::not_found("There is no such case.")
}

fn action(decision: Decision) -> &'static str {
    match decision {
        Decision::Dismiss => "dismissed",
        Decision::Warn => "warned",
        Decision::TakeDown | Decision::BlockDomain => "took down",
        Decision::Reinstate => "reinstated",
        Decision::Suspend => "suspended",
    }
}

/// What a decision reaches beyond the cases themselves.
#[derive(Default)]
struct DecisionScope {
    domains: BTreeSet<String>,
    accounts: BTreeSet<AccountId>,
    entries: BTreeSet<String>,
}

async fn scope(conn: &mut Conn, cases: &[SelectedCase], decision: Decision) -> Result<DecisionScope> {
    if !(1..=MAX_SELECTED).contains(&cases.len()) {
        return Err(Error::invalid("cases", format!("Select 1 to {MAX_SELECTED} cases first.")));
    }
    let mut scope = DecisionScope::default();
    for SelectedCase { subject, .. } in cases {
        match subject {
            _ if !decision.applies_to(subject) => {
                return Err(Error::invalid(
                    "cases",
                    "That does not apply to one of the selected cases, which is about an account or a list entry.",
                ));
            }
            Subject::Entry(name) => _ = scope.entries.insert(name.clone()),
            Subject::Account(account) => scope.accounts.extend((decision != Decision::Dismiss).then_some(*account)),
            Subject::Link(link) => {
                let link = conn.link_by_id(*link).await?.ok_or_else(gone)?;
                match decision {
                    Decision::Suspend => _ = scope.accounts.insert(link.owner),
                    Decision::BlockDomain => _ = scope.domains.insert(domain_of(conn, &link).await?),
                    _ => {}
                }
            }
        }
    }
    Ok(scope)
}

/// Whether dismissing the link's own case would lift what screening did to it.
pub(super) async fn dismissal_releases(conn: &mut Conn, link: &Link) -> Result<bool> {
    let current = sanction(&link.state);
    if current <= link.state.verdict {
        return Ok(false);
    }
    Ok(conn.effects_of_wide_entries(link.id).await?.into_iter().all(|effect| effect.sanction() < current))
}

/// For a link that was deleted, the evidence still says where it led.
async fn domain_of(conn: &mut Conn, link: &Link) -> Result<String> {
    let mut destination = link.destination().map(str::to_owned);
    if let Some(case) = conn.case(&Subject::Link(link.id)).await?.filter(|_| destination.is_none()) {
        let reported = conn.reports(case.id, 1).await?.pop().and_then(|report| report.destination);
        destination = reported.or(conn.findings(link.id).await?.into_iter().next().map(|filed| filed.destination));
    }
    let host = Canonical::of(
        destination.ok_or_else(|| Error::conflict(format!("The destination of {} was erased.", link.code)))?,
    )
    .host;
    Ok(host.strip_prefix("www.").filter(|rest| psl::domain_str(rest).is_some()).unwrap_or(&host).to_owned())
}

impl Services {
    /// For the API and the command line.
    pub async fn decide_link(&self, actor: &Actor, code: &str, decision: Decision, reason: &str) -> Result<LinkView> {
        actor.require(Role::Moderator)?;
        let link = visible(&mut self.store.read().await?, actor, code).await?;
        self.decide(actor, &[SelectedCase { subject: Subject::Link(link.id), revision: None }], decision, reason)
            .await?;
        self.link(actor, &link.code).await
    }

    /// For a decision that reaches further than its cases, or undoes screening, a sentence that says how far.
    pub async fn impact(&self, actor: &Actor, cases: &[SelectedCase], decision: Decision) -> Result<Option<String>> {
        actor.require(Role::Moderator)?;
        let (mut reached, mut links) = (Vec::new(), 0);
        let releases = matches!(decision, Decision::Dismiss | Decision::Reinstate);
        let verb = if releases { "releases" } else { "touches" };
        let DecisionScope { domains, accounts, entries } =
            scope(&mut self.store.read().await?, cases, decision).await?;
        for domain in domains {
            links += self.links_under_rule(&domain).await?;
            reached.push(domain);
        }
        let mut conn = self.store.read().await?;
        for SelectedCase { subject, .. } in cases.iter().filter(|_| decision == Decision::Dismiss) {
            if let Subject::Link(link) = subject
                && let Some(link) = conn.link_by_id(*link).await?
                && dismissal_releases(&mut conn, &link).await?
            {
                links += 1;
                reached.push(link.code);
            }
        }
        for account in accounts {
            links += conn.count_links(account).await?;
            reached.push(conn.account(account).await?.ok_or_else(gone)?.email);
        }
        for entry in entries {
            links += conn.count_findings(&entry).await?;
            let listed = entry.split_once(':').map_or(&*entry, |(_, listed)| listed);
            let goes = releases && entry.starts_with("rule:");
            reached.push(if goes { format!("{listed} (whose block rule is removed)") } else { listed.to_owned() });
        }
        Ok((!reached.is_empty())
            .then(|| format!("This {verb} {}: {}.", text::count(links, "link"), reached.join(", "))))
    }

    /// Decides all the cases or none.
    pub async fn decide(&self, actor: &Actor, cases: &[SelectedCase], decision: Decision, reason: &str) -> Result<()> {
        actor.require(Role::Moderator)?;
        let reason = text::reason(reason)?;
        let audit = AuditContext { by: &actor.name, reason: &reason };
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        tx.lock(Lock::Changes).await?;
        if cases.len() > 1 {
            tx.lock(Lock::Rollups).await?;
        }
        let scope = scope(&mut tx, cases, decision).await?;
        let mut newest = None;
        for SelectedCase { subject, revision } in cases {
            let case = tx.case(subject).await?;
            if revision.is_some_and(|seen| seen != case.as_ref().map_or(0, |case| case.revision)) {
                let last = tx.audit(Some(subject), &[], None, 1).await?.pop();
                let news = last
                    .map(|(_, last)| format!(" Last, {} {} {}.", last.by, last.action, last.title))
                    .unwrap_or_default();
                return Err(Error::conflict(format!(
                    "This case changed while you were looking, so nothing was done.{news}"
                )));
            }
            match subject {
                Subject::Link(link) => newest = decide_on_link(&mut tx, *link, decision, audit).await?.or(newest),
                Subject::Account(_) if decision != Decision::Dismiss => {}
                subject => {
                    let title = case.ok_or_else(gone)?.title;
                    tx.close_case(subject, &title).await?;
                    audit.log(&mut tx, action(decision), Some(subject), &title, None).await?;
                }
            }
        }
        for account in &scope.accounts {
            let account = tx.account(*account).await?.ok_or_else(gone)?;
            newest = set_suspended(&mut tx, account, decision, audit).await?.or(newest);
        }
        for domain in &scope.domains {
            super::lists::insert_rule(&mut tx, domain, false, audit).await?;
        }
        tx.commit().await?;
        self.enforce(newest).await;
        self.follow_through(scope, decision, audit).await
    }

    /// The parts that may touch too many links for one transaction.
    async fn follow_through(&self, scope: DecisionScope, decision: Decision, audit: AuditContext<'_>) -> Result<()> {
        for domain in &scope.domains {
            self.apply_rule(domain).await?;
        }
        for name in &scope.entries {
            match (decision, name.strip_prefix("rule:")) {
                (Decision::Warn, _) => {
                    self.change_finding_everywhere(name, FindingChange::SoftenToWarning, audit).await?
                }
                (Decision::TakeDown, _) => {
                    self.change_finding_everywhere(name, FindingChange::HardenToStop, audit).await?
                }
                (_, Some(pattern)) => self.drop_rule(pattern, audit).await?,
                (_, None) => self.change_finding_everywhere(name, FindingChange::Clear, audit).await?,
            }
        }
        // Once more, for a link whose creation or import was under way.
        for account in scope.accounts.iter().filter(|_| decision == Decision::Suspend) {
            let mut tx = self.store.begin_with(Lock::Codes).await?;
            tx.lock(Lock::NewLinks).await?;
            tx.lock(Lock::Changes).await?;
            let suspended = tx.account(*account).await?.is_some_and(|account| account.suspended);
            let seq = tx.set_links_suspended(*account, suspended).await?;
            tx.commit().await?;
            self.enforce(seq).await;
        }
        Ok(())
    }
}

async fn decide_on_link(tx: &mut Tx, link: LinkId, decision: Decision, audit: AuditContext<'_>) -> Result<Option<i64>> {
    let old = tx.link_by_id(link).await?.ok_or_else(gone)?;
    if decision == Decision::Reinstate && old.state.suspended && sanction(&old.state).is_none() {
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
    if link.state.verdict != old.state.verdict || sanction(&link.state) != sanction(&old.state) {
        audit.add_to_history(tx, &link, edit_for(sanction(&link.state))).await?;
    } else if appealed {
        audit.add_to_history(tx, &link, EditKind::Upheld).await?;
    }
    audit
        .log_link(tx, if decision == Decision::Suspend { "suspended the owner of" } else { action(decision) }, &link)
        .await?;
    Ok(tx.update_link(&old, &link).await?)
}

async fn set_suspended(
    tx: &mut Tx,
    mut account: Account,
    decision: Decision,
    audit: AuditContext<'_>,
) -> Result<Option<i64>> {
    account.suspended = decision == Decision::Suspend;
    if account.suspended && account.role != Role::Creator {
        return Err(Error::conflict(format!(
            "{} is not a creator. An admin must change their role first.",
            account.email
        )));
    }
    account.session_epoch += i64::from(account.suspended);
    tx.update_account(&account).await?;
    let subject = Subject::Account(account.id);
    tx.close_case(&subject, &account.email).await?;
    audit.log(tx, action(decision), Some(&subject), &account.email, None).await?;
    Ok(tx.set_links_suspended(account.id, account.suspended).await?)
}
