//! What an import keeps from batch to batch.

use std::collections::HashSet;

use linkwren_domain::{
    ids::{ImportId, LinkId},
    text::count,
};

use crate::imports::{
    outcome::{CodeOutcome, RowOutcome},
    taken_codes::TakenCodes,
};

#[derive(Default)]
pub(in crate::imports) struct Progress {
    /// That of an earlier run of this file, or of this one once it has added a link.
    pub record: Option<ImportId>,
    pub rows_read: usize,
    pub links_added: usize,
    /// The links that a row has added or met, if the import revisits any. No later row changes them.
    pub settled: HashSet<LinkId>,
    /// In a dry run, the codes and the number of the links that earlier batches would have added.
    pub would_add: (TakenCodes, i64),
    pub newest_change: Option<i64>,
    /// Rows that were refused, and that an update would take.
    pub could_update: u64,
    pub oddities: Oddities,
}

/// Numbers of rows, each of which gets a note at the end.
#[derive(Default)]
pub(in crate::imports) struct Oddities {
    truncated: u64,
    lost_passwords: u64,
    lost_rules: u64,
    may_fall_back: u64,
    pub elsewhere: u64,
    pub disabled_here: u64,
    pub days_passed_over: u64,
    pub unknown_domains: u64,
}

impl Oddities {
    pub fn count(&mut self, row: &RowOutcome) {
        let is_refused = || row.outcomes.iter().any(|outcome| matches!(outcome, CodeOutcome::Refused(_)));
        self.may_fall_back += u64::from(row.falls_back && is_refused());
        if let Some(link) = row.link.as_ref().filter(|_| row.adds()) {
            self.truncated += u64::from(link.truncated);
            self.lost_passwords += u64::from(link.lost_password);
            self.lost_rules += u64::from(link.lost_rules.is_some());
        }
    }

    pub fn notes(&self, main_host: &str) -> Vec<String> {
        let lost = |it: &str| {
            format!("cannot be brought along. Such a link comes in disabled: give it {it} before you enable it")
        };
        let notes = [
            (self.truncated, "The title or the tags of", "had to be cut to fit".to_owned()),
            (self.lost_passwords, "The password of", lost("a password")),
            (self.lost_rules, "The rules of", lost("its rules")),
            (
                self.elsewhere,
                "For",
                "the link that is here already belongs to another workspace, and stays there".to_owned(),
            ),
            (
                self.disabled_here,
                "For",
                "the link that is here already is disabled, and stays so. If its import was undone, redo that"
                    .to_owned(),
            ),
            (
                self.days_passed_over,
                "The daily figures of",
                "were passed over, as their links did not come from this source, and may have them already".to_owned(),
            ),
            (
                self.may_fall_back,
                "For",
                format!(
                    "refused, the domain falls back to {main_host}. If the code is left without a link there, \
                     its visitors get any link of that code on {main_host}"
                ),
            ),
            (self.unknown_domains, "The domain of", format!("is not one here, so {main_host} is used instead")),
        ];
        let notes = notes.into_iter().filter(|(rows, ..)| *rows > 0);
        notes.map(|(rows, before, after)| format!("{before} {} {after}.", count(rows, "row"))).collect()
    }
}
