//! The rules of an import, applied to one batch of rows in one transaction.

mod judge;
mod progress;
mod update;
mod write;

use std::{collections::HashSet, sync::Arc};

use linkwren_domain::{
    Result,
    accounts::{Account, Actor},
    domains::DomainTable,
    ids::{DomainId, UploadId},
    links::{Link, code::split_key},
    text::grouped,
};
use linkwren_formats::Row;
use linkwren_store::Conn;
use parking_lot::Mutex;

use self::{progress::Progress, update::Rows};
use super::{
    Imports,
    candidate::{Candidate, candidates_of},
    outcome::{CodeOutcome, RowOutcome},
    placement::{unknown_domain, would_fall_back},
    taken_codes::{Availability, TakenCodes, spellings_of},
    terms::Terms,
};
use crate::access::{Action, Resource, authorize, can, current_actor};

/// What one transaction, which other writers wait for, may cost: 2,000 plain links.
const BATCH_COST: usize = 8000;
const BETWEEN_TURNS: usize = 64;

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
    pub upload: Option<UploadId>,
    /// The operator or an admin, for whom there is no quota and no rule for aliases.
    is_trusted: bool,
    /// One batch can be prepared while another is written.
    pub progress: Mutex<Progress>,
}

fn undecided(candidates: &mut [Candidate]) -> impl Iterator<Item = &mut Candidate> {
    candidates.iter_mut().filter(|candidate| candidate.outcome.is_none())
}

/// Now and then, so that the batch before can send its next statement.
async fn take_turns(step: usize) {
    if step.is_multiple_of(BETWEEN_TURNS) {
        tokio::task::yield_now().await;
    }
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
            upload: None,
            is_trusted: can(actor, Action::ImportWithoutLimits, Resource::Site),
            progress: Mutex::new(Progress { record: terms.earlier, ..Progress::default() }),
            terms,
        }
    }

    pub fn notes(&self) -> Vec<String> {
        self.progress.lock().oddities.notes(self.imports.config.urls.main_host())
    }

    /// Otherwise a batch must know what the one before it has done.
    pub fn can_work_ahead(&self) -> bool {
        !self.terms.dry_run && !self.revisits()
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
        let keys = conn.imported_rows(&self.terms.file, first.row..=last.row).await?;
        let made = unnamed.iter().filter_map(|it| Some(split_key(keys.get(&it.row)?)));
        let deleted: HashSet<(DomainId, &str)> = conn.deleted_among(&Vec::from_iter(made)).await?.into_iter().collect();
        let domains = self.imports.links.domains.last_known();
        for candidate in unnamed {
            let Some(made @ (domain, code)) = keys.get(&candidate.row).map(|key| split_key(key)) else { continue };
            let host = domains.get(domain).filter(|it| !it.is_main()).map(|it| it.host.as_str());
            candidate.outcome = Some(match deleted.contains(&made) {
                true => CodeOutcome::Refused(retired(code)),
                false => CodeOutcome::Already(self.imports.config.urls.short_url(host, code)),
            });
        }
        Ok(())
    }

    /// With those that a dry run would have added.
    pub async fn domains(&self) -> Result<Arc<DomainTable>> {
        let domains = self.imports.links.domains.current().await?;
        Ok(if self.terms.new_hosts.is_empty() { domains } else { domains.with(self.terms.new_hosts.clone()).into() })
    }

    /// Screens the file's next rows, and divides them among transactions.
    pub async fn prepare(&self, rows: Vec<Row>) -> Result<Vec<Batch>> {
        let (mut results, mut candidates) = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        let mut next_row = self.progress.lock().rows_read;
        self.progress.lock().rows_read += rows.len();
        let domains = self.domains().await?;
        let (hosts, actors) = ((&self.imports.config.urls, &*domains, &self.terms), (&self.actor, &self.owner));
        for (row, Row { place, cells, link, flaw }) in (next_row..).zip(rows) {
            take_turns(row).await;
            let mut outcomes = Vec::new();
            let falls_back = match link
                .as_ref()
                .map_err(String::clone)
                .and_then(|link| candidates_of(row, link, hosts, actors, self.is_trusted))
            {
                Ok(asked) => {
                    self.progress.lock().oddities.unknown_domains +=
                        u64::from(link.iter().any(|it| unknown_domain(&domains, it).is_some()));
                    let falls_back = asked.iter().any(|it| it.is_named && it.falls_back);
                    candidates.extend(asked);
                    falls_back
                }
                Err(cause) => {
                    outcomes.push(CodeOutcome::Refused(cause));
                    link.as_ref().is_ok_and(|it| would_fall_back(&domains, self.terms.default_domain, it))
                }
            };
            results.push(RowOutcome { place, cells, link: link.ok(), outcomes, flaw, falls_back });
        }
        self.precheck(&mut candidates).await?;
        self.screen(&mut candidates).await?;
        if self.gives_codes_ahead() {
            self.give_codes(&mut candidates).await?;
        }

        let (mut batches, mut candidates, mut cost) = (Vec::new(), candidates.into_iter().peekable(), 0);
        let mut batch = Batch { first_row: next_row, ..Batch::default() };
        for result in results {
            if cost >= BATCH_COST {
                batches.push(std::mem::replace(&mut batch, Batch { first_row: next_row, ..Batch::default() }));
                cost = 0;
            }
            while let Some(candidate) = candidates.next_if(|candidate| candidate.row == next_row) {
                cost += candidate.cost();
                batch.candidates.push(candidate);
            }
            batch.rows.push(result);
            next_row += 1;
        }
        batches.push(batch);
        Ok(batches)
    }

    pub async fn take(&self, Batch { first_row, mut rows, mut candidates }: Batch) -> Result<Vec<RowOutcome>> {
        let mut outcomes =
            if self.terms.dry_run { self.simulate(&candidates).await? } else { self.write(&mut candidates).await? };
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
        Ok(self.quota() - conn.imported_on(self.owner.share(), self.imports.config.today()).await?)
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

    async fn simulate(&self, candidates: &[Candidate]) -> Result<Vec<CodeOutcome>> {
        let (mut taken, added) = std::mem::take(&mut self.progress.lock().would_add);
        taken.keep_within_bounds();
        let mut conn = self.imports.store.read().await?;
        self.load_taken_codes(&mut conn, candidates, &mut taken).await?;
        let before = self.room(&mut conn).await? - added;
        let mut room = before;
        let outcomes = self.decide(candidates, &mut taken, &mut room);
        self.progress.lock().would_add = (taken, added + (before - room));
        Ok(outcomes)
    }
}
