//! The rules of an import, applied to one batch of rows in one transaction.

use futures_util::{FutureExt, StreamExt, stream};
use jiff::Timestamp;
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    links::{Alias, Destination, Link, LinkFields, LinkInput, Status, Verdict, code},
    text::grouped,
};
use linkwren_formats::{ImportedCode, ImportedLink, Row};
use linkwren_store::{Conn, Lock, Tx};

use super::{
    Imports,
    outcome::{CodeOutcome, RowOutcome},
    taken_codes::{Availability, TakenCodes, spellings},
};
use crate::{
    access::{Action, Resource, can},
    disk_space::require_space,
    links::{CODE_ATTEMPTS, ScreeningMode, ScreeningResult},
    moderation::{AuditContext, edit_for},
};

/// Questions to an outside service at once.
const SCREENED_TOGETHER: usize = 32;

/// A link that a row asks for.
struct Candidate {
    row: usize,
    link: Link,
    /// False if its code is to be generated.
    is_named: bool,
    /// `None` for a link that can never open, which comes in only to keep its code.
    to_screen: Option<Destination>,
    screened: ScreeningResult,
    /// `None` for as long as nothing stands in its way.
    outcome: Option<CodeOutcome>,
}

pub(super) struct Importer<'a> {
    imports: &'a Imports,
    owner: Actor,
    /// The operator or an admin, for whom there is no quota and no rule for aliases.
    is_trusted: bool,
    /// In a dry run, the codes and the number of the links that earlier batches would have added.
    dry_run_state: Option<(TakenCodes, i64)>,
    newest_change: Option<i64>,
}

fn undecided(candidates: &mut [Candidate]) -> impl Iterator<Item = &mut Candidate> {
    candidates.iter_mut().filter(|candidate| candidate.outcome.is_none())
}

/// A row's own fault is its outcome. Any other ends the import.
fn refused(error: Error) -> Result<Option<CodeOutcome>> {
    if error.kind == ErrorKind::Invalid { Ok(Some(CodeOutcome::Refused(error.message))) } else { Err(error) }
}

impl<'a> Importer<'a> {
    pub fn new(imports: &'a Imports, actor: &Actor, owner: Actor, dry_run: bool) -> Self {
        let is_trusted = can(actor, Action::ImportWithoutLimits, Resource::Site);
        let dry_run_state = dry_run.then(Default::default);
        Self { imports, owner, is_trusted, dry_run_state, newest_change: None }
    }

    pub async fn enforce(&self) {
        self.imports.store.enforce(self.newest_change).await;
    }

    pub async fn take(&mut self, rows: Vec<Row>) -> Result<Vec<RowOutcome>> {
        let (mut results, mut candidates) = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        for (row, Row { place, cells, link }) in rows.into_iter().enumerate() {
            let mut outcomes = Vec::new();
            match link.as_ref().map_err(String::clone).and_then(|link| self.candidates(row, link)) {
                Ok(asked) => candidates.extend(asked),
                Err(cause) => outcomes.push(CodeOutcome::Refused(cause)),
            }
            results.push(RowOutcome { place, cells, link: link.ok(), outcomes });
        }
        self.precheck(&mut candidates).await?;
        self.screen(&mut candidates).await?;
        let outcomes = match self.dry_run_state.take() {
            Some(dry_run_state) => self.simulate(&candidates, dry_run_state).await?,
            None => self.write(&mut candidates).await?,
        };
        std::iter::zip(candidates, outcomes)
            .for_each(|(candidate, outcome)| results[candidate.row].outcomes.push(outcome));
        Ok(results)
    }

    /// A link that can never open comes in without a destination, only to keep its code.
    fn fields(&self, imported: &ImportedLink) -> Result<LinkFields, String> {
        let parse =
            |input: &LinkInput| LinkFields::parse(input, &self.imports.config.urls).map_err(|error| error.message);
        let code_only = || parse(&LinkInput { long_url: None, ..imported.input.clone() });
        let has_code = !imported.codes.is_empty();
        match imported.deleted {
            true if has_code => code_only(),
            true => Err("The link was deleted, and the row has no code to keep.".to_owned()),
            // Its code must stay retired, whatever it led to.
            false if has_code && imported.verdict == Some(Verdict::TakenDown) => {
                parse(&imported.input).or_else(|_| code_only())
            }
            false => parse(&imported.input),
        }
    }

    /// One for each of the row's codes, or one whose code is to be generated.
    fn candidates(&self, row: usize, imported: &ImportedLink) -> Result<Vec<Candidate>, String> {
        let (fields, now) = (self.fields(imported)?, Timestamp::now());
        let candidate = |(nth, given): (usize, Option<&ImportedCode>)| {
            let mut link = fields.new_link(self.owner.id, imported.created_at.map_or(now, |created| created.min(now)));
            link.state.verdict = imported.verdict;
            link.state.deleted = fields.destination().is_none();
            // A row's clicks are not counted twice.
            if nth == 0 {
                (link.clicks, link.imported_clicks) = (imported.clicks, imported.clicks);
            }
            if let Some(given) = given {
                (link.code, link.is_alias) = (given.code.clone(), given.ignores_case || !self.is_trusted);
            }
            Candidate {
                row,
                link,
                is_named: given.is_some(),
                to_screen: fields.destination().filter(|_| imported.verdict != Some(Verdict::TakenDown)).cloned(),
                screened: ScreeningResult::default(),
                outcome: given.and_then(|given| code::unservable(&given.code)).map(CodeOutcome::Refused),
            }
        };
        let codes = imported.codes.iter().map(Some).chain(imported.codes.is_empty().then_some(None));
        Ok(codes.enumerate().map(candidate).collect())
    }

    /// Adds the links that bear on the undecided candidates' codes to `taken`, and returns how many more the quota allows.
    async fn load_taken_codes(&self, conn: &mut Conn, candidates: &[Candidate], taken: &mut TakenCodes) -> Result<i64> {
        let named = candidates.iter().filter(|candidate| candidate.is_named && candidate.outcome.is_none());
        let wanted: Vec<&str> = named.flat_map(|candidate| spellings(&candidate.link.code)).collect();
        for link in conn.links_spelled_like(&wanted).await? {
            let is_own = link.owner == self.owner.id;
            taken.hold(&link, is_own || self.is_trusted, is_own);
        }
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
        let cause = match if candidate.is_named { taken.availability(&candidate.link) } else { Availability::Free } {
            Availability::Already => return Some(CodeOutcome::Already(self.imports.config.urls.short_url(code))),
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

    /// Settles what can be settled before screening, which may cost a question to an outside service.
    async fn precheck(&self, candidates: &mut [Candidate]) -> Result<()> {
        let mut taken = TakenCodes::default();
        let room = self.load_taken_codes(&mut self.imports.store.read().await?, candidates, &mut taken).await?;
        let room = room - self.dry_run_state.as_ref().map_or(0, |(_, added)| *added);
        let mut aliases = Vec::new();
        for candidate in undecided(candidates) {
            candidate.outcome = self.obstacle(candidate, &taken, &mut room.clone());
            // Whatever else is the matter, so that a creator cannot learn which generated codes are in use.
            if !self.is_trusted && candidate.is_named && !matches!(candidate.outcome, Some(CodeOutcome::Already(_))) {
                aliases.push(candidate);
            }
        }
        if !aliases.is_empty() {
            self.imports.links.require_aliases_open().await?;
        }
        for candidate in aliases {
            if let Err(error) = self.judge_alias(&candidate.link.code).await {
                candidate.outcome = refused(error)?;
            }
        }
        Ok(())
    }

    async fn judge_alias(&self, code: &str) -> Result<()> {
        let alias = Alias::parse(code, self.owner.role).map_err(|error| {
            Error::invalid(
                "alias",
                format!("Only an admin can import the code “{code:.80}” as it is. {}", error.message),
            )
        })?;
        self.imports.links.screen_alias(&self.owner, &alias).await
    }

    async fn screen(&self, candidates: &mut [Candidate]) -> Result<()> {
        let each = undecided(candidates).map(|candidate| self.screen_one(candidate).boxed()).collect::<Vec<_>>();
        stream::iter(each).buffer_unordered(SCREENED_TOGETHER).collect::<Vec<Result<()>>>().await.into_iter().collect()
    }

    async fn screen_one(&self, candidate: &mut Candidate) -> Result<()> {
        let Some(destination) = &candidate.to_screen else { return Ok(()) };
        let mode = match (&self.dry_run_state, self.is_trusted) {
            (Some(_), _) => ScreeningMode::DryRun,
            (None, true) => ScreeningMode::Trusted,
            (None, false) => ScreeningMode::Full,
        };
        let screened = self.imports.links.screen(&self.owner, destination, mode).await;
        let is_closed = matches!(candidate.link.state.status(Timestamp::now()), Status::Disabled | Status::Expired);
        match screened {
            Ok(screened) => candidate.screened = screened,
            // A link that was closed already keeps its code, and cannot be opened again.
            Err(error) if error.kind == ErrorKind::Invalid && candidate.is_named && is_closed => {
                candidate.link.state.verdict = Some(Verdict::TakenDown);
            }
            Err(error) => candidate.outcome = refused(error)?,
        }
        Ok(())
    }

    /// Each candidate's outcome, the earlier taking precedence over the later.
    fn decide(&self, candidates: &[Candidate], taken: &mut TakenCodes, room: &mut i64) -> Vec<CodeOutcome> {
        let outcome = |candidate: &Candidate| {
            candidate.outcome.clone().or_else(|| self.obstacle(candidate, taken, room)).unwrap_or_else(|| {
                if candidate.is_named {
                    taken.hold(&candidate.link, true, false);
                }
                let code = Some(&candidate.link.code).filter(|code| !code.is_empty());
                CodeOutcome::Added(code.map(|code| self.imports.config.urls.short_url(code)))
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
        let before =
            self.load_taken_codes(&mut self.imports.store.read().await?, candidates, &mut taken).await? - added;
        let mut room = before;
        let outcomes = self.decide(candidates, &mut taken, &mut room);
        self.dry_run_state = Some((taken, added + (before - room)));
        Ok(outcomes)
    }

    async fn write(&mut self, candidates: &mut [Candidate]) -> Result<Vec<CodeOutcome>> {
        if undecided(candidates).next().is_none() {
            return Ok(self.decide(candidates, &mut TakenCodes::default(), &mut 0));
        }
        require_space(&self.imports.store)?;
        // An earlier import may hold one of the generated codes.
        for _ in 0..CODE_ATTEMPTS {
            for Candidate { link, is_named, .. } in undecided(candidates) {
                (link.id, link.code) = self.imports.links.next_code(is_named.then_some(&link.code)).await?;
            }
            let (mut tx, mut taken) = (self.imports.store.begin_with(Lock::Codes).await?, TakenCodes::default());
            let mut room = self.load_taken_codes(&mut tx, candidates, &mut taken).await?;
            let outcomes = self.decide(candidates, &mut taken, &mut room);
            let added =
                std::iter::zip(&*candidates, &outcomes).filter(|(_, outcome)| matches!(outcome, CodeOutcome::Added(_)));
            let added: Vec<&Candidate> = added.map(|(candidate, _)| candidate).collect();
            if !insert(&mut tx, &added).await? {
                continue;
            }
            if !self.is_trusted {
                tx.set_imported_on(self.owner.id, self.imports.config.today(), self.quota() - room).await?;
            }
            let named: Vec<&Link> = added.iter().filter(|added| added.is_named).map(|added| &added.link).collect();
            let change = tx.announce_imports(&named).await?;
            tx.commit().await?;
            self.newest_change = change.or(self.newest_change);
            return Ok(outcomes);
        }
        Err(Error::conflict("The links could not be saved. Their owner may have been suspended."))
    }
}

/// Returns false if the store would not have them all.
async fn insert(tx: &mut Tx, candidates: &[&Candidate]) -> Result<bool> {
    let mut links = Vec::with_capacity(candidates.len());
    for Candidate { link, screened, .. } in candidates {
        let mut link = link.clone();
        screened.record(tx, &mut link).await?;
        if link.state.verdict.is_some() {
            let reason = "The link was stopped or flagged where it came from, or its destination is listed here.";
            AuditContext { by: "Import", reason }.add_to_history(tx, &link, edit_for(link.state.verdict)).await?;
        }
        links.push(link);
    }
    Ok(tx.insert_links(&links).await?.len() == links.len())
}
