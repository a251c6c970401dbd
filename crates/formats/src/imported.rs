//! A row, as it was read.

use jiff::Timestamp;
use linkwren_domain::links::{LinkInput, LinkState, Verdict, routing::Routing};

use crate::{day::Day, record::Place};

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Row {
    pub place: Place,
    pub cells: Vec<String>,
    /// Or why the row cannot be read.
    pub link: Result<ImportedLink, String>,
    /// For the result sheet, if the row is malformed and would pass for sound there.
    pub flaw: Option<String>,
}

/// A code that a link had, or is to have.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ImportedCode {
    pub code: String,
    pub ignores_case: bool,
    /// It was given as an alias, and so ignores case wherever its domain allows such an alias.
    pub is_alias: bool,
    /// That of the short link which it was read from, or stands beside.
    pub host: Option<String>,
}

/// A link as its row tells it. Its fields and codes have not been judged yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ImportedLink {
    /// Each becomes a link. With none, a code is generated.
    pub codes: Vec<ImportedCode>,
    /// What its domain column says.
    pub domain: Option<String>,
    /// Only our own export says.
    pub was_on_main_domain: Option<bool>,
    /// The names of its workspace, of who made it, and of who answers for it in a team.
    pub workspace: Option<String>,
    pub created_by: Option<String>,
    pub maker: Option<String>,
    /// What the file has no column for is left out.
    pub input: LinkInput,
    /// As its shortener does, unless the row says otherwise.
    pub forwards_query: bool,
    pub created_at: Option<Timestamp>,
    /// These two have those of its days in them.
    pub clicks: i64,
    pub bots: i64,
    pub days: Vec<Day>,
    /// Of its limit.
    pub clicks_used: i64,
    pub password_hash: Option<String>,
    /// It had one, which the row does not give as a hash, and so it is disabled.
    pub lost_password: bool,
    /// The same for rules, with the cause.
    pub lost_rules: Option<String>,
    pub verdict: Option<Verdict>,
    pub deleted: bool,
    /// The title or the tags were cut to fit.
    pub truncated: bool,
}

impl ImportedLink {
    /// Why it comes in disabled, if it was not so where it came from.
    pub fn loss(&self) -> Option<&str> {
        self.lost_rules.as_deref().or(self.lost_password.then_some("its password is not in the file"))
    }

    /// How it answered where it came from.
    pub fn state(&self) -> LinkState {
        let (starts_at, max_clicks) = (self.input.routing.starts_at.flatten(), self.input.routing.max_clicks.flatten());
        let mut state = LinkState {
            clicks_used: self.clicks_used,
            disabled: self.input.disabled == Some(true) || self.loss().is_some(),
            expires_at: self.input.expires_at.flatten(),
            verdict: self.verdict,
            deleted: self.deleted,
            ..LinkState::default()
        };
        state.set_routing(Routing { starts_at, max_clicks, ..Routing::default() });
        state
    }
}
