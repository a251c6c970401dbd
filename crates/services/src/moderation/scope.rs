//! How far a decision reaches beyond its own cases.

use std::collections::BTreeSet;

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    canonical::Canonical,
    ids::AccountId,
    links::Link,
    moderation::{Decision, Subject},
    text,
};
use linkwren_store::Conn;

use super::Moderation;
use crate::access::{Action, Resource, authorize};

const MAX_SELECTED: usize = 100;

/// A case as a moderator saw it. With a revision, the decision is refused if another has been made since.
pub struct SelectedCase {
    pub subject: Subject,
    pub revision: Option<i64>,
}

pub(super) fn no_such_case() -> Error {
    Error::not_found("There is no such case.")
}

/// What a decision reaches beyond the cases themselves.
#[derive(Default)]
pub(super) struct DecisionScope {
    pub domains: BTreeSet<String>,
    pub accounts: BTreeSet<AccountId>,
    pub entries: BTreeSet<String>,
}

pub(super) async fn scope_of(conn: &mut Conn, cases: &[SelectedCase], decision: Decision) -> Result<DecisionScope> {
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
                let link = conn.link_by_id(*link).await?.ok_or_else(no_such_case)?;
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
    let current = link.state.sanction();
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

impl Moderation {
    /// For a decision that reaches further than its cases, or undoes screening, a sentence that says how far.
    pub async fn impact(&self, actor: &Actor, cases: &[SelectedCase], decision: Decision) -> Result<Option<String>> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let (mut reached, mut links) = (Vec::new(), 0);
        let releases = matches!(decision, Decision::Dismiss | Decision::Reinstate);
        let verb = if releases { "releases" } else { "touches" };
        let DecisionScope { domains, accounts, entries } =
            scope_of(&mut self.store.read().await?, cases, decision).await?;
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
            reached.push(conn.account(account).await?.ok_or_else(no_such_case)?.email);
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
}
