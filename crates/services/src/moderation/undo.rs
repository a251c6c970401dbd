//! Taking a decision back as a whole.

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::{DecisionId, LinkId},
    links::{Advisory, EditKind},
    moderation::{DecisionRecord, Finding, Subject},
    paging::Paged,
};
use linkwren_store::{FindingChange, Previous};

use super::{Moderation, causes::Ruling, outcome::Decided, recording::Recording, scope::no_such_case};
use crate::{
    access::{Action, Resource, authorize},
    audit::AuditContext,
    paging::{id_cursor, page_size},
};

pub(super) const UNDID: &str = "undid a decision on";

fn no_such_decision() -> Error {
    Error::not_found("There is no such decision.")
}

impl Moderation {
    /// Newest first.
    pub async fn decisions(&self, actor: &Actor, cursor: &str, limit: Option<u32>) -> Result<Paged<DecisionRecord>> {
        authorize(actor, Action::ReadCases, Resource::Site)?;
        let before = id_cursor(cursor)?;
        let limit = page_size(limit)?;
        let decisions = self.store.read().await?.decisions(before, limit + 1).await?;
        Ok(Paged::from_overfetch(decisions, limit, |last| last.id.to_string()))
    }

    pub async fn decision(&self, actor: &Actor, id: DecisionId) -> Result<DecisionRecord> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        self.store.read().await?.decision(id).await?.ok_or_else(no_such_decision)
    }

    /// The subject of the one case that it was about, if it was.
    pub async fn case_decided_by(&self, actor: &Actor, id: DecisionId) -> Result<Option<String>> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        Ok(match &self.store.read().await?.before_decision(id).await?[..] {
            [Previous::Case { subject, .. }] => Some(subject.clone()),
            _ => None,
        })
    }

    /// Puts back every verdict, reason, rule and piece of evidence that it changed. Doing so twice does it once.
    pub async fn undo(&self, actor: &Actor, id: DecisionId) -> Result<Decided> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let mut tx = self.begin_deciding(true).await?;
        let DecisionRecord { by, summary, undone_by, .. } = tx.decision(id).await?.ok_or_else(no_such_decision)?;
        let what = format!("{} {summary}", if by == actor.name { "you" } else { &by });
        if undone_by.is_some() {
            return Ok(Decided::new(id, [format!("Undone already: {what}.")], true));
        }
        if let Some(later) = tx.decision_built_on(id).await? {
            let cause =
                format!("This cannot be undone, because {} {} since. Undo that first.", later.by, later.summary);
            return Err(Error::conflict(cause));
        }
        tx.mark_undone(id, &actor.name).await?;
        let (subjects, reason) = (tx.before_decision(id).await?, "An earlier decision was undone");
        let (mut recording, mut opened) = (Recording::resume(tx, id, AuditContext::by(actor, reason)), Vec::new());
        let told = format!("It was: {by} {summary}");
        for previous in subjects {
            opened.extend(recording.restore(previous, AuditContext::by(actor, &told)).await?);
        }
        let is_complete = self.conclude(recording).await?;
        Ok(Decided::new(
            id,
            [format!("Undone: {what}.")].into_iter().chain(self.still_closed(opened).await?),
            is_complete,
        ))
    }
}

impl Recording<'_> {
    /// Returns the link, if this lifts or softens a verdict on one.
    async fn restore(&mut self, previous: Previous, audit: AuditContext<'_>) -> Result<Option<LinkId>> {
        let (subject, ruling, was_pending, advisory) = match previous {
            Previous::Case { subject, ruling, was_pending, advisory } => {
                (subject.parse()?, ruling, was_pending, advisory)
            }
            Previous::Rule { pattern, rule } => {
                self.set_rule(&pattern, rule).await?;
                return audit.log(&mut self.tx, UNDID, None, &pattern, None).await.map(|()| None);
            }
        };
        // What has come since is pending too.
        let is_pending = was_pending || self.tx.case(&subject).await?.is_some_and(|case| case.is_pending);
        let (title, lifted) = match &subject {
            Subject::Link(link) => self.restore_link(*link, ruling, advisory).await?,
            Subject::Account(account) => {
                let account = self.tx.account(*account).await?.ok_or_else(no_such_case)?;
                self.rule_on_account(&account, ruling, Some(is_pending)).await?;
                (account.email, None)
            }
            Subject::Entry(name) => {
                self.rule_on_entry(name, ruling, is_pending).await?;
                self.change_findings(FindingChange::Restore, name).await?;
                (Finding::title(name).to_owned(), None)
            }
        };
        audit.log(&mut self.tx, UNDID, Some(&subject), &title, None).await.map(|()| lifted)
    }

    async fn restore_link(
        &mut self,
        id: LinkId,
        ruling: Option<Ruling>,
        advisory: Option<Advisory>,
    ) -> Result<(String, Option<LinkId>)> {
        let old = self.tx.link_by_id(id).await?.ok_or_else(no_such_case)?;
        let (case, mut link) = (self.tx.touch_case(&Subject::Link(id), &old.label()).await?, old.clone());
        let had_appeal = self.tx.unsettle_reports(case, self.id).await?;
        self.tx.restore_findings(id, self.id).await?;
        link.state.advisory = link.state.advisory.or(advisory);
        self.rule_on_link(&old, &mut link, ruling).await?;
        if had_appeal {
            self.audit.tell_owners(&mut self.tx, &[&link], EditKind::AppealReopened).await?;
        }
        Ok((old.label(), (link.state.verdict < old.state.verdict).then_some(id)))
    }
}
