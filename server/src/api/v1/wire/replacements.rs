use jiff::Timestamp;
use linkwren_domain::links::replacement;
use linkwren_services::links::ReplacementRow;
use serde::Serialize;
use utoipa::ToSchema;

use super::enums::{Outcome, Stage};

/// A find and replace in destinations. The five numbers count its links by their outcome.
#[derive(Serialize, ToSchema)]
pub struct Replacement {
    id: i64,
    find: String,
    replace: String,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    stage: Stage,
    /// Why its last stage ended early.
    stopped: Option<String>,
    planned: i64,
    skipped: i64,
    changed: i64,
    restored: i64,
    kept: i64,
}

impl From<replacement::Replacement> for Replacement {
    fn from(job: replacement::Replacement) -> Self {
        let count = |outcome: Outcome| job.count(outcome.into());
        Self {
            planned: count(Outcome::Planned),
            skipped: count(Outcome::Skipped),
            changed: count(Outcome::Changed),
            restored: count(Outcome::Restored),
            kept: count(Outcome::Kept),
            id: job.id.0,
            find: job.find,
            replace: job.replace,
            created_at: job.created_at,
            stage: job.stage.into(),
            stopped: job.stopped,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct ReplacedLink {
    code: String,
    domain: String,
    /// One for each of its destinations that has the text.
    changes: Vec<UrlChange>,
    outcome: Outcome,
    /// Why it was skipped or kept.
    reason: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct UrlChange {
    before: String,
    after: String,
}

impl From<ReplacementRow> for ReplacedLink {
    fn from(ReplacementRow { link, replaced }: ReplacementRow) -> Self {
        let changes =
            replaced.changes.into_iter().map(|change| UrlChange { before: change.before, after: change.after });
        Self {
            code: link.code.clone(),
            domain: link.hostname.clone(),
            changes: changes.collect(),
            outcome: replaced.outcome.into(),
            reason: replaced.reason,
        }
    }
}
