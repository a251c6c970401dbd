use linkwren_domain::ids::DecisionId;
use serde::{Deserialize, Serialize};

/// What follows a form's success. It is also the JSON reply of `/fn/...`, so its variants keep their spelling.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum FormOutcome {
    /// To a path, or back to the form's page, with a line to show there.
    Go {
        to: Option<String>,
        notice: Option<String>,
        /// A moderator's decision, which the line offers to undo.
        undo: Option<DecisionId>,
    },
    /// Shows something on the form's page: a secret, which is in this one response and stored nowhere, or a question.
    Reveal(String),
}

impl FormOutcome {
    pub fn redirect(to: impl Into<String>) -> Self {
        Self::Go { to: Some(to.into()), notice: None, undo: None }
    }

    pub fn redirect_with_notice(to: impl Into<String>, notice: impl Into<String>) -> Self {
        Self::Go { to: Some(to.into()), notice: Some(notice.into()), undo: None }
    }

    pub fn notice(notice: impl Into<String>) -> Self {
        Self::Go { to: None, notice: Some(notice.into()), undo: None }
    }
}
