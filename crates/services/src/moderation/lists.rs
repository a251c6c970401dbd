//! Editing the installation's own lists: moderators' rules, and admins' alias words and grants.

use std::sync::atomic::{AtomicI64, Ordering};

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    canonical::Canonical,
    moderation::{FindingChange, Rule, WordKind},
    text,
};
use linkwren_store::Tx;

use super::{Moderation, audit::AuditContext, finding_changes::begin_finding_change};
use crate::{
    access::{Action, Resource, authorize},
    accounts::by_email,
    screening::{rule_finding_name, rule_keys, rule_pattern},
};

const MAX_RULES: usize = 10_000;
pub(super) const MAX_WORDS: usize = 5_000;
/// By then the first sweep has mostly ended.
const SWEPT_AGAIN_AFTER: SignedDuration = SignedDuration::from_secs(3);

pub struct AliasLists {
    pub words: Vec<(String, WordKind)>,
    /// Each name, with the address of the account that may use it.
    pub grants: Vec<(String, String)>,
}

/// Returns false if the same rule is there already.
pub(super) async fn insert_rule(tx: &mut Tx, pattern: &str, allows: bool, audit: AuditContext<'_>) -> Result<bool> {
    let rules = tx.rules().await?;
    match rules.iter().find(|rule| rule.pattern == pattern) {
        Some(rule) if rule.allows == allows => return Ok(false),
        Some(_) => {
            return Err(
                Error::conflict(format!("There is an opposite rule for {pattern}. Remove it first.")).on("pattern")
            );
        }
        None if rules.len() >= MAX_RULES => {
            return Err(Error::conflict(format!("There are {MAX_RULES} rules. Put long lists in a threat feed.")));
        }
        None => {}
    }
    audit.log(tx, if allows { "allowed" } else { "blocked" }, None, pattern, None).await?;
    if !allows {
        // A rule that is made again must not be released by what is left of its removal.
        tx.delete_finding_change(&rule_finding_name(pattern)).await?;
    }
    let (reason, by) = (audit.reason.to_owned(), audit.by.to_owned());
    Ok(tx.insert_rule(Rule { pattern: pattern.to_owned(), allows, reason, by, at: Timestamp::now() }).await?)
}

/// Returns the name of the finding whose change releases the rule's links.
pub(super) async fn delete_rule(tx: &mut Tx, pattern: &str, audit: AuditContext<'_>) -> Result<String> {
    if tx.delete_rule(pattern).await? {
        audit.log(tx, "removed the rule for", None, pattern, None).await?;
    }
    let name = rule_finding_name(pattern);
    begin_finding_change(tx, &name, FindingChange::Forget, audit).await.map(|()| name)
}

fn name(field: &str, typed: &str, also: &[char]) -> Result<String> {
    let name = typed.trim().to_ascii_lowercase();
    if (2..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || also.contains(&c)) {
        return Ok(name);
    }
    Err(Error::invalid(field, "Use 2 to 64 letters and digits."))
}

impl Moderation {
    pub async fn rules(&self, actor: &Actor) -> Result<Vec<Rule>> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        Ok(self.store.read().await?.rules().await?)
    }

    /// A sentence that says how many links a block rule would touch.
    pub async fn rule_impact(&self, actor: &Actor, typed: &str) -> Result<String> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let pattern = rule_pattern(typed)?;
        Ok(format!("This touches {}: {pattern}.", text::count(self.links_under_rule(&pattern).await?, "link")))
    }

    pub(super) async fn links_under_rule(&self, pattern: &str) -> Result<i64> {
        let count = &AtomicI64::new(0);
        let covered = |url: &str| !pattern.contains('/') || Canonical::of(url).to_string().starts_with(pattern);
        self.walk_range(&rule_keys(pattern), |page| async move {
            count.fetch_add(
                page.iter().filter(|link| link.destination().is_some_and(covered)).count() as i64,
                Ordering::Relaxed,
            );
            Ok(())
        })
        .await?;
        Ok(count.load(Ordering::Relaxed))
    }

    /// A block rule stops the links that it matches before this returns. An allow rule lifts nothing by itself.
    pub async fn add_rule(&self, actor: &Actor, typed: &str, allows: bool, reason: &str) -> Result<()> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let (pattern, reason) = (rule_pattern(typed)?, text::reason(reason)?);
        let mut tx = self.store.begin_change(false).await?;
        if !insert_rule(&mut tx, &pattern, allows, AuditContext { by: &actor.name, reason: &reason }).await? {
            return Err(Error::conflict(format!("There is a rule for {pattern} already.")).on("pattern"));
        }
        tx.commit().await?;
        self.apply_rule(&pattern).await
    }

    pub(super) async fn apply_rule(&self, pattern: &str) -> Result<()> {
        self.screening.lists.forget().await;
        self.sweep(&rule_keys(pattern)).await
    }

    /// Sweeps each new rule a second time: for links that were being written meanwhile, or if the first was cut short.
    pub async fn sweep_rules(&self) -> Result<()> {
        let now = Timestamp::now();
        let patterns = self.store.read().await?.unswept_rules(now - SWEPT_AGAIN_AFTER..now).await?;
        for pattern in patterns {
            self.store.announce_lists(None).await?;
            self.apply_rule(&pattern).await?;
            let mut tx = self.store.begin().await?;
            tx.mark_rule_swept(&pattern).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Releases the links that the rule had stopped.
    pub async fn remove_rule(&self, actor: &Actor, pattern: &str, reason: &str) -> Result<()> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let (pattern, reason) = (rule_pattern(pattern)?, text::reason(reason)?);
        let mut tx = self.store.begin_change(false).await?;
        let finding = delete_rule(&mut tx, &pattern, AuditContext { by: &actor.name, reason: &reason }).await?;
        tx.commit().await?;
        self.finish_finding_change(&finding).await
    }

    pub async fn alias_lists(&self, actor: &Actor) -> Result<AliasLists> {
        authorize(actor, Action::ManageAliasWords, Resource::Site)?;
        let mut conn = self.store.read().await?;
        let grants = conn.alias_grants().await?.into_iter().map(|grant| (grant.name, grant.email)).collect();
        Ok(AliasLists { words: conn.alias_words().await?, grants })
    }

    /// `None` takes the word off the list. Aliases that exist are not affected either way.
    pub async fn set_alias_word(&self, actor: &Actor, word: &str, kind: Option<WordKind>) -> Result<()> {
        authorize(actor, Action::ManageAliasWords, Resource::Site)?;
        let word = name("word", &word.replace(['-', '_', ' '], ""), &[])?;
        let mut tx = self.store.begin_change(false).await?;
        if kind.is_some() && tx.alias_words().await?.len() >= MAX_WORDS {
            return Err(Error::invalid("word", format!("The list holds at most {MAX_WORDS} words.")));
        }
        tx.set_alias_word(&word, kind).await?;
        let action = if kind.is_some() { "listed the alias word" } else { "unlisted the alias word" };
        self.finish_list_edit(
            tx,
            AuditContext { by: &actor.name, reason: kind.map_or("", WordKind::as_str) },
            action,
            &word,
        )
        .await
    }

    /// Lets an account use a listed word in any alias, or one whole alias.
    pub async fn set_alias_grant(&self, actor: &Actor, granted_name: &str, email: &str, granted: bool) -> Result<()> {
        authorize(actor, Action::ManageAliasWords, Resource::Site)?;
        let account = by_email(&mut self.store.read().await?, email).await?;
        let name = name("name", granted_name, &['-', '_'])?;
        let mut tx = self.store.begin_change(false).await?;
        tx.set_alias_grant(&name, account.id, granted).await?;
        let action = if granted { "granted the name" } else { "withdrew the name" };
        self.finish_list_edit(tx, AuditContext { by: &actor.name, reason: &account.email }, action, &name).await
    }

    async fn finish_list_edit(&self, mut tx: Tx, audit: AuditContext<'_>, action: &str, word: &str) -> Result<()> {
        audit.log(&mut tx, action, None, word, None).await?;
        tx.commit().await?;
        self.screening.lists.forget().await;
        Ok(())
    }
}
