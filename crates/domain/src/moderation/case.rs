use std::{fmt, str::FromStr};

use jiff::Timestamp;

use crate::{
    error::Error,
    ids::{AccountId, CaseId, LinkId, ReportId},
    links::Status,
};

/// What a case is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Link(LinkId),
    Account(AccountId),
    /// One rule, or an entry of a feed that matched very many links. This is the name of their finding.
    Entry(String),
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Link(id) => write!(f, "link:{id}"),
            Self::Account(id) => write!(f, "account:{id}"),
            Self::Entry(name) => write!(f, "entry:{name}"),
        }
    }
}

impl FromStr for Subject {
    type Err = Error;

    fn from_str(text: &str) -> crate::Result<Self> {
        let subject = match text.split_once(':') {
            Some(("link", id)) => id.parse().ok().map(Self::Link),
            Some(("account", id)) => id.parse().ok().map(Self::Account),
            Some(("entry", name)) if !name.contains('\0') => Some(Self::Entry(name.to_owned())),
            _ => None,
        };
        subject.ok_or_else(|| Error::not_found("There is no such case."))
    }
}

crate::named_enum! {
    pub enum Severity {
        Low = "low",
        Medium = "medium",
        High = "high",
    }
}

crate::named_enum! {
    /// How much harm can be done while a case waits.
    pub enum Exposure {
        /// Nobody gets through.
        Stopped = "stopped",
        /// Visitors are warned, or the harm is to owners: an appeal, or many links held at once.
        Limited = "limited",
        Live = "live",
    }
}

/// A case as someone saw it: how often it had changed, and its newest report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision {
    pub changes: i64,
    pub last_report: ReportId,
}

impl Revision {
    /// Of a subject that has never had a case.
    pub const NONE: Self = Self { changes: 0, last_report: ReportId(0) };
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.changes, self.last_report)
    }
}

impl FromStr for Revision {
    type Err = Error;

    /// A lone number says nothing of reports, and stands for them all.
    fn from_str(text: &str) -> crate::Result<Self> {
        let (changes, report) =
            text.split_once('.').map_or((text, Ok(ReportId(i64::MAX))), |(changes, report)| (changes, report.parse()));
        let revision =
            changes.parse().ok().zip(report.ok()).map(|(changes, last_report)| Self { changes, last_report });
        revision.ok_or_else(|| Error::invalid("revision", "Use the revision that the queue gave for this case."))
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub id: CaseId,
    /// `link:`, `account:` or `entry:`, and which.
    pub subject: String,
    /// The link's code, if the case is about one link.
    pub code: Option<String>,
    /// The link's domain. The store leaves the main one out.
    pub host: Option<String>,
    /// The code, the account's address, or the entry.
    pub title: String,
    /// The gravest reason for the case.
    pub summary: String,
    /// Where the link leads now.
    pub long_url: Option<String>,
    /// How the link answers, leaving expiry aside.
    pub status: Option<Status>,
    pub exposure: Exposure,
    pub severity: Severity,
    /// Different addresses that have reported it since the last decision.
    pub reporters: i64,
    /// Clicks in the last hour.
    pub recent_clicks: i64,
    pub opened_at: Timestamp,
    /// It has evidence that nobody has decided on.
    pub is_pending: bool,
    /// It is in the queue: pending, and not set aside because moderators have stopped its link.
    pub is_open: bool,
    pub revision: Revision,
    pub is_appealed: bool,
}

impl Case {
    /// The summary of a case that an appeal opened.
    pub const APPEALED: &str = "The owner appeals";
}
