//! Moderators' block and allow rules.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{Error, Result, accounts::Actor, ids::DecisionId, moderation::Rule, text};

use super::{Moderation, outcome::Decided, recording::Recording};
use crate::{
    access::{Action, Resource, authorize},
    audit::AuditContext,
    screening::{rule_keys, rule_pattern},
};

const MAX_RULES: i64 = 10_000;
/// By then the first sweep has mostly ended.
const SWEPT_AGAIN_AFTER: SignedDuration = SignedDuration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RuleKind {
    Block,
    /// Links that are stopped already stay so.
    Allow,
    AllowAndRelease,
}

impl RuleKind {
    fn action(self) -> &'static str {
        match self {
            Self::Block => "blocked",
            Self::Allow => "allowed",
            Self::AllowAndRelease => "allowed and released",
        }
    }

    pub(super) fn rule(self, pattern: &str, decision: DecisionId, audit: AuditContext<'_>) -> Rule {
        Rule {
            pattern: pattern.to_owned(),
            allows: self != Self::Block,
            reason: audit.reason.to_owned(),
            by: audit.by.to_owned(),
            at: Timestamp::now(),
            decision,
            overrides_from: if self == Self::AllowAndRelease { DecisionId::NONE } else { decision },
        }
    }
}

pub(super) fn rule_exists(rule: &Rule) -> Error {
    let kind = if rule.allows { "an allow" } else { "a block" };
    Error::conflict(format!("There is {kind} rule for {} already. To change it, remove it first.", rule.pattern))
        .on("pattern")
}

pub(super) fn no_such_rule(pattern: &str) -> Error {
    Error::not_found(format!("There is no rule for {pattern}."))
}

impl Recording<'_> {
    /// A block rule that is there already stays as it is.
    pub(super) async fn add_rule(&mut self, pattern: &str, kind: RuleKind) -> Result<()> {
        match self.tx.rule(pattern).await? {
            Some(rule) if rule.allows || kind != RuleKind::Block => Err(rule_exists(&rule)),
            Some(rule) => self.set_rule(pattern, Some(rule)).await,
            None if self.tx.count_rules().await? >= MAX_RULES => {
                Err(Error::conflict(format!("There are {MAX_RULES} rules. Put long lists in a threat feed.")))
            }
            None => {
                self.audit.log(&mut self.tx, kind.action(), None, pattern, None).await?;
                self.set_rule(pattern, Some(kind.rule(pattern, self.id, self.audit))).await
            }
        }
    }

    pub(super) async fn remove_rule(&mut self, pattern: &str) -> Result<()> {
        self.audit.log(&mut self.tx, "removed the rule for", None, pattern, None).await?;
        self.set_rule(pattern, None).await
    }
}

impl Moderation {
    pub async fn rules(&self, actor: &Actor) -> Result<Vec<Rule>> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        Ok(self.store.read().await?.rules().await?)
    }

    pub async fn add_rule(&self, actor: &Actor, typed: &str, kind: RuleKind, reason: &str) -> Result<Decided> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let (pattern, reason) = (rule_pattern(typed)?, text::reason(reason)?);
        let mut tx = self.begin_deciding(false).await?;
        if let Some(rule) = tx.rule(&pattern).await? {
            return Err(rule_exists(&rule));
        }
        let summary = format!("{} {pattern}", kind.action());
        let mut recording = Recording::begin(tx, &summary, AuditContext::by(actor, &reason)).await?;
        recording.add_rule(&pattern, kind).await?;
        let message = match kind {
            RuleKind::Block => format!("Blocked: {pattern}."),
            RuleKind::Allow => format!("Allowed for new links: {pattern}."),
            RuleKind::AllowAndRelease => {
                format!("Allowed: {pattern}. Wider rules and screening no longer hold its links.")
            }
        };
        Ok(Decided::new(recording.id, [message], self.conclude(recording).await?))
    }

    /// The links of a block rule are released from it. Those of an allow rule are screened again. `seen` is the
    /// decision that made the rule which the moderator saw.
    pub async fn remove_rule(
        &self,
        actor: &Actor,
        typed: &str,
        seen: Option<DecisionId>,
        reason: &str,
    ) -> Result<Decided> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let (pattern, reason) = (rule_pattern(typed)?, text::reason(reason)?);
        let mut tx = self.begin_deciding(false).await?;
        let rule = tx.rule(&pattern).await?.ok_or_else(|| no_such_rule(&pattern))?;
        if seen.is_some_and(|seen| seen != rule.decision) {
            return Err(Error::conflict(format!(
                "The rule for {pattern} was replaced while you were looking, so nothing was done."
            )));
        }
        let summary = format!("removed the rule for {pattern}");
        let mut recording = Recording::begin(tx, &summary, AuditContext::by(actor, &reason)).await?;
        recording.remove_rule(&pattern).await?;
        Ok(Decided::new(recording.id, [format!("Rule removed: {pattern}.")], self.conclude(recording).await?))
    }

    /// Sweeps each new rule a second time: for links that were being written meanwhile, or if the first was cut short.
    pub async fn sweep_rules(&self) -> Result<()> {
        let now = Timestamp::now();
        let patterns = self.store.read().await?.unswept_rules(now - SWEPT_AGAIN_AFTER..now).await?;
        for pattern in patterns {
            self.store.announce_lists(None).await?;
            self.screening.lists.forget().await;
            self.sweep(&rule_keys(&pattern)).await?;
            let mut tx = self.store.begin().await?;
            tx.mark_rule_swept(&pattern).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    pub async fn is_allow_list_only(&self, actor: &Actor) -> Result<bool> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        Ok(self.store.read().await?.is_allow_list_only().await?)
    }

    /// While it is on, a new destination needs an allow rule. Links that exist are left alone.
    pub async fn set_allow_list_only(&self, actor: &Actor, on: bool) -> Result<()> {
        authorize(actor, Action::ManageSystem, Resource::Site)?;
        let mut tx = self.store.begin_change(false).await?;
        if tx.is_allow_list_only().await? != on {
            tx.set_allow_list_only(on).await?;
            let action = if on { "switched on" } else { "switched off" };
            AuditContext::by(actor, "").log(&mut tx, action, None, "Only our destinations", None).await?;
        }
        tx.commit().await?;
        self.screening.lists.forget().await;
        Ok(())
    }
}
