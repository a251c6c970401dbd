//! What an import does to links that are here: the changes that it is asked to make, and their figures.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use linkwren_clicks::{ClickError, OldFigures, import_figures};
use linkwren_domain::{
    Error, Result,
    ids::DomainId,
    links::{Edit, EditKind, Link, LinkInput, Status, Verdict, alias::fold},
    text::{count, grouped},
};
use linkwren_formats::{ImportedLink, bundle::Day};
use linkwren_store::DailyRollup;

use super::{Importer, undecided};
use crate::{
    imports::{
        candidate::{Candidate, parse_fields},
        outcome::{CodeOutcome, RowOutcome},
        taken_codes::{Availability, TakenCodes},
    },
    links::ImportedEdit,
};

const ZONES_APART: SignedDuration = SignedDuration::from_hours(26);

pub(super) struct Rows<'a> {
    pub first: usize,
    pub rows: &'a mut [RowOutcome],
}

impl Rows<'_> {
    fn of(&self, candidate: &Candidate) -> Option<&ImportedLink> {
        self.rows.get(candidate.row - self.first)?.link.as_ref()
    }

    fn take_days(&mut self, candidate: &Candidate) -> Vec<Day> {
        let link = self.rows.get_mut(candidate.row - self.first).and_then(|row| row.link.as_mut());
        link.map(|link| std::mem::take(&mut link.days)).unwrap_or_default()
    }
}

/// Why a row disables its link, apart from saying so.
fn closure<'a>(row: &'a ImportedLink, is_banned: bool, link: &Link) -> Option<&'a str> {
    let state = &link.state;
    match &row.lost_rules {
        _ if row.deleted => Some("it is deleted there"),
        _ if is_banned => (state.status(Timestamp::now()) != Status::TakenDown).then_some("it is banned there"),
        Some(cause) if state.routing().rules.is_empty() => Some(cause),
        _ => {
            (row.lost_password && state.routing().password_hash.is_none()).then_some("its password is not in the file")
        }
    }
}

/// An update never deletes, unlocks or moderates.
fn input_for(row: &ImportedLink, is_banned: bool, link: &Link) -> Result<LinkInput, String> {
    let is_gone = row.deleted || is_banned;
    if let Some(cause) = row.lost_rules.as_ref().filter(|_| !is_gone && !link.state.routing().rules.is_empty()) {
        return Err(format!("The link is left as it is, as {cause}."));
    }
    let input = if is_gone { LinkInput::default() } else { row.input.clone() };
    let disabled = closure(row, is_banned, link).map(|_| true).or(input.disabled);
    Ok(LinkInput { disabled, locked: input.locked.filter(|locked| *locked), ..input })
}

fn in_words(Edit { what, before, after }: &Edit, closure: Option<&str>) -> String {
    if let (EditKind::Disabled, Some(cause)) = (what, closure) {
        return format!("disabled, as {cause}");
    }
    let what = what.as_str().replace('_', " ");
    let [from, to] =
        [before, after].map(|text| format!("{:.500}", text.as_deref().unwrap_or("none").replace('\n', ", ")));
    if before.is_none() && after.is_none() { what } else { format!("{what}: {from} → {to}") }
}

impl CodeOutcome {
    fn add_changes(&mut self, new: impl Iterator<Item = String>) {
        for change in new {
            match self {
                Self::Already(url) => *self = Self::Updated(std::mem::take(url), vec![change]),
                Self::Updated(_, changes) => changes.push(change),
                Self::Added(_) | Self::Refused(_) => {}
            }
        }
    }
}

impl Importer<'_> {
    /// Whether a link that is here already may have something to gain from its row.
    pub(super) fn revisits(&self) -> bool {
        self.terms.choices.update || self.terms.source.is_some()
    }

    /// `links` are those that bear on the candidates' codes.
    pub(super) fn find_existing(&self, candidates: &mut [Candidate], links: &[Link], taken: &TakenCodes) {
        let key = |link: &Link, is_alias: bool| {
            (link.domain, is_alias, if is_alias { fold(&link.code) } else { link.code.clone() })
        };
        let held: HashMap<(DomainId, bool, String), &Link> =
            links.iter().map(|it| (key(it, it.is_alias), it)).collect();
        let (mut progress, update) = (self.progress.lock(), self.terms.choices.update);
        for candidate in undecided(candidates).filter(|candidate| candidate.is_named) {
            let wanted = &candidate.link;
            let Some(link) = held.get(&key(wanted, false)).or_else(|| held.get(&key(wanted, true))) else { continue };
            let is_already = taken.availability(wanted.domain, wanted) == Availability::Already;
            let is_elsewhere = is_already && link.owner != wanted.owner;
            progress.oddities.elsewhere += u64::from(is_elsewhere && !update);
            if is_elsewhere && update {
                let cause = "The link belongs to another workspace, so it was not updated. Update it there.";
                candidate.outcome = Some(CodeOutcome::Refused(cause.to_owned()));
            }
            // Another shortener's link of that code, made at another time, is another link.
            let is_rival = self.terms.is_foreign
                && candidate.is_dated
                && link.created_at.duration_until(wanted.created_at).abs() > ZONES_APART;
            if link.owner != wanted.owner || link.state.deleted || (is_rival && !is_already) {
                continue;
            }
            progress.could_update += u64::from(!update && !is_already);
            progress.oddities.disabled_here +=
                u64::from(!update && is_already && link.state.disabled && !wanted.state.disabled);
            if self.revisits() && (update || is_already) && progress.settled.insert(link.id) {
                candidate.outcome = Some(CodeOutcome::Already(self.short_url(link, &link.code)));
                candidate.existing = Some(Box::new((*link).clone()));
            }
        }
    }

    pub(super) async fn update(
        &self,
        rows: &Rows<'_>,
        candidates: &[Candidate],
        outcomes: &mut [CodeOutcome],
    ) -> Result<()> {
        let (mut places, mut edits, mut closed) = (Vec::new(), Vec::new(), Vec::new());
        for (at, candidate) in candidates.iter().enumerate().filter(|_| self.terms.choices.update) {
            let (Some(link), Some(row)) = (&candidate.existing, rows.of(candidate)) else { continue };
            let is_banned = candidate.link.state.verdict == Some(Verdict::TakenDown) || candidate.link.state.suspended;
            let (closure, input) = (closure(row, is_banned, link), input_for(row, is_banned, link));
            if let (true, Ok(input)) = (link.state.disabled, &input) {
                closed.extend((input.disabled == Some(true)).then_some(link.id));
                self.progress.lock().oddities.disabled_here += u64::from(input.disabled.is_none());
            }
            match input.and_then(|input| parse_fields(row, &input, &self.imports.config.urls)) {
                Ok(fields) => {
                    places.push((at, closure));
                    edits.push(ImportedEdit { link: Link::clone(link), fields, clicks_used: row.clicks_used });
                }
                Err(cause) => outcomes[at] = CodeOutcome::Refused(cause),
            }
        }
        if !closed.is_empty() && !self.terms.dry_run {
            let mut tx = self.imports.store.begin_change(false).await?;
            tx.keep_from_redo(&closed).await?;
            tx.commit().await?;
        }
        let updated = self.imports.links.update_imported(&self.actor, &edits, self.screening_mode()).await?;
        for ((at, closure), changes) in std::iter::zip(places, updated) {
            match changes {
                Ok(changes) => outcomes[at].add_changes(changes.iter().map(|edit| in_words(edit, closure))),
                Err(refusal) => outcomes[at] = CodeOutcome::Refused(refusal.message),
            }
        }
        Ok(())
    }

    /// A link takes figures from the source of its earlier ones, and in an update from another shortener. Any other
    /// file may hold clicks that were counted here.
    pub(super) async fn add_figures(
        &self,
        rows: &mut Rows<'_>,
        candidates: &[Candidate],
        outcomes: &mut [CodeOutcome],
    ) -> Result<()> {
        let (terms, store) = (&self.terms, &self.imports.store);
        let link_at = |(at, candidate): (usize, &Candidate)| match (&outcomes[at], &candidate.existing) {
            (CodeOutcome::Refused(_), _) => None,
            (CodeOutcome::Added(_), _) => {
                (!terms.dry_run && !rows.of(candidate)?.days.is_empty()).then_some((at, candidate.link.id))
            }
            (_, existing) => Some((at, existing.as_ref()?.id)),
        };
        let links = Vec::from_iter(candidates.iter().enumerate().filter(|(_, it)| it.is_first).filter_map(link_at));
        let mut known = store.read().await?.imported_figures(&Vec::from_iter(links.iter().map(|(_, id)| *id))).await?;
        let mut due = Vec::new();
        for (at, link) in links {
            let (Some(known), Some(row)) = (known.remove(&link), rows.of(&candidates[at])) else { continue };
            let is_same_source = known.source.is_some() && known.source == terms.source;
            if !(is_same_source || (terms.choices.update && terms.is_foreign)) {
                self.progress.lock().oddities.days_passed_over += u64::from(!row.days.is_empty());
                continue;
            }
            let total = [row.clicks, row.bots];
            let rollup =
                |Day { day, clicks, bots, visitors, detail }| (day, DailyRollup { clicks, bots, visitors, detail });
            let days = rows.take_days(&candidates[at]).into_iter().map(rollup).collect();
            let mut figures = OldFigures { link, known, source: terms.source.clone(), total, days };
            figures.keep_new_days();
            let gained = ["clicks", "bots"].into_iter().zip(figures.counted()).zip(figures.gain());
            let gained = gained.filter(|(_, gain)| *gain != 0);
            let gained =
                gained.map(|((what, had), gain)| format!("old {what}: {} → {}", grouped(had), grouped(had + gain)));
            let days = figures.days.len() as u64;
            outcomes[at].add_changes(gained.chain((days > 0).then(|| format!("figures of {}", count(days, "day")))));
            due.push(figures);
        }
        if terms.dry_run {
            return Ok(());
        }
        import_figures(store, due).await.map_err(|error| match error {
            ClickError::Store(error) => error.into(),
            other => Error::conflict(format!("The figures could not be added: {other}.")),
        })
    }
}
