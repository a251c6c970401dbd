//! Gathers what a case's page shows.

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    accounts::{Account, Actor},
    analytics::{DayCount, DayRange, fill_days},
    canonical::Canonical,
    ids::{AccountId, LinkId},
    links::{HistoryEntry, Link, LinkView, Sort, Status},
    moderation::{AuditEntry, Case, FiledFinding, Report, Subject},
};
use linkwren_store::{Conn, ListingFilter, Scope};

use super::{
    Moderation,
    scope::{dismissal_releases, no_such_case},
};
use crate::{
    access::{Action, Resource, authorize},
    screening::{Listing, ListsSnapshot},
};

const ENTRIES_SHOWN: usize = 50;
const RELATED: usize = 10;
const DAYS_SHOWN: i64 = 14;

/// All the evidence on one subject. There need not be a case: any link can be looked at.
#[derive(Default)]
pub struct CaseFile {
    pub case: Option<Case>,
    pub link: Option<LinkView>,
    pub owner: Option<Account>,
    /// Whether dismissing the case would lift what screening did.
    pub dismissal_releases: bool,
    pub findings: Vec<FiledFinding>,
    pub reports: Vec<Report>,
    pub history: Vec<HistoryEntry>,
    pub recent: Vec<DayCount>,
    /// How many nodes have applied the link's latest change, and how many there are.
    pub enforced: (usize, usize),
    /// Some of the owner's other links, or of those that an entry matched, and how many there are in all.
    pub related: (Vec<LinkView>, i64),
    pub decisions: Vec<AuditEntry>,
}

impl Moderation {
    pub async fn case_file(&self, actor: &Actor, subject: &Subject) -> Result<CaseFile> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let lists = self.screening.lists.current().await?;
        let conn = &mut self.store.read().await?;
        let mut file = CaseFile { case: conn.case(subject).await?, ..CaseFile::default() };
        file.decisions =
            conn.audit(Some(subject), &[], None, ENTRIES_SHOWN).await?.into_iter().map(|(_, entry)| entry).collect();
        if let Some(case) = &file.case {
            file.reports = conn.reports(case.id, ENTRIES_SHOWN).await?;
        }
        match subject {
            Subject::Account(account) => self.add_owner(conn, &mut file, *account).await?,
            Subject::Entry(_) if file.case.is_none() => return Err(no_such_case()),
            Subject::Entry(name) => self.add_matched_links(conn, &mut file, name).await?,
            Subject::Link(id) => {
                let link = conn.link_by_id(*id).await?.ok_or_else(no_such_case)?;
                let owner = link.owner;
                self.add_link(conn, &mut file, link, &lists).await?;
                self.add_owner(conn, &mut file, owner).await?;
            }
        }
        Ok(file)
    }

    async fn add_matched_links(&self, conn: &mut Conn, file: &mut CaseFile, finding: &str) -> Result<()> {
        let ids = conn.links_with_finding(finding, LinkId::NONE, RELATED).await?;
        file.dismissal_releases = !ids.is_empty();
        file.related = (self.views_of(conn, &ids).await?, conn.count_findings(finding).await?);
        Ok(())
    }

    async fn add_link(&self, conn: &mut Conn, file: &mut CaseFile, link: Link, lists: &ListsSnapshot) -> Result<()> {
        file.findings = conn.findings(link.id).await?;
        // Screening passes over a link that is down, so whoever might reinstate it is told here.
        let known: Vec<String> = file.findings.iter().map(|filed| filed.finding.name.clone()).collect();
        if let Some(url) = link.destination().filter(|_| link.state.standing() == Status::TakenDown)
            && let Listing::Listed(finding) = self.screening.listing(lists, &Canonical::of(url), &known)
        {
            let filed = FiledFinding { finding, destination: url.to_owned(), at: Timestamp::now(), cleared: false };
            file.findings.insert(0, filed);
        }
        let range = DayRange::ending(self.config.today(), DAYS_SHOWN);
        file.recent = fill_days(range, &conn.day_counts(&Scope::Link(link.id), range).await?);
        file.history = conn.history(link.id, ENTRIES_SHOWN).await?;
        file.enforced = conn.enforcement(link.id).await?;
        file.dismissal_releases = dismissal_releases(conn, &link).await?;
        file.link = Some(self.config.view(link));
        Ok(())
    }

    /// With their newest links, other than the one that the case is about.
    async fn add_owner(&self, conn: &mut Conn, file: &mut CaseFile, owner: AccountId) -> Result<()> {
        file.owner = Some(conn.account(owner).await?.ok_or_else(no_such_case)?);
        let newest = ListingFilter {
            owner,
            words: Vec::new(),
            tag: None,
            status: None,
            sort: Sort::Newest,
            after: None,
            limit: RELATED,
        };
        let mut others = conn.list_links(&newest, Timestamp::now()).await?;
        others.retain(|other| file.link.as_ref().is_none_or(|link| link.id != other.id));
        file.related =
            (others.into_iter().map(|link| self.config.view(link)).collect(), conn.count_links(owner).await?);
        Ok(())
    }
}
