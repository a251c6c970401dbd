//! The one rule that decides how a link answers.

use jiff::Timestamp;

crate::named_enum! {
    /// How a link answers its visitors. All but the first two are a 410.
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

crate::named_enum! {
    /// What Google suspects a page of.
    pub enum Threat {
        Malware = "malware",
        SocialEngineering = "social_engineering",
        UnwantedSoftware = "unwanted_software",
    }
}

impl Threat {
    /// Google's terms ask for wording that hedges, and for a link to its definition.
    pub fn suspicion(self) -> (&'static str, &'static str) {
        match self {
            Self::Malware => {
                ("may contain malware", "https://developers.google.com/search/docs/monitor-debug/security/malware")
            }
            Self::SocialEngineering => (
                "is suspected of phishing or other deception",
                "https://developers.google.com/search/docs/monitor-debug/security/social-engineering",
            ),
            Self::UnwantedSoftware => {
                ("may contain harmful programs", "https://www.google.com/about/unwanted-software-policy.html")
            }
        }
    }
}

/// Google's terms allow a warning only on recent data, so this one runs out unless it is renewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Advisory {
    pub threat: Threat,
    pub until: Timestamp,
}

impl Advisory {
    pub const CREDIT: &str = "Advisory provided by Google";
    pub const CREDIT_URL: &str = "https://developers.google.com/safe-browsing/v4/advisory";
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
    /// The gravest of what rules, feeds and other screening hold against it.
    pub hold: Option<Verdict>,
    pub advisory: Option<Advisory>,
    /// Its workspace is suspended, or the account that made it there.
    pub suspended: bool,
    /// A destination that replaces the original one.
    pub replacement: Option<String>,
}

impl LinkState {
    pub fn status(&self, now: Timestamp) -> Status {
        match self.ranked(self.current_advisory(now).is_some()) {
            Status::Deleted => Status::Deleted,
            _ if self.suspended => Status::TakenDown,
            Status::Live | Status::Warned if self.expires_at.is_some_and(|end| end <= now) => Status::Expired,
            standing => standing,
        }
    }

    /// To follow "because". `None` if visitors get through.
    pub fn why_closed(&self, now: Timestamp) -> Option<&'static str> {
        Some(match self.status(now) {
            Status::Live | Status::Warned => return None,
            Status::Deleted => "it is deleted",
            Status::Disabled => "it is disabled",
            Status::Expired => "it has expired",
            Status::TakenDown if self.suspended => "its owner is suspended",
            Status::TakenDown if self.verdict == Some(Verdict::TakenDown) => "it is taken down",
            Status::TakenDown => "a block rule or a threat feed stops it",
        })
    }

    /// The status, leaving aside time and suspension, which change it without the link being saved.
    pub fn standing(&self) -> Status {
        self.ranked(self.advisory.is_some())
    }

    /// The gravest thing that moderators or screening hold against the link itself.
    pub fn sanction(&self) -> Option<Verdict> {
        self.verdict.max(self.hold).or(self.advisory.map(|_| Verdict::Warned))
    }

    fn ranked(&self, advised: bool) -> Status {
        match self.verdict.max(self.hold).or(advised.then_some(Verdict::Warned)) {
            _ if self.deleted => Status::Deleted,
            Some(Verdict::TakenDown) => Status::TakenDown,
            _ if self.disabled => Status::Disabled,
            Some(Verdict::Warned) => Status::Warned,
            None => Status::Live,
        }
    }

    pub fn current_advisory(&self, now: Timestamp) -> Option<Advisory> {
        self.advisory.filter(|advisory| now < advisory.until)
    }

    /// Where the link leads now, given where it led at first.
    pub fn destination<'a>(&'a self, original: Option<&'a str>) -> Option<&'a str> {
        self.replacement.as_deref().or(original).filter(|_| !self.deleted)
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
        state.advisory = Some(Advisory { threat: Threat::Malware, until: Timestamp::MAX });
        assert_eq!([state.status(now), state.status(Timestamp::MAX)], [Status::Warned, Status::Live]);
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
