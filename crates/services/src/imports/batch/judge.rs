//! What is decided about a row before its transaction begins: its alias, and its destinations.

use futures_util::{FutureExt, StreamExt, stream};
use jiff::Timestamp;
use linkwren_domain::{
    Error, ErrorKind, Result,
    links::{Alias, Status, Verdict},
};

use super::{BETWEEN_TURNS, Importer, undecided};
use crate::{
    imports::{candidate::Candidate, outcome::CodeOutcome, taken_codes::TakenCodes},
    links::ScreeningMode,
};

/// Questions to an outside service at once.
const SCREENED_TOGETHER: usize = 32;

/// A row's own fault is its outcome. Any other ends the import.
fn refused(error: Error) -> Result<Option<CodeOutcome>> {
    if error.kind == ErrorKind::Invalid { Ok(Some(CodeOutcome::Refused(error.message))) } else { Err(error) }
}

impl Importer<'_> {
    /// Settles what can be settled before screening, which may cost a question to an outside service.
    pub(super) async fn precheck(&self, candidates: &mut [Candidate]) -> Result<()> {
        let (mut conn, mut taken) = (self.imports.store.read().await?, TakenCodes::default());
        self.require_allowed(&mut conn).await?;
        self.skip_imported(&mut conn, candidates).await?;
        let links = self.load_taken_codes(&mut conn, candidates, &mut taken).await?;
        let room = self.room(&mut conn).await?;
        drop(conn);
        self.find_existing(candidates, &links, &taken);
        let room = room - self.progress.lock().would_add.1;
        let mut aliases = Vec::new();
        for candidate in undecided(candidates) {
            candidate.outcome = self.obstacle(candidate, &taken, &mut room.clone());
            // Whatever else is the matter, so that a creator cannot learn which generated codes are in use.
            if !self.is_trusted
                && candidate.is_named
                && candidate.barred.is_none()
                && !matches!(candidate.outcome, Some(CodeOutcome::Already(_)))
            {
                aliases.push(candidate);
            }
        }
        if !aliases.is_empty() {
            self.imports.links.require_aliases_open().await?;
        }
        for candidate in aliases {
            if let Err(error) = self.judge_alias(&candidate.link.code, candidate.has_free_aliases).await {
                candidate.outcome = refused(error)?;
            }
        }
        Ok(())
    }

    async fn judge_alias(&self, code: &str, is_free: bool) -> Result<()> {
        let alias = if is_free { Alias::parse_free(code) } else { Alias::parse(code, self.owner.role) };
        let alias = alias.map_err(|error| {
            Error::invalid(
                "alias",
                format!("Only an admin can import the code “{code:.80}” as it is. {}", error.message),
            )
        })?;
        self.imports.links.screen_alias(&self.owner, &alias, is_free).await
    }

    pub(super) async fn screen(&self, candidates: &mut [Candidate]) -> Result<()> {
        for candidates in candidates.chunks_mut(BETWEEN_TURNS) {
            let each = undecided(candidates).map(|candidate| self.screen_one(candidate).boxed()).collect::<Vec<_>>();
            let outcomes: Vec<Result<()>> = stream::iter(each).buffer_unordered(SCREENED_TOGETHER).collect().await;
            outcomes.into_iter().collect::<Result<()>>()?;
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    pub(super) fn screening_mode(&self) -> ScreeningMode {
        match (self.terms.dry_run, self.is_trusted) {
            (true, _) => ScreeningMode::DryRun,
            (false, true) => ScreeningMode::Trusted,
            (false, false) => ScreeningMode::Full,
        }
    }

    async fn screen_one(&self, candidate: &mut Candidate) -> Result<()> {
        if !candidate.is_to_screen {
            return Ok(());
        }
        let mode = self.screening_mode();
        let screened =
            self.imports.links.screen(&self.owner, &candidate.link, &candidate.link.destinations(), mode).await;
        let is_closed = matches!(
            candidate.link.state.status(Timestamp::now()),
            Status::Disabled | Status::Expired | Status::UsedUp
        );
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
}
