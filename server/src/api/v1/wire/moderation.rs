use jiff::Timestamp;
use linkwren_domain::moderation;
use serde::Serialize;
use utoipa::ToSchema;

use super::enums::{Severity, Status};

#[derive(Serialize, ToSchema)]
pub struct Case {
    id: i64,
    /// `link:`, `account:` or `entry:`, and which.
    subject: String,
    /// The link's code. Null for a case about an account, or about a list entry that matched very many links.
    code: Option<String>,
    /// The hostname of the link's domain.
    domain: Option<String>,
    /// The code, the account's address, or the entry.
    title: String,
    /// The gravest reason for the case.
    summary: String,
    /// Where the link leads now.
    long_url: Option<String>,
    /// How the link answers, leaving expiry aside.
    status: Option<Status>,
    severity: Severity,
    /// Different addresses that have reported it since the last decision.
    reporters: i64,
    /// Clicks in the last hour.
    recent_clicks: i64,
    #[schema(value_type = String, format = DateTime)]
    opened_at: Timestamp,
    /// Send it with a decision, so that the decision settles nothing that has come since.
    revision: String,
}

impl From<moderation::Case> for Case {
    fn from(case: moderation::Case) -> Self {
        Self {
            id: case.id.0,
            subject: case.subject,
            code: case.code,
            domain: case.host,
            title: case.title,
            summary: case.summary,
            long_url: case.long_url,
            status: case.status.map(Status::from),
            severity: case.severity.into(),
            reporters: case.reporters,
            recent_clicks: case.recent_clicks,
            opened_at: case.opened_at,
            revision: case.revision.to_string(),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Decision {
    id: i64,
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
    /// Who made it.
    by: String,
    /// What was done, and to what, for people to read.
    summary: String,
    reason: String,
    /// Who undid it. Null while it stands.
    undone_by: Option<String>,
}

impl From<moderation::DecisionRecord> for Decision {
    fn from(moderation::DecisionRecord { id, at, by, summary, reason, undone_by }: moderation::DecisionRecord) -> Self {
        Self { id: id.0, at, by, summary, reason, undone_by }
    }
}
