//! What a browser's session holds. It is stored as JSON, so fields can be added, but not changed.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::ids::AccountId;

/// For one that was not begun with a password, so that someone who has left the provider is out by the next day.
const SHORT_SESSION: SignedDuration = SignedDuration::from_hours(24);
/// For so long, such a session can do what another needs the password for.
pub const FRESH_FOR: SignedDuration = SignedDuration::from_mins(10);

crate::named_enum! {
    #[derive(Default)]
    pub enum SignInMethod {
        #[default]
        Password = "password",
        Oidc = "oidc",
        /// The provider relied on an older sign-in of its own.
        OidcResumed = "oidc_resumed",
        /// A one-time link from the command line.
        Link = "link",
    }
}

impl SignInMethod {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Password => "a password",
            Self::Oidc | Self::OidcResumed => "single sign-on",
            Self::Link => "a one-time link",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub id: AccountId,
    /// It ends when its account's is no longer this.
    pub epoch: i64,
    /// When it was last saved, in Unix seconds.
    pub renewed: i64,
    #[serde(default)]
    pub method: SignInMethod,
    /// Sessions from 0.1.0 lack these four.
    pub since: Option<Timestamp>,
    pub network: Option<String>,
    pub browser: Option<String>,
    /// Of the secret by which the browser is known.
    pub browser_hash: Option<[u8; 32]>,
}

impl Session {
    /// Its key among the session's data.
    pub const KEY: &str = "account";

    /// `None` if it lasts for as long as it is used.
    pub fn ends_at(&self) -> Option<Timestamp> {
        self.since.filter(|_| self.method != SignInMethod::Password).map(|since| since + SHORT_SESSION)
    }

    pub fn is_fresh(&self, now: Timestamp) -> bool {
        self.method != SignInMethod::OidcResumed && self.since.is_some_and(|since| now < since + FRESH_FOR)
    }
}

/// Someone who has yet to give their second factor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PendingSignIn {
    pub id: AccountId,
    pub epoch: i64,
    pub method: SignInMethod,
    pub until: Timestamp,
}

impl PendingSignIn {
    pub const KEY: &str = "pending";
}
