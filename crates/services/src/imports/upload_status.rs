//! An upload, as its owner sees it.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error,
    ids::{UploadId, WorkspaceId},
    links::Status,
};
use linkwren_formats::ReadOptions;
use linkwren_store::StoredUpload;
use serde::{Deserialize, Serialize};

use super::{
    outcome::{ImportSummary, RowOutcome},
    terms::Choices,
};

const ROWS_SHOWN: usize = 10;
const REFUSALS_SHOWN: usize = 50;
/// A node reports on its work every second.
const INTERRUPTED_AFTER: SignedDuration = SignedDuration::from_secs(30);

linkwren_domain::named_enum! {
    pub enum Stage {
        Receiving = "receiving",
        Previewing = "previewing",
        Previewed = "previewed",
        Importing = "importing",
        Imported = "imported",
        /// The report says why. Another preview starts it over.
        Stopped = "stopped",
    }
}

impl Stage {
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Receiving | Self::Previewing | Self::Importing)
    }
}

pub struct Upload {
    pub id: UploadId,
    pub owner: WorkspaceId,
    pub name: String,
    pub at: Timestamp,
    pub stage: Stage,
    pub report: UploadReport,
}

impl From<StoredUpload> for Upload {
    fn from(stored: StoredUpload) -> Self {
        let mut report: UploadReport = serde_json::from_str(&stored.report).unwrap_or_default();
        let mut stage = stored.stage.parse().unwrap_or(Stage::Stopped);
        if stage.is_under_way() && stored.updated_at.duration_until(Timestamp::now()).abs() > INTERRUPTED_AFTER {
            (report.incomplete, stage) = (stage == Stage::Receiving, Stage::Stopped);
            report.error = Some(Error::unavailable("This was interrupted, probably by a restart of the server."));
        }
        if stage == Stage::Stopped && report.is_import {
            report.summary.links_added = report.summary.links_added.max(stored.links_added.unsigned_abs());
        }
        Self { id: stored.id, owner: stored.owner, name: stored.name, at: stored.created_at, stage, report }
    }
}

/// One row, for showing. Reports are stored as JSON, so their fields keep their spelling.
#[derive(Clone, Serialize, Deserialize)]
pub struct RowPreview {
    pub place: String,
    pub short_links: String,
    pub long_url: String,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub created_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    pub clicks: i64,
    pub status: Status,
    pub refusal: Option<String>,
    /// What an update does to its link, or why a new one comes in disabled.
    #[serde(default)]
    pub remarks: Vec<String>,
}

impl RowPreview {
    pub(super) fn redact(&mut self) {
        (self.long_url, self.title, self.tags, self.status) = (String::new(), None, Vec::new(), Status::Deleted);
        self.remarks.clear();
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct UploadReport {
    pub options: ReadOptions,
    pub choices: Choices,
    pub summary: ImportSummary,
    /// The first rows that get in, and the first that do not.
    pub accepted: Vec<RowPreview>,
    pub refused: Vec<RowPreview>,
    /// The first whose links were here already. They hold none of the values, which were not applied.
    pub already: Vec<RowPreview>,
    pub updated: Vec<RowPreview>,
    pub error: Option<Error>,
    /// Whether links have been written, or it was only a preview.
    pub is_import: bool,
    /// The file never arrived whole.
    pub incomplete: bool,
}

impl UploadReport {
    pub(super) fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub(super) fn note(&mut self, outcome: RowOutcome) {
        let (refusal, short_links) = (outcome.refusal(), outcome.short_links());
        let (is_already, mut remarks) = (outcome.is_here_already(), outcome.changes());
        let (list, most) = match refusal {
            Some(_) => (&mut self.refused, REFUSALS_SHOWN),
            None if !remarks.is_empty() => (&mut self.updated, REFUSALS_SHOWN),
            None => (if is_already { &mut self.already } else { &mut self.accepted }, ROWS_SHOWN),
        };
        if list.len() < most {
            let link = outcome.link.filter(|_| !is_already && remarks.is_empty()).unwrap_or_default();
            remarks.extend(link.loss().filter(|_| refusal.is_none()).map(|loss| format!("Disabled, as {loss}.")));
            let state = link.state();
            list.push(RowPreview {
                place: outcome.place.to_string(),
                short_links,
                long_url: format!("{:.300}", link.input.long_url.unwrap_or_default()),
                title: link.input.title.filter(|title| !title.is_empty()),
                tags: link.input.tags.unwrap_or_default(),
                created_at: link.created_at,
                expires_at: state.expires_at,
                clicks: link.clicks,
                status: state.status(Timestamp::now()),
                refusal,
                remarks,
            });
        }
    }
}
