//! Cases, their evidence, and what moderators decide.

use std::{fmt, str::FromStr};

use jiff::Timestamp;

use crate::{
    error::Error,
    ids::{AccountId, CaseId, LinkId},
    links::{Status, Verdict},
};

/// What a case is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Link(LinkId),
    Account(AccountId),
    /// One entry of a feed, or one rule, that matched very many links. It holds the name of their finding.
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
    pub enum Category {
        Phishing = "phishing",
        Malware = "malware",
        Spam = "spam",
        Trademark = "trademark",
        Other = "other",
    }
}

crate::named_enum! {
    pub enum Decision {
        Dismiss = "dismiss",
        Warn = "warn",
        TakeDown = "take_down",
        Reinstate = "reinstate",
        BlockDomain = "block_domain",
        Suspend = "suspend",
    }
}

impl Decision {
    pub fn applies_to(self, subject: &Subject) -> bool {
        match subject {
            Subject::Link(_) => true,
            Subject::Account(_) => matches!(self, Self::Dismiss | Self::Reinstate | Self::Suspend),
            Subject::Entry(_) => !matches!(self, Self::BlockDomain | Self::Suspend),
        }
    }
}

crate::named_enum! {
    /// What a finding does to its link until a moderator clears it.
    pub enum Effect {
        /// Nothing but put it in the queue.
        Queue = "queue",
        /// A warning in Google's name, for as long as Google keeps confirming it.
        Advise = "advise",
        Warn = "warn",
        Stop = "stop",
    }
}

impl Effect {
    pub fn hold(self) -> Option<Verdict> {
        match self {
            Self::Queue | Self::Advise => None,
            Self::Warn => Some(Verdict::Warned),
            Self::Stop => Some(Verdict::TakenDown),
        }
    }

    /// What visitors meet. An advisory warns too, but runs out by itself and so is no hold.
    pub fn sanction(self) -> Option<Verdict> {
        self.hold().or((self == Self::Advise).then_some(Verdict::Warned))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The same whenever the same thing is found, so that one that was cleared is known again.
    pub name: String,
    pub effect: Effect,
    /// A sentence for the owner and the moderator.
    pub detail: String,
}

#[derive(Clone, Debug)]
pub struct FiledFinding {
    pub finding: Finding,
    pub destination: String,
    pub at: Timestamp,
    pub cleared: bool,
}

#[derive(Clone, Debug)]
pub struct Report {
    /// `None` for the owner's appeal.
    pub category: Option<Category>,
    pub details: Option<String>,
    pub destination: Option<String>,
    pub at: Timestamp,
    pub settled: bool,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub id: CaseId,
    /// `link:`, `account:` or `entry:`, and which.
    pub subject: String,
    /// The link's code, if the case is about one link.
    pub code: Option<String>,
    /// The code, the account's address, or the entry.
    pub title: String,
    /// The gravest reason for the case.
    pub summary: String,
    /// Where the link leads now.
    pub long_url: Option<String>,
    /// How the link answers, leaving expiry aside.
    pub status: Option<Status>,
    pub severity: Severity,
    /// Different addresses that have reported it since the last decision.
    pub reporters: i64,
    /// Clicks in the last hour.
    pub recent_clicks: i64,
    pub opened_at: Timestamp,
    pub is_open: bool,
    pub revision: i64,
    pub is_appealed: bool,
}

impl Case {
    /// The summary of a case that an appeal opened.
    pub const APPEALED: &str = "The owner appeals";
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// A domain, or a canonical URL prefix, which has a slash.
    pub pattern: String,
    pub allows: bool,
    pub reason: String,
    pub by: String,
    pub at: Timestamp,
}

crate::named_enum! {
    /// How a listed word is looked for in an alias.
    pub enum WordKind {
        /// As the whole alias.
        Reserved = "reserved",
        /// Alone, disguised, or beside a word such as "login".
        Brand = "brand",
        /// As one of the alias's words.
        Profanity = "profanity",
        /// Anywhere, even inside another word.
        Fragment = "fragment",
    }
}

#[derive(Clone, Debug)]
pub struct AuditEntry {
    pub at: Timestamp,
    pub by: String,
    /// What was done, in the past tense.
    pub action: String,
    pub subject: Option<String>,
    pub title: String,
    pub destination: Option<String>,
    pub reason: String,
}

crate::named_enum! {
    /// What a decision does to one finding, on every link that has it.
    pub enum FindingChange {
        /// The same finding does not come back.
        Clear = "clear",
        /// It may, if its rule is made again.
        Forget = "forget",
        SoftenToWarning = "soften",
        HardenToStop = "harden",
    }
}
