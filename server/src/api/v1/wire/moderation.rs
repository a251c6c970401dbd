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
}

impl From<moderation::Case> for Case {
    fn from(case: moderation::Case) -> Self {
        Self {
            id: case.id.0,
            subject: case.subject,
            code: case.code,
            title: case.title,
            summary: case.summary,
            long_url: case.long_url,
            status: case.status.map(Status::from),
            severity: case.severity.into(),
            reporters: case.reporters,
            recent_clicks: case.recent_clicks,
            opened_at: case.opened_at,
        }
    }
}
