//! Each kind of id is a type of its own, so that one cannot be passed for another.

use std::{fmt, num::ParseIntError, str::FromStr};

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, ParseIntError> {
                text.parse().map(Self)
            }
        }
    };
}

id!(AccountId);
id!(ApiKeyId);
id!(AuditEntryId);
id!(CaseId);
id!(DecisionId);
id!(DeliveryId);
id!(DomainId);
id!(ImportId);
id!(OneTimeLinkId);
id!(ReplacementId);
id!(ReportId);
id!(WebhookId);
id! {
    /// A counter value. It is never used twice, not even after a restore.
    LinkId
}

id! {
    /// A personal workspace has its account's id, and a team's is negative.
    WorkspaceId
}

impl DomainId {
    /// That of `short_url`.
    pub const MAIN: Self = Self(0);
}

impl WorkspaceId {
    /// Stands for them all, in an admin's lists and figures. It owns nothing.
    pub const ALL: Self = Self(0);

    pub fn is_team(self) -> bool {
        self.0 < 0
    }

    /// Whose personal workspace it is.
    pub fn account(self) -> Option<AccountId> {
        (self.0 > 0).then_some(AccountId(self.0))
    }
}

impl From<AccountId> for WorkspaceId {
    fn from(account: AccountId) -> Self {
        Self(account.0)
    }
}

impl WebhookId {
    /// That of the setting `moderation_webhook`, which has no row of its own.
    pub const MODERATION: Self = Self(0);
}

impl LinkId {
    /// Comes before every link. The counter starts at 1.
    pub const NONE: Self = Self(0);
}

impl DecisionId {
    /// Comes before every decision.
    pub const NONE: Self = Self(0);
}

/// Random text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct UploadId(pub String);

impl fmt::Display for UploadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
