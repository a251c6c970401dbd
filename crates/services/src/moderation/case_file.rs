//! Gathers what a case's page shows.

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    accounts::{Account, Actor},
    analytics::{DayCount, DayRange, fill_days},
    audit::AuditEntry,
    canonical::Canonical,
    ids::{AccountId, DecisionId, ReportId},
    links::{HistoryEntry, Link, LinkView, Sort, Status},
    moderation::{Case, Category, Cause, CauseKind, Decision, FiledFinding, Report, Rule, Subject},
    workspaces::Workspace,
};
use linkwren_store::{Conn, ListingFilter, Scope};

use super::{
    Moderation,
    causes::{causes_of, suspension},
    impact::status_after,
    scope::no_such_case,
};
use crate::{
    access::{Action, Resource, authorize},
    analytics::if_available,
    screening::{Listing, ListsSnapshot},
};

pub const REPORTS_SHOWN: usize = 50;
const ENTRIES_SHOWN: usize = 50;
const RELATED: usize = 10;
const DAYS_SHOWN: i64 = 14;

/// All the evidence on one subject. There need not be a case: any link can be looked at.
#[derive(Default)]
pub struct CaseFile {
    pub case: Option<Case>,
    pub link: Option<LinkView>,
    /// Who answers for it.
    pub owner: Option<Account>,
    /// The team whose link it is.
    pub team: Option<Workspace>,
    /// Whether dismissing the case would lift what screening did.
    pub dismissal_releases: bool,
    pub findings: Vec<FiledFinding>,
    /// What stops it, or warns about it, now.
    pub causes: Vec<Cause>,
    /// A page of them, and how many there are in all.
    pub reports: (Vec<Report>, i64),
    /// How many are pending of each category, where `None` is an appeal.
    pub pending_reports: Vec<(Option<Category>, i64)>,
    /// For an account, the gravest of its links' pending cases.
    pub link_cases: Vec<Case>,
    pub history: Vec<HistoryEntry>,
    pub is_history_cut: bool,
    /// `None` while figures are unavailable.
    pub recent: Option<Vec<DayCount>>,
    /// How many nodes have applied the link's latest change, and how many there are.
    pub enforced: (usize, usize),
    /// The same of the caches in front.
    pub purged: (usize, usize),
    /// Some of the owner's other links, or of those that an entry matched, and how many there are in all.
    pub related: (Vec<LinkView>, i64),
    pub decisions: Vec<AuditEntry>,
}

impl Moderation {
    pub async fn case_file(&self, actor: &Actor, subject: &Subject, reports_skipped: usize) -> Result<CaseFile> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let lists = self.screening.lists.current().await?;
        let conn = &mut self.store.read().await?;
        let mut file = CaseFile { case: conn.case(subject).await?, ..CaseFile::default() };
        file.decisions = conn.audit_of(subject, ENTRIES_SHOWN).await?;
        if let Some(case) = &file.case {
            let reports = conn.reports(case.id, case.revision.last_report, reports_skipped, REPORTS_SHOWN).await?;
            file.reports = (reports, conn.count_reports(case.id).await?);
            file.pending_reports = conn.pending_reports(case.id, ReportId(0)).await?;
        }
        match subject {
            Subject::Account(account) => {
                self.add_owner(conn, &mut file, *account).await?;
                file.link_cases = conn.pending_cases_of(*account, ENTRIES_SHOWN).await?;
                if file.owner.as_ref().is_some_and(|owner| owner.suspended) {
                    let (sanction, reason) = suspension(conn, *account).await?;
                    file.causes.push(Cause { kind: CauseKind::Suspension, sanction, reason });
                }
            }
            Subject::Entry(_) if file.case.is_none() => return Err(no_such_case()),
            Subject::Entry(name) => self.add_matched_links(conn, &mut file, name).await?,
            Subject::Link(id) => {
                let link = conn.link_by_id(*id).await?.ok_or_else(no_such_case)?;
                let answerable = link.answerable();
                file.team = conn.workspace(link.owner).await?.filter(|workspace| workspace.id.is_team());
                self.add_link(conn, &mut file, link, &lists).await?;
                if let Some(account) = answerable {
                    self.add_owner(conn, &mut file, account).await?;
                }
            }
        }
        Ok(file)
    }

    async fn add_matched_links(&self, conn: &mut Conn, file: &mut CaseFile, finding: &str) -> Result<()> {
        let ids = conn.links_held_by(finding, RELATED).await?;
        file.dismissal_releases = !ids.is_empty() && Rule::pattern_in(finding).is_none();
        file.related = (self.views_of(conn, &ids).await?, conn.count_held_by(finding).await?);
        Ok(())
    }

    async fn add_link(&self, conn: &mut Conn, file: &mut CaseFile, link: Link, lists: &ListsSnapshot) -> Result<()> {
        file.findings = conn.findings(link.id).await?;
        // A link that was imported as taken down is not screened, so whoever might reinstate it is told here.
        let known: Vec<String> = file.findings.iter().map(|filed| filed.finding.name.clone()).collect();
        for url in link.destinations().into_iter().filter(|_| link.state.standing() == Status::TakenDown) {
            let Listing::Listed(finding) = self.screening.listing(lists, &Canonical::of(url), &known) else { continue };
            let (destination, at, filed_after) = (url.to_owned(), Timestamp::now(), DecisionId::NONE);
            let filed = FiledFinding {
                finding,
                destination,
                at,
                filed_after,
                is_pending: false,
                cleared: false,
                lapsed: false,
            };
            file.findings.insert(0, filed);
        }
        let range = DayRange::ending(conn.latest_day(self.config.today()).await?, DAYS_SHOWN);
        file.recent =
            if_available(conn.day_counts(&Scope::Link(link.id), range).await)?.map(|days| fill_days(range, &days));
        file.history = conn.history(link.id, ENTRIES_SHOWN + 1).await?;
        file.is_history_cut = file.history.len() > ENTRIES_SHOWN;
        file.history.truncate(ENTRIES_SHOWN);
        file.enforced = conn.enforcement(link.id).await?;
        let caches = self.config.purged_caches;
        file.purged = (conn.purges_through(link.id, caches).await?, caches);
        file.causes = causes_of(conn, &link).await?;
        file.dismissal_releases =
            status_after(conn, &link, Decision::Dismiss).await? != link.state.status(Timestamp::now());
        file.link = Some(self.config.view(link));
        Ok(())
    }

    /// With their newest links, other than the one that the case is about.
    async fn add_owner(&self, conn: &mut Conn, file: &mut CaseFile, owner: AccountId) -> Result<()> {
        file.owner = Some(conn.account(owner).await?.ok_or_else(no_such_case)?);
        let newest = ListingFilter {
            owner: owner.into(),
            domain: None,
            words: Vec::new(),
            tag: None,
            health: None,
            status: None,
            sort: Sort::Newest,
            after: None,
            limit: RELATED,
        };
        let (mut others, elsewhere) = conn.links_made_elsewhere(owner, RELATED).await?;
        others.extend(conn.list_links(&newest, Timestamp::now()).await?);
        others.sort_by_key(|link| std::cmp::Reverse(link.created_at));
        others.truncate(RELATED);
        others.retain(|other| file.link.as_ref().is_none_or(|link| link.id != other.id));
        file.related = (
            others.into_iter().map(|link| self.config.view(link)).collect(),
            elsewhere + conn.count_links(owner.into()).await?,
        );
        Ok(())
    }
}
