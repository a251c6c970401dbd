//! What a decision would change, worked out beforehand by the rules that then apply it.

use std::{collections::BTreeSet, fmt};

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    accounts::Actor,
    ids::{DecisionId, LinkId},
    links::{Link, Status},
    moderation::{Decision, Effect, FiledFinding, Finding, Rule},
    text::count,
};
use linkwren_store::{Conn, FindingChange};

use super::{
    Moderation,
    causes::reassess,
    decide::{clears, verdict_after},
    outcome::listed,
    rules::{RuleKind, no_such_rule, rule_exists},
    scope::{DecisionScope, SelectedCase, require_few},
};
use crate::{
    access::{Action, Resource, authorize},
    audit::AuditContext,
    screening::{ListsSnapshot, rule_keys, rule_pattern},
};

const PAGE: usize = 100;
/// Links whose findings are read, and links that are only looked at. Past these the count is "at least".
const MOST_EXAMINED: usize = 2000;
const MOST_WALKED: usize = 100_000;
/// Stands for the decision that has not been made.
const NEXT: DecisionId = DecisionId(i64::MAX);

/// The links whose status would change.
#[derive(Default)]
struct Affected {
    links: BTreeSet<LinkId>,
    /// Those of accounts, which are only counted.
    more: i64,
    examined: usize,
    is_partial: bool,
}

impl fmt::Display for Affected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = count(self.links.len() as i64 + self.more, "link");
        write!(f, "{}{total}", if self.is_partial { "at least " } else { "" })
    }
}

fn status(link: &Link) -> Status {
    link.state.status(Timestamp::now())
}

fn status_with(link: &Link, findings: &[FiledFinding]) -> Status {
    let mut link = link.clone();
    reassess(&mut link, findings);
    status(&link)
}

/// How a link would answer after a decision on its own case.
pub(super) async fn status_after(conn: &mut Conn, link: &Link, decision: Decision) -> Result<Status> {
    let (mut link, mut findings) = (link.clone(), conn.findings(link.id).await?);
    findings.retain(|filed| !clears(decision, filed));
    link.state.verdict = verdict_after(decision, link.state.verdict);
    Ok(status_with(&link, &findings))
}

impl Affected {
    fn has_room(&mut self) -> bool {
        self.examined += 1;
        self.is_partial |= self.examined > MOST_EXAMINED;
        self.examined <= MOST_EXAMINED
    }

    /// Of the links that such a change reaches, if each of their findings were altered so.
    async fn add_altered(
        &mut self,
        conn: &mut Conn,
        change: FindingChange,
        name: &str,
        alter: impl Fn(&mut FiledFinding),
    ) -> Result<()> {
        for id in conn.links_for_change(change, name, LinkId::NONE, MOST_EXAMINED + 1).await? {
            if !self.has_room() {
                break;
            }
            let (Some(link), mut findings) = (conn.link_by_id(id).await?, conn.findings(id).await?) else { continue };
            findings.iter_mut().for_each(&alter);
            self.links.extend((status_with(&link, &findings) != status(&link)).then_some(id));
        }
        Ok(())
    }

    /// Of the links that a rule holds or overrides, under these lists.
    async fn add_lapsing(&mut self, conn: &mut Conn, rule: &Rule, lists: &ListsSnapshot) -> Result<()> {
        let change = FindingChange::for_rule(rule.allows);
        self.add_altered(conn, change, &rule.finding_name(), |filed| filed.lapsed = lists.has_lapsed(filed)).await
    }
}

impl Moderation {
    /// Adds the links under a pattern that these lists would stop. Returns the links whose cases would leave the queue.
    async fn add_stopped(&self, affected: &mut Affected, pattern: &str, lists: &ListsSnapshot) -> Result<Vec<LinkId>> {
        let (keys, mut after, mut queued) = (rule_keys(pattern), None, Vec::new());
        for _ in 0..MOST_WALKED / PAGE {
            let mut conn = self.store.read().await?;
            let (page, mut blocked) = (conn.links_in_range(&keys, after.as_ref(), PAGE).await?, Vec::new());
            for link in &page {
                let mut found: Vec<Finding> =
                    self.screening.listings(lists, link).into_iter().map(|(_, it)| it).collect();
                let is_new_rule = |finding: &Finding| finding.name.starts_with(&format!("rule-{NEXT}:"));
                if found.iter().any(is_new_rule) {
                    blocked.push(link.id);
                } else if !found.is_empty() && affected.has_room() {
                    let known = conn.findings(link.id).await?;
                    found.retain(|finding| {
                        !known.iter().any(|filed| filed.cleared && filed.finding.name == finding.name)
                    });
                }
                let is_open = !matches!(status(link), Status::TakenDown | Status::Deleted);
                affected.links.extend((is_open && !found.is_empty()).then_some(link.id));
            }
            queued.extend(conn.queued_among(&blocked).await?);
            after = page.into_iter().nth(PAGE - 1);
            if after.is_none() {
                return Ok(queued);
            }
        }
        affected.is_partial = true;
        Ok(queued)
    }

    async fn impact_of_blocking(&self, patterns: BTreeSet<&str>, selected: &[LinkId]) -> Result<String> {
        let mut lists = ListsSnapshot::clone(&*self.screening.lists.revalidate().await?);
        let (mut affected, mut queued) = (Affected::default(), BTreeSet::new());
        for pattern in &patterns {
            if self.store.read().await?.rule(pattern).await?.is_none() {
                lists.set_rule(pattern, Some(RuleKind::Block.rule(pattern, NEXT, AuditContext::new("", ""))));
            }
        }
        for pattern in &patterns {
            queued.extend(self.add_stopped(&mut affected, pattern, &lists).await?);
        }
        let others = match queued.iter().filter(|link| !selected.contains(link)).count() as u64 {
            0 => String::new(),
            cases => format!(
                " It settles {}, for as long as the block stands.",
                count(cases, if selected.is_empty() { "case" } else { "other case" })
            ),
        };
        Ok(format!("This stops {affected}: {}.{others}", listed(patterns)))
    }

    /// The question to ask before a rule is added. An allow rule needs one only if it could release links.
    pub async fn impact_of_adding_rule(&self, actor: &Actor, typed: &str, allows: bool) -> Result<Option<String>> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let pattern = rule_pattern(typed)?;
        if let Some(rule) = self.store.read().await?.rule(&pattern).await? {
            return Err(rule_exists(&rule));
        }
        if !allows {
            return self.impact_of_blocking([pattern.as_str()].into(), &[]).await.map(Some);
        }
        let (mut lists, mut affected) =
            (ListsSnapshot::clone(&*self.screening.lists.revalidate().await?), Affected::default());
        let rule = RuleKind::AllowAndRelease.rule(&pattern, NEXT, AuditContext::new("", ""));
        lists.set_rule(&pattern, Some(rule.clone()));
        affected.add_lapsing(&mut self.store.read().await?, &rule, &lists).await?;
        let question = format!(
            "A wider rule or screening holds {affected} under {pattern}. A moderator's own verdict stands either way."
        );
        Ok((affected.is_partial || !affected.links.is_empty()).then_some(question))
    }

    pub async fn impact_of_removing_rule(&self, actor: &Actor, typed: &str) -> Result<String> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let pattern = rule_pattern(typed)?;
        let rule = self.store.read().await?.rule(&pattern).await?.ok_or_else(|| no_such_rule(&pattern))?;
        let (mut lists, mut affected) =
            (ListsSnapshot::clone(&*self.screening.lists.revalidate().await?), Affected::default());
        lists.set_rule(&pattern, None);
        affected.add_lapsing(&mut self.store.read().await?, &rule, &lists).await?;
        if rule.allows {
            self.add_stopped(&mut affected, &pattern, &lists).await?;
        }
        Ok(format!("This {} {affected}: {pattern}.", if rule.allows { "stops" } else { "releases" }))
    }

    /// The question to ask before a decision that reaches further than its cases, or opens a link as a side effect.
    pub async fn impact(&self, actor: &Actor, cases: &[SelectedCase], decision: Decision) -> Result<Option<String>> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        require_few(cases)?;
        let (lists, mut conn) = (self.screening.lists.revalidate().await?, self.store.read().await?);
        let scope = DecisionScope::of(&mut conn, cases, decision, &lists).await?;
        if decision == Decision::BlockDomain {
            drop(conn);
            return self.impact_of_blocking(scope.domains(), &scope.link_ids()).await.map(Some);
        }
        let (mut affected, mut named) = (Affected::default(), Vec::new());
        for link in scope.links.iter().map(|selected| &selected.link) {
            let (before, after) = (status(link), status_after(&mut conn, link, decision).await?);
            let opens = before != after
                && (decision == Decision::Dismiss || (decision == Decision::Warn && before == Status::TakenDown));
            let is_counted = decision != Decision::Warn || opens;
            affected.links.extend((before != after && is_counted).then_some(link.id));
            named.extend(opens.then(|| link.label()));
        }
        for (account, _) in scope.accounts.iter().filter(|_| decision != Decision::Dismiss) {
            if account.suspended != (decision == Decision::Suspend) {
                affected.more += conn.count_unstopped_links(account.id).await?;
            }
            named.push(account.email.clone());
        }
        for name in &scope.entries {
            let alter = |filed: &mut FiledFinding| match decision {
                _ if filed.finding.name != *name => {}
                Decision::Warn => filed.finding.effect = Effect::Warn,
                Decision::TakeDown => filed.finding.effect = Effect::Stop,
                _ => filed.cleared = true,
            };
            affected.add_altered(&mut conn, FindingChange::Reassess, name, alter).await?;
            let rule_goes = decision != Decision::TakeDown && lists.has_rule(name);
            named.push(format!(
                "{}{}",
                Finding::title(name),
                if rule_goes { " (whose block rule is removed)" } else { "" }
            ));
        }
        let effect = match decision {
            Decision::Dismiss | Decision::Reinstate => format!("releases {affected}"),
            Decision::Warn => format!("opens {affected}, behind a warning"),
            _ => format!("stops {affected}"),
        };
        Ok((!named.is_empty()).then(|| format!("This {effect}: {}.", listed(named))))
    }
}
