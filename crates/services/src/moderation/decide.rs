//! What moderators decide about cases. A call returns once its decision is in force on every live node, or after 2 s.

use linkwren_domain::{
    Result,
    accounts::{Account, Actor},
    ids::DecisionId,
    links::{EditKind, LinkView, Verdict},
    moderation::{Decision, Effect, FiledFinding, Finding, Revision, Rule, Subject},
    text::{self, count},
};
use linkwren_store::FindingChange;

use super::{
    Moderation,
    causes::{Ruling, ruling_on_link},
    findings::file_finding,
    outcome::{Decided, listed},
    recording::Recording,
    rules::RuleKind,
    scope::{DecisionScope, SelectedCase, SelectedLink, require_few},
};
use crate::{
    access::{Action, Resource, authorize, find_link, find_link_again},
    audit::AuditContext,
    screening::rule_finding,
};

/// For the audit log, for the message that follows, and as the reason when none is given.
fn wording(decision: Decision) -> [&'static str; 3] {
    match decision {
        Decision::Dismiss => ["dismissed", "Dismissed", "Reviewed, and no change is needed"],
        Decision::Warn => ["warned", "Put behind a warning", "The destination may be unsafe"],
        Decision::TakeDown => ["took down", "Taken down", "The destination breaks the rules of this service"],
        Decision::Reinstate => ["reinstated", "Reinstated", "Reviewed, and found to be harmless"],
        Decision::BlockDomain => ["blocked the domain of", "Domain blocked", "The domain is used for abuse"],
        Decision::Suspend => ["suspended", "Account suspended", "The account is used for abuse"],
    }
}

/// Whether deciding a link's case frees it of this finding for good.
pub(super) fn clears(decision: Decision, filed: &FiledFinding) -> bool {
    filed.stands()
        && match decision {
            Decision::Dismiss => filed.is_pending,
            Decision::Warn => filed.finding.effect == Effect::Stop,
            Decision::Reinstate => true,
            Decision::TakeDown | Decision::BlockDomain | Decision::Suspend => false,
        }
}

pub(super) fn verdict_after(decision: Decision, before: Option<Verdict>) -> Option<Verdict> {
    match decision {
        Decision::Warn => Some(Verdict::Warned),
        Decision::TakeDown => Some(Verdict::TakenDown),
        Decision::Reinstate => None,
        Decision::Dismiss | Decision::BlockDomain | Decision::Suspend => before,
    }
}

/// A decision, and whether the moderator gave a reason of their own.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub decision: Decision,
    pub has_reason: bool,
}

impl Moderation {
    /// For the API and the command line.
    pub async fn decide_link(
        &self,
        actor: &Actor,
        code: &str,
        decision: Decision,
        reason: &str,
        revision: Option<Revision>,
    ) -> Result<(LinkView, DecisionId)> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let link = find_link(&mut self.store.read().await?, &self.config, actor, Action::ReadLink, code).await?;
        let selected = SelectedCase { subject: Subject::Link(link.id), revision };
        let decided = self.decide(actor, &[selected], decision, &text::reason(reason)?).await?;
        let link = find_link_again(&mut self.store.read().await?, actor, Action::ReadLink, link.id).await?;
        Ok((self.config.view(link), decided.id))
    }

    /// Decides all the cases or none. A blank reason leaves an earlier one as it is, or else becomes a standard one.
    pub async fn decide(
        &self,
        actor: &Actor,
        cases: &[SelectedCase],
        decision: Decision,
        reason: &str,
    ) -> Result<Decided> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        require_few(cases)?;
        let ([action, headline, standard], has_reason) = (wording(decision), !reason.trim().is_empty());
        let (reason, choice) =
            (text::reason(if has_reason { reason } else { standard })?, Choice { decision, has_reason });
        let lists = self.screening.lists.revalidate().await?;
        let mut tx = self.begin_deciding(cases.len() > 1).await?;
        let scope = DecisionScope::of(&mut tx, cases, decision, &lists).await?;
        let (verb, what) = match decision {
            Decision::BlockDomain => ("blocked", listed(scope.domains())),
            Decision::Suspend => (action, listed(scope.accounts.iter().map(|(account, _)| &account.email))),
            _ if scope.titles.len() > 1 => (action, count(scope.titles.len() as u64, "case")),
            _ => (action, listed(&scope.titles)),
        };
        let mut recording = Recording::begin(tx, &format!("{verb} {what}"), AuditContext::by(actor, &reason)).await?;
        for domain in scope.domains() {
            recording.add_rule(domain, RuleKind::Block).await?;
        }
        let mut unread = Vec::new();
        for selected in &scope.links {
            unread.extend(recording.decide_on_link(selected, choice).await?.then(|| selected.link.label()));
        }
        let mut moved = 0;
        for (account, is_selected) in &scope.accounts {
            moved += recording.decide_on_account(account, *is_selected, choice).await?;
        }
        for name in &scope.entries {
            recording.decide_on_entry(name, choice).await?;
        }
        let (id, is_complete) = (recording.id, self.conclude(recording).await?);

        let mut sentences = vec![format!("{headline}: {what}.")];
        if matches!(decision, Decision::Warn | Decision::Reinstate) {
            sentences.extend(self.still_closed(scope.link_ids()).await?);
        }
        if !unread.is_empty() {
            sentences.push(format!("New evidence on {} came meanwhile, and is kept undecided.", listed(unread)));
        }
        if decision == Decision::Reinstate && moved > 0 {
            sentences.push(format!("That brings {} back to the queue.", count(moved, "case")));
        }
        Ok(Decided::new(id, sentences, is_complete))
    }
}

impl Recording<'_> {
    fn ruling(
        &self,
        before: Option<Ruling>,
        verdict: Option<Verdict>,
        Choice { decision, has_reason }: Choice,
    ) -> Option<Ruling> {
        let kept = before.filter(|(old, _)| Some(*old) == verdict && (!has_reason || decision == Decision::Dismiss));
        kept.or(verdict.map(|verdict| (verdict, self.audit.reason.to_owned())))
    }

    /// Returns whether the case has reports that the moderator has not seen.
    async fn decide_on_link(&mut self, selected: &SelectedLink, choice: Choice) -> Result<bool> {
        let (old, mut link, decision) = (&selected.link, selected.link.clone(), choice.decision);
        let case = self.tx.touch_case(&Subject::Link(old.id), &old.label()).await?;
        // These two only set the case aside, so that it comes back if they are lifted.
        let sets_aside = matches!(decision, Decision::BlockDomain | Decision::Suspend);
        let had_appeal = self.tx.settle_reports(case, selected.seen, sets_aside, self.id).await?;
        let mut ruling = ruling_on_link(&mut self.tx, old).await?;
        if let Some(domain) = &selected.domain
            && let Some(rule) = self.tx.rule(domain).await?
        {
            file_finding(&mut self.tx, &mut link, old.destination().unwrap_or_default(), &rule_finding(&rule)).await?;
            self.save_link(old, &mut link, false).await?;
        }
        if !sets_aside {
            for filed in self.tx.findings(old.id).await?.iter().filter(|filed| clears(decision, filed)) {
                self.tx.clear_finding(old.id, &filed.finding.name, self.id).await?;
            }
            self.tx.settle_findings(case, self.id).await?;
            ruling = self.ruling(ruling, verdict_after(decision, old.state.verdict), choice);
        }
        if !sets_aside || had_appeal {
            self.rule_on_link(&link.clone(), &mut link, ruling).await?;
        }
        if had_appeal && old.state.sanction().is_some() && link.state.sanction() >= old.state.sanction() {
            self.audit.tell_owners(&mut self.tx, &[&link], EditKind::Upheld).await?;
        }
        let action = if decision == Decision::Suspend { "suspended the owner of" } else { wording(decision)[0] };
        self.audit.log_link(&mut self.tx, action, &link).await?;
        Ok(!self.tx.pending_reports(case, selected.seen).await?.is_empty())
    }

    /// Returns how many of its links' cases have left the queue, or come back to it.
    pub(super) async fn decide_on_account(
        &mut self,
        account: &Account,
        is_selected: bool,
        choice: Choice,
    ) -> Result<u64> {
        let before = self.account_ruling(account).await?;
        let stays = choice.decision == Decision::Dismiss && account.suspended;
        let verdict = (stays || choice.decision == Decision::Suspend).then_some(Verdict::TakenDown);
        let subject = Subject::Account(account.id);
        self.audit.log(&mut self.tx, wording(choice.decision)[0], Some(&subject), &account.email, None).await?;
        self.rule_on_account(account, self.ruling(before, verdict, choice), is_selected.then_some(false)).await
    }

    async fn decide_on_entry(&mut self, name: &str, choice: Choice) -> Result<()> {
        let (subject, verdict) = (Subject::Entry(name.to_owned()), verdict_after(choice.decision, None));
        self.audit.log(&mut self.tx, wording(choice.decision)[0], Some(&subject), Finding::title(name), None).await?;
        match (verdict, Rule::pattern_in(name)) {
            (None, None) => self.change_findings(FindingChange::Clear, name).await?,
            (None, Some(pattern)) if self.tx.rule(pattern).await?.is_some_and(|rule| rule.finding_name() == name) => {
                self.remove_rule(pattern).await?;
            }
            _ => {}
        }
        let before = self.tx.ruling(&subject).await?;
        self.rule_on_entry(name, self.ruling(before, verdict, choice), false).await
    }
}
