//! What became of the rows of an import.

use linkwren_domain::ids::{DomainId, ImportId};
use linkwren_formats::{ImportedLink, Place};
use serde::{Deserialize, Serialize};

/// What became of one code of a row, or in a dry run, would.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CodeOutcome {
    /// With its short link, which a dry run does not know of a generated code.
    Added(Option<String>),
    Already(String),
    /// With each change, in words.
    Updated(String, Vec<String>),
    Refused(String),
}

pub struct RowOutcome {
    pub place: Place,
    pub cells: Vec<String>,
    /// As it was read, if it could be.
    pub link: Option<ImportedLink>,
    pub outcomes: Vec<CodeOutcome>,
    /// See [`linkwren_formats::Row::flaw`].
    pub flaw: Option<String>,
    /// It has a code on a domain that falls back to the main one.
    pub(super) falls_back: bool,
}

impl RowOutcome {
    pub fn short_links(&self) -> String {
        let links = self.outcomes.iter().filter_map(|outcome| match outcome {
            CodeOutcome::Added(url) => url.as_deref(),
            CodeOutcome::Already(url) | CodeOutcome::Updated(url, _) => Some(url),
            CodeOutcome::Refused(_) => None,
        });
        links.collect::<Vec<&str>>().join(" ")
    }

    pub fn refusal(&self) -> Option<String> {
        let causes = self
            .outcomes
            .iter()
            .filter_map(|outcome| if let CodeOutcome::Refused(cause) = outcome { Some(&**cause) } else { None });
        let mut causes: Vec<&str> = causes.collect();
        causes.dedup();
        (!causes.is_empty()).then(|| causes.join(" "))
    }

    pub fn is_here_already(&self) -> bool {
        self.outcomes.iter().all(|outcome| matches!(outcome, CodeOutcome::Already(_)))
    }

    /// Empty unless a link of the row is updated.
    pub fn changes(&self) -> Vec<String> {
        let updated = self
            .outcomes
            .iter()
            .find_map(|it| if let CodeOutcome::Updated(_, changes) = it { Some(changes) } else { None });
        updated.cloned().unwrap_or_default()
    }

    /// Why its link comes in disabled, if it does so and was not so before.
    pub fn loss(&self) -> Option<&str> {
        self.link.as_ref().filter(|_| self.adds())?.loss()
    }

    pub fn adds(&self) -> bool {
        self.outcomes.iter().any(|outcome| matches!(outcome, CodeOutcome::Added(_)))
    }

    /// For a result sheet.
    pub fn result(&self, dry_run: bool) -> String {
        let said = |done: &str| if dry_run { format!("Would be {}", done.to_lowercase()) } else { done.to_owned() };
        match (self.refusal(), self.changes().join("; ")) {
            (Some(cause), _) => {
                format!("Refused: {cause}{}", self.flaw.as_ref().map_or(String::new(), |flaw| format!(" {flaw}")))
            }
            _ if self.is_here_already() => "Here already".to_owned(),
            (None, changes) if !changes.is_empty() => format!("{}: {changes}", said("Updated")),
            (None, _) => match self.loss() {
                Some(loss) => format!("{} as disabled: {loss}", said("Added")),
                None => said("Added"),
            },
        }
    }
}

/// An upload's is stored as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ImportSummary {
    /// Such as "a Bitly export".
    pub kind: String,
    /// What was assumed or left out.
    pub notes: Vec<String>,
    /// Says so, if the file is only a part of its source's links.
    pub shortfall: Option<String>,
    pub rows: u64,
    /// For the rows that name none.
    pub default_domain: Option<DomainId>,
    pub rows_done: u64,
    pub rows_refused: u64,
    /// All of whose links were here already.
    pub rows_already: u64,
    pub links_added: u64,
    pub links_already: u64,
    pub links_updated: u64,
    pub rows_updated: u64,
    /// The domains and owners that an admin could have it add, in words.
    pub missing: Option<String>,
    /// It adds some.
    pub has_additions: bool,
    /// Refused rows that an update would take.
    pub could_update: u64,
    pub has_rows_without_codes: bool,
    /// An admin could have it keep them.
    pub names_other_owners: bool,
    /// The file has been imported, and rows of it have no code.
    pub repeats_rows: bool,
    /// By which it can be undone.
    pub record: Option<ImportId>,
}

impl ImportSummary {
    pub(super) fn count(&mut self, row: &RowOutcome) {
        self.rows_done += 1;
        let has_no_code = row.link.as_ref().is_some_and(|it| it.codes.is_empty());
        self.has_rows_without_codes |= has_no_code;
        self.repeats_rows |= has_no_code && row.is_here_already();
        match row.refusal() {
            Some(_) => self.rows_refused += 1,
            None if row.is_here_already() => self.rows_already += 1,
            None => self.rows_updated += u64::from(!row.changes().is_empty()),
        }
        for outcome in &row.outcomes {
            match outcome {
                CodeOutcome::Added(_) => self.links_added += 1,
                CodeOutcome::Already(_) => self.links_already += 1,
                CodeOutcome::Updated(..) => self.links_updated += 1,
                CodeOutcome::Refused(_) => {}
            }
        }
    }
}
