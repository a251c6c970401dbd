//! What became of the rows of an import.

use linkwren_formats::{ImportedLink, Place};
use serde::{Deserialize, Serialize};

/// What became of one code of a row, or in a dry run, would.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CodeOutcome {
    /// With its short link, which a dry run does not know of a generated code.
    Added(Option<String>),
    Already(String),
    Refused(String),
}

pub struct RowOutcome {
    pub place: Place,
    pub cells: Vec<String>,
    /// As it was read, if it could be.
    pub link: Option<ImportedLink>,
    pub outcomes: Vec<CodeOutcome>,
}

impl RowOutcome {
    pub fn short_links(&self) -> String {
        let links = self.outcomes.iter().filter_map(|outcome| match outcome {
            CodeOutcome::Added(url) => url.as_deref(),
            CodeOutcome::Already(url) => Some(url),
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

    /// For a result sheet.
    pub fn result(&self, dry_run: bool) -> String {
        match self.refusal() {
            Some(cause) => format!("Refused: {cause}"),
            None if self.outcomes.iter().any(|outcome| matches!(outcome, CodeOutcome::Added(_))) => {
                let why = match &self.link {
                    Some(link) if link.lost_rules => " as disabled: its rules are not in the file",
                    Some(link) if link.lost_password => " as disabled: its password is not in the file",
                    _ => "",
                };
                format!("{}{why}", if dry_run { "Would be added" } else { "Added" })
            }
            None => "Here already".to_owned(),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ImportSummary {
    /// Such as "a Bitly export".
    pub kind: String,
    /// What was assumed or left out.
    pub notes: Vec<String>,
    /// Says so, if the file is only a part of its source's links.
    #[serde(default)]
    pub shortfall: Option<String>,
    pub rows: u64,
    /// For the rows that name none.
    pub default_domain: Option<linkwren_domain::ids::DomainId>,
    pub rows_done: u64,
    pub rows_refused: u64,
    /// All of whose links were here already.
    #[serde(default)]
    pub rows_already: u64,
    pub links_added: u64,
    pub links_already: u64,
}
