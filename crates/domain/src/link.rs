//! A link, and the one rule that decides how it answers.

use jiff::Timestamp;

use crate::account::AccountId;

/// A counter value. It is never used twice, not even after a restore.
pub type LinkId = i64;

crate::named_enum! {
    /// How a link answers its visitors. A `live` link redirects, a `warned` one shows a warning first, and the
    /// others answer 410.
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum Status {
        Live = "live",
        Warned = "warned",
        Disabled = "disabled",
        Expired = "expired",
        TakenDown = "taken_down",
        Deleted = "deleted",
    }
}

crate::named_enum! {
    /// A moderator's decision against a link, from mild to severe.
    pub enum Verdict {
        Warned = "warned",
        TakenDown = "taken_down",
    }
}

/// All that can change how a link answers. Most links never have any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinkState {
    /// The owner's switch.
    pub disabled: bool,
    pub deleted: bool,
    pub expires_at: Option<Timestamp>,
    /// The moderators' switch. Nothing that the owner does touches it.
    pub verdict: Option<Verdict>,
    /// A destination that replaces the original one.
    pub replacement: Option<String>,
}

impl LinkState {
    pub fn status(&self, now: Timestamp) -> Status {
        match self.standing() {
            Status::Live | Status::Warned if self.expires_at.is_some_and(|end| end <= now) => Status::Expired,
            standing => standing,
        }
    }

    /// The status, leaving expiry aside. Unlike the status, it changes only when the state does.
    pub fn standing(&self) -> Status {
        match self {
            Self { deleted: true, .. } => Status::Deleted,
            Self { verdict: Some(Verdict::TakenDown), .. } => Status::TakenDown,
            Self { disabled: true, .. } => Status::Disabled,
            Self { verdict: Some(Verdict::Warned), .. } => Status::Warned,
            _ => Status::Live,
        }
    }

    /// Where the link leads now, given where it led at first.
    pub fn destination<'a>(&'a self, original: Option<&'a str>) -> Option<&'a str> {
        self.replacement.as_deref().or(original).filter(|_| !self.deleted)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub id: LinkId,
    pub code: String,
    /// The destination as first written. Only deletion touches it, by erasing it.
    pub original: Option<String>,
    pub owner: AccountId,
    pub created_at: Timestamp,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub clicks: i64,
    pub state: LinkState,
}

impl Link {
    pub fn destination(&self) -> Option<&str> {
        self.state.destination(self.original.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gravest_condition_decides() {
        let now = Timestamp::UNIX_EPOCH;
        let mut state = LinkState::default();
        assert_eq!(state.status(now), Status::Live);
        state.verdict = Some(Verdict::Warned);
        assert_eq!(state.status(now), Status::Warned);
        state.expires_at = Some(now);
        assert_eq!(state.status(now), Status::Expired);
        state.disabled = true;
        assert_eq!(state.status(now), Status::Disabled);
        state.verdict = Some(Verdict::TakenDown);
        assert_eq!(state.status(now), Status::TakenDown);
        state.deleted = true;
        assert_eq!((state.status(now), state.destination(Some("https://a.example/"))), (Status::Deleted, None));
    }
}
