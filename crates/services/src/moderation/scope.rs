//! What a decision is about, and whether its cases are still as the moderator saw them.

use std::collections::BTreeSet;

use linkwren_domain::{
    Error, Result,
    accounts::Account,
    canonical::Canonical,
    ids::{AccountId, LinkId, ReportId},
    links::Link,
    moderation::{Case, Decision, Finding, Revision, Subject},
};
use linkwren_store::Conn;

use crate::screening::ListsSnapshot;

const MAX_SELECTED: usize = 100;

/// A case as a moderator saw it. Without a revision, it is decided as it is now.
pub struct SelectedCase {
    pub subject: Subject,
    pub revision: Option<Revision>,
}

pub(super) fn no_such_case() -> Error {
    Error::not_found("There is no such case.")
}

pub(super) fn require_few(cases: &[SelectedCase]) -> Result<()> {
    let allowed = (1..=MAX_SELECTED).contains(&cases.len());
    allowed.then_some(()).ok_or_else(|| Error::invalid("cases", format!("Select 1 to {MAX_SELECTED} cases first.")))
}

pub(super) struct SelectedLink {
    pub link: Link,
    /// The newest report that the moderator has seen.
    pub seen: ReportId,
    /// The one to block.
    pub domain: Option<String>,
}

#[derive(Default)]
pub(super) struct DecisionScope {
    pub links: Vec<SelectedLink>,
    /// Each with whether its own case is selected, and not just one of its links.
    pub accounts: Vec<(Account, bool)>,
    pub entries: Vec<String>,
    /// Of the selected cases.
    pub titles: Vec<String>,
}

impl DecisionScope {
    /// It refuses what the decision cannot be made on, and names it.
    pub async fn of(
        conn: &mut Conn,
        cases: &[SelectedCase],
        decision: Decision,
        lists: &ListsSnapshot,
    ) -> Result<Self> {
        let (mut scope, mut seen) = (Self::default(), BTreeSet::new());
        for selected @ SelectedCase { subject, revision } in
            cases.iter().filter(|case| seen.insert(case.subject.to_string()))
        {
            let case = conn.case(subject).await?;
            let title = match subject {
                Subject::Link(link) => scope.add_link(conn, *link, *revision, decision, lists).await?,
                Subject::Account(account) => scope.add_account(conn, *account, true).await?,
                Subject::Entry(name) => {
                    scope.entries.push(name.clone());
                    case.as_ref().map(|_| Finding::title(name).to_owned()).ok_or_else(no_such_case)?
                }
            };
            if !decision.applies_to(subject) {
                return Err(Error::invalid(
                    "cases",
                    format!("That applies to links, and {title} is not one, so nothing was done."),
                ));
            }
            require_unchanged(conn, selected, case, &title, decision).await?;
            scope.titles.push(title);
        }
        let refusal = match decision {
            Decision::Reinstate => scope.nothing_to_reinstate(),
            _ => None,
        };
        refusal.map_or(Ok(scope), |refusal| Err(Error::conflict(refusal)))
    }

    fn nothing_to_reinstate(&self) -> Option<String> {
        let is_selected = |link: &Link| self.accounts.iter().any(|(account, _)| Some(account.id) == link.answerable());
        let mut links = self.links.iter().map(|selected| &selected.link);
        let link = links.find(|link| link.state.suspended && link.state.sanction().is_none() && !is_selected(link));
        let link = link.map(|link| {
            let what = if link.owner.is_team() { "workspace or the account" } else { "account" };
            format!("{} still answers 410, because its owner is suspended. Reinstate the {what} instead.", link.label())
        });
        let account = self.accounts.iter().find(|(account, _)| !account.suspended);
        link.or(account.map(|(account, _)| format!("{} is not suspended, so nothing was done.", account.email)))
    }

    async fn add_link(
        &mut self,
        conn: &mut Conn,
        id: LinkId,
        revision: Option<Revision>,
        decision: Decision,
        lists: &ListsSnapshot,
    ) -> Result<String> {
        let link = conn.link_by_id(id).await?.ok_or_else(no_such_case)?;
        if decision == Decision::Suspend {
            let nobody =
                || format!("No account made {}. Its workspace can be suspended, on its case's page.", link.label());
            self.add_account(conn, link.answerable().ok_or_else(|| Error::conflict(nobody()))?, false).await?;
        }
        let domain =
            if decision == Decision::BlockDomain { Some(domain_to_block(conn, &link, lists).await?) } else { None };
        let (code, seen) = (link.label(), revision.map_or(ReportId(i64::MAX), |revision| revision.last_report));
        self.links.push(SelectedLink { link, seen, domain });
        Ok(code)
    }

    async fn add_account(&mut self, conn: &mut Conn, id: AccountId, is_selected: bool) -> Result<String> {
        let account = conn.account(id).await?.ok_or_else(no_such_case)?;
        let email = account.email.clone();
        match self.accounts.iter_mut().find(|(other, _)| other.id == id) {
            Some((_, was_selected)) => *was_selected |= is_selected,
            None => self.accounts.push((account, is_selected)),
        }
        Ok(email)
    }

    pub fn link_ids(&self) -> Vec<LinkId> {
        self.links.iter().map(|selected| selected.link.id).collect()
    }

    pub fn domains(&self) -> BTreeSet<&str> {
        self.links.iter().filter_map(|selected| selected.domain.as_deref()).collect()
    }
}

/// A new report does not hold up a decision that stops the link, or a flood of them could. It is left pending.
async fn require_unchanged(
    conn: &mut Conn,
    selected: &SelectedCase,
    case: Option<Case>,
    title: &str,
    decision: Decision,
) -> Result<()> {
    let Some(seen) = selected.revision else { return Ok(()) };
    let has_changed = seen.changes != case.as_ref().map_or(Revision::NONE, |case| case.revision).changes;
    let stops = matches!(decision, Decision::TakeDown | Decision::BlockDomain | Decision::Suspend);
    if let Some(case) = case.filter(|_| has_changed || !stops)
        && let news @ [_, ..] = &conn.pending_reports(case.id, seen.last_report).await?[..]
    {
        let news: Vec<String> = news
            .iter()
            .map(|(category, _)| category.map_or("an appeal".to_owned(), |it| format!("a report ({it})")))
            .collect();
        return Err(Error::conflict(format!(
            "New evidence on {title} came while you were looking, so nothing was done: {}. Read it, and decide again.",
            news.join(", ")
        )));
    }
    if !has_changed {
        return Ok(());
    }
    let last = conn.audit_of(&selected.subject, 1).await?.pop();
    let news = last.map(|last| format!(" Last, {} {} {}.", last.by, last.action, last.title)).unwrap_or_default();
    Err(Error::conflict(format!("The case of {title} changed while you were looking, so nothing was done.{news}")))
}

/// For a link that was deleted or has been edited since, the evidence still says where it led.
async fn domain_to_block(conn: &mut Conn, link: &Link, lists: &ListsSnapshot) -> Result<String> {
    let (mut destination, findings) = (link.destination().map(str::to_owned), conn.findings(link.id).await?);
    let case = conn.case(&Subject::Link(link.id)).await?;
    let is_appealed = case.as_ref().is_some_and(|case| case.is_appealed);
    let reported = if let Some(case) = &case { conn.reported_destinations(case.id).await? } else { Vec::new() };
    if let Some(case) = case.filter(|_| destination.is_none()) {
        destination =
            conn.reports(case.id, ReportId(i64::MAX), 0, 1).await?.pop().and_then(|report| report.destination);
    }
    let destination = destination.or(findings.first().map(|filed| filed.destination.clone()));
    let destination =
        destination.ok_or_else(|| Error::conflict(format!("The destination of {} was erased.", link.label())))?;
    let url = Canonical::of(destination.split(' ').next().unwrap_or_default());
    let found = findings.iter().filter(|filed| !filed.cleared).map(|filed| &filed.destination);
    let evidence = [&destination].into_iter().chain(&reported).chain(found).flat_map(|urls| urls.split(' '));
    if evidence.chain(link.urls()).any(|other| Canonical::of(other).host != url.host) {
        return Err(Error::conflict(format!(
            "{} has led to several domains. Take it down, or block the one that you mean under Rules.",
            link.label()
        )));
    }
    let domain = url.host.strip_prefix("www.").filter(|rest| psl::domain_str(rest).is_some()).unwrap_or(&url.host);
    // What would keep the rule from stopping this very link.
    for rule in lists.rules_for(&url).into_iter().filter(|rule| rule.pattern.len() >= domain.len()) {
        let (pattern, code) = (&rule.pattern, link.label());
        if rule.allows {
            return Err(Error::conflict(format!(
                "The allow rule for {pattern} covers {code}. Remove that first, or take the link down."
            )));
        }
        if pattern == domain && findings.iter().any(|filed| filed.cleared && filed.finding.name == rule.finding_name())
        {
            return Err(Error::conflict(format!(
                "{domain} is blocked already, and {code} was reinstated. Take it down instead."
            )));
        }
        if pattern == domain && !is_appealed && findings.iter().any(|filed| filed.finding.name == rule.finding_name()) {
            return Err(Error::conflict(format!("{domain} is blocked already, so nothing was done.")));
        }
    }
    Ok(domain.to_owned())
}
