//! The rules of an import, applied to one batch of rows in one transaction.

mod judge;
mod update;
mod write;

use std::collections::HashSet;

use linkwren_domain::{
    Result,
    accounts::{Account, Actor},
    ids::{DomainId, LinkId, UploadId},
    links::Link,
    text::grouped,
};
use linkwren_formats::Row;
use linkwren_store::Conn;

use self::update::Rows;
use super::{
    Imports,
    candidate::{Candidate, candidates_of},
    outcome::{CodeOutcome, RowOutcome},
    placement::unknown_domain,
    taken_codes::{Availability, TakenCodes, spellings_of},
    terms::Terms,
};
use crate::access::{Action, Resource, authorize, can, current_actor};

/// What one transaction, which other writers wait for, may cost: 2,000 plain links.
const BATCH_COST: usize = 8000;

/// Rows that have been screened, and are written together.
#[derive(Default)]
pub(super) struct Batch {
    first_row: usize,
    rows: Vec<RowOutcome>,
    candidates: Vec<Candidate>,
}

pub(super) struct Importer<'a> {
    imports: &'a Imports,
    actor: Actor,
    /// Who the links count as made by, in their workspace: a personal one's account, or else the actor.
    owner: Actor,
    /// An admin may import for someone who has left.
    owner_was_deactivated: bool,
    pub terms: Terms,
    /// The links that a row has added or met, if it [revisits](Self::revisits) any. No later row changes them.
    settled: HashSet<LinkId>,
    /// Whether a link that is here already is another workspace's.
    pub has_met_elsewhere: bool,
    pub upload: Option<UploadId>,
    rows_read: usize,
    links_added: usize,
    /// Those that went on the main domain, for want of another.
    pub rows_of_unknown_domains: u64,
    /// The operator or an admin, for whom there is no quota and no rule for aliases.
    is_trusted: bool,
    /// In a dry run, the codes and the number of the links that earlier batches would have added.
    dry_run_state: Option<(TakenCodes, i64)>,
    newest_change: Option<i64>,
}

fn undecided(candidates: &mut [Candidate]) -> impl Iterator<Item = &mut Candidate> {
    candidates.iter_mut().filter(|candidate| candidate.outcome.is_none())
}

fn retired(code: &str) -> String {
    format!("The link with the code “{code:.80}” was deleted, and a code is never used again.")
}

impl<'a> Importer<'a> {
    pub fn new(imports: &'a Imports, actor: &Actor, account: Option<&Account>, terms: Terms) -> Self {
        Self {
            imports,
            actor: actor.clone(),
            owner: account.map_or_else(|| actor.clone(), Account::actor),
            owner_was_deactivated: account.is_some_and(|account| account.deactivated),
            settled: HashSet::new(),
            has_met_elsewhere: false,
            rows_of_unknown_domains: 0,
            upload: None,
            rows_read: 0,
            links_added: 0,
            is_trusted: can(actor, Action::ImportWithoutLimits, Resource::Site),
            dry_run_state: terms.dry_run.then(Default::default),
            newest_change: None,
            terms,
        }
    }

    pub fn main_host(&self) -> &str {
        self.imports.config.urls.main_host()
    }

    fn short_url(&self, link: &Link, code: &str) -> String {
        self.imports.config.urls.short_url(link.host.as_deref(), code)
    }

    /// Where a candidate's code must be free. An admin brings what is in print, which may hide a link of the main domain.
    fn domains_of(&self, candidate: &Candidate) -> impl Iterator<Item = DomainId> + use<> {
        std::iter::once(candidate.link.domain)
            .chain((candidate.falls_back && !self.is_trusted).then_some(DomainId::MAIN))
    }

    /// An import can outlast the rights with which it began.
    async fn require_allowed(&self, conn: &mut Conn) -> Result<()> {
        let actor = current_actor(conn, self.actor.id).await?;
        authorize(&actor, Action::ImportLinks, Resource::Workspace(self.terms.file.owner))?;
        if self.is_trusted {
            authorize(&actor, Action::ImportWithoutLimits, Resource::Site)?;
        }
        if !self.owner_was_deactivated {
            current_actor(conn, self.owner.id).await?;
        }
        Ok(())
    }

    /// Settles the rows without codes that another run of this file has brought in.
    async fn skip_imported(&self, conn: &mut Conn, candidates: &mut [Candidate]) -> Result<()> {
        let unnamed: Vec<&mut Candidate> = undecided(candidates).filter(|candidate| !candidate.is_named).collect();
        let (Some(first), Some(last)) = (unnamed.first(), unnamed.last()) else { return Ok(()) };
        if self.terms.dry_run && self.terms.choices.again {
            return Ok(());
        }
        let codes = conn.imported_rows(&self.terms.file, first.row..=last.row).await?;
        let made = unnamed.iter().filter_map(|it| Some((it.link.domain, codes.get(&it.row)?.as_str())));
        let deleted: HashSet<(DomainId, &str)> = conn.deleted_among(&Vec::from_iter(made)).await?.into_iter().collect();
        for candidate in unnamed {
            candidate.outcome =
                codes.get(&candidate.row).map(|code| match deleted.contains(&(candidate.link.domain, code.as_str())) {
                    true => CodeOutcome::Refused(retired(code)),
                    false => CodeOutcome::Already(self.short_url(&candidate.link, code)),
                });
        }
        Ok(())
    }

    /// Screens the file's next rows, and divides them among transactions.
    pub async fn prepare(&mut self, rows: Vec<Row>) -> Result<Vec<Batch>> {
        let (mut results, mut candidates) = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        let mut domains = self.imports.links.domains.current().await?;
        if !self.terms.new_hosts.is_empty() {
            domains = domains.with(self.terms.new_hosts.clone()).into();
        }
        let (hosts, actors) = ((&self.imports.config.urls, &*domains, &self.terms), (&self.actor, &self.owner));
        for (row, Row { place, cells, link, flaw }) in (self.rows_read..).zip(rows) {
            let mut outcomes = Vec::new();
            match link
                .as_ref()
                .map_err(String::clone)
                .and_then(|link| candidates_of(row, link, hosts, actors, self.is_trusted))
            {
                Ok(asked) => {
                    self.rows_of_unknown_domains +=
                        u64::from(link.iter().any(|it| unknown_domain(&domains, it).is_some()));
                    candidates.extend(asked);
                }
                Err(cause) => outcomes.push(CodeOutcome::Refused(cause)),
            }
            results.push(RowOutcome { place, cells, link: link.ok(), outcomes, flaw });
        }
        self.precheck(&mut candidates).await?;
        self.screen(&mut candidates).await?;

        let (mut batches, mut candidates, mut cost) = (Vec::new(), candidates.into_iter().peekable(), 0);
        let mut batch = Batch { first_row: self.rows_read, ..Batch::default() };
        for result in results {
            if cost >= BATCH_COST {
                batches.push(std::mem::replace(&mut batch, Batch { first_row: self.rows_read, ..Batch::default() }));
                cost = 0;
            }
            while let Some(candidate) = candidates.next_if(|candidate| candidate.row == self.rows_read) {
                cost += candidate.cost();
                batch.candidates.push(candidate);
            }
            batch.rows.push(result);
            self.rows_read += 1;
        }
        batches.push(batch);
        Ok(batches)
    }

    pub async fn take(&mut self, Batch { first_row, mut rows, mut candidates }: Batch) -> Result<Vec<RowOutcome>> {
        let mut outcomes = match self.dry_run_state.take() {
            Some(dry_run_state) => self.simulate(&candidates, dry_run_state).await?,
            None => self.write(&mut candidates).await?,
        };
        if self.revisits() {
            let mut rows = Rows { first: first_row, rows: &mut rows };
            self.update(&rows, &candidates, &mut outcomes).await?;
            self.add_figures(&mut rows, &candidates, &mut outcomes).await?;
        }
        std::iter::zip(candidates, outcomes)
            .for_each(|(candidate, outcome)| rows[candidate.row - first_row].outcomes.push(outcome));
        Ok(rows)
    }

    /// Adds the links that bear on the undecided candidates' codes to `taken`, and returns them.
    async fn load_taken_codes(
        &self,
        conn: &mut Conn,
        candidates: &[Candidate],
        taken: &mut TakenCodes,
    ) -> Result<Vec<Link>> {
        let named = candidates.iter().filter(|candidate| candidate.is_named && candidate.outcome.is_none());
        let mut wanted = Vec::new();
        for (candidate, domain) in named.flat_map(|it| self.domains_of(it).map(move |domain| (it, domain))) {
            wanted.extend(spellings_of(&candidate.link).into_iter().map(|spelling| (domain, spelling)));
        }
        let links = conn.links_spelled_like(&wanted).await?;
        for link in &links {
            let is_own = link.owner == self.terms.file.owner || self.terms.owners.is_some();
            taken.hold(link, is_own || self.is_trusted, is_own);
        }
        Ok(links)
    }

    /// How many more links the quota allows.
    async fn room(&self, conn: &mut Conn) -> Result<i64> {
        if self.is_trusted {
            return Ok(i64::MAX);
        }
        Ok(self.quota() - conn.imported_on(self.owner.id, self.imports.config.today()).await?)
    }

    fn quota(&self) -> i64 {
        self.imports.config.import_rows_per_day.into()
    }

    /// What the links that exist, and the quota, have to say. Taking a place uses up `room`.
    fn obstacle(&self, candidate: &Candidate, taken: &TakenCodes, room: &mut i64) -> Option<CodeOutcome> {
        let code = &candidate.link.code;
        let domains = self.domains_of(candidate).filter(|_| candidate.is_named);
        let found =
            domains.map(|domain| taken.availability(domain, &candidate.link)).find(|it| *it != Availability::Free);
        let cause = match found.unwrap_or(Availability::Free) {
            Availability::Already => return Some(CodeOutcome::Already(self.short_url(&candidate.link, code))),
            _ if let Some(cause) = &candidate.barred => cause.clone(),
            Availability::Retired => retired(code),
            Availability::Taken => format!("The code “{code:.80}” belongs to another link."),
            Availability::Captures => format!(
                "The code “{code:.80}” would take the visitors of another link, whose code it ends differently."
            ),
            Availability::Free if *room > 0 => {
                *room -= 1;
                return None;
            }
            Availability::Free => {
                format!(
                    "You can import {} links a day. Import the rest tomorrow, or ask an admin.",
                    grouped(self.quota())
                )
            }
        };
        Some(CodeOutcome::Refused(cause))
    }

    /// Each candidate's outcome, the earlier taking precedence over the later.
    fn decide(&self, candidates: &[Candidate], taken: &mut TakenCodes, room: &mut i64) -> Vec<CodeOutcome> {
        let outcome = |candidate: &Candidate| {
            candidate.outcome.clone().or_else(|| self.obstacle(candidate, taken, room)).unwrap_or_else(|| {
                if candidate.is_named {
                    taken.hold(&candidate.link, true, false);
                }
                let code = Some(&candidate.link.code).filter(|code| !code.is_empty());
                CodeOutcome::Added(code.map(|code| self.short_url(&candidate.link, code)))
            })
        };
        candidates.iter().map(outcome).collect()
    }

    async fn simulate(
        &mut self,
        candidates: &[Candidate],
        (mut taken, added): (TakenCodes, i64),
    ) -> Result<Vec<CodeOutcome>> {
        taken.keep_within_bounds();
        let mut conn = self.imports.store.read().await?;
        self.load_taken_codes(&mut conn, candidates, &mut taken).await?;
        let before = self.room(&mut conn).await? - added;
        let mut room = before;
        let outcomes = self.decide(candidates, &mut taken, &mut room);
        self.dry_run_state = Some((taken, added + (before - room)));
        Ok(outcomes)
    }
}
