//! The one rule that decides how a link answers.

use jiff::Timestamp;

use super::routing::{Answer, Routing, Visit};

crate::named_enum! {
    /// How a link answers its visitors. The first two let them through.
    pub enum Status {
        Live = "live",
        Warned = "warned",
        Disabled = "disabled",
        Scheduled = "scheduled",
        Expired = "expired",
        UsedUp = "used_up",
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
    /// `None` for a plain link.
    pub routing: Option<Box<Routing>>,
    /// Since it was given a limit.
    pub clicks_used: i64,
    /// Its workspace cannot change how it answers.
    pub locked: bool,
}

impl LinkState {
    pub fn status(&self, now: Timestamp) -> Status {
        match self.ranked(self.current_advisory(now).is_some()) {
            Status::Deleted => Status::Deleted,
            _ if self.suspended => Status::TakenDown,
            Status::Live | Status::Warned if self.expires_at.is_some_and(|end| end <= now) => Status::Expired,
            Status::Live | Status::Warned if self.clicks_left() == Some(0) => Status::UsedUp,
            Status::Live | Status::Warned if self.routing().starts_at.is_some_and(|start| now < start) => {
                Status::Scheduled
            }
            standing => standing,
        }
    }

    pub fn routing(&self) -> &Routing {
        self.routing.as_deref().unwrap_or(Routing::NONE)
    }

    pub fn set_routing(&mut self, routing: Routing) {
        if routing.max_clicks.is_none() {
            self.clicks_used = 0;
        }
        self.routing = (routing != *Routing::NONE).then(|| Box::new(routing));
    }

    /// `None` without a limit.
    pub fn clicks_left(&self) -> Option<i64> {
        self.routing().max_clicks.map(|most| (most - self.clicks_used).max(0))
    }

    /// Where a visitor goes, past any password, limit or warning. `None` if nowhere.
    pub fn answer<'a>(&'a self, original: Option<&'a str>, visit: &Visit<'_>) -> Option<Answer<'a>> {
        match self.status(visit.at) {
            Status::Live | Status::Warned => Some(self.routing().choose(self.destination(original)?, visit)),
            _ => self.routing().fall_back(visit).filter(|_| self.falls_back(visit.at)),
        }
    }

    pub fn falls_back(&self, now: Timestamp) -> bool {
        self.routing().fallback_url.is_some()
            && matches!(self.status(now), Status::Scheduled | Status::Expired | Status::UsedUp)
    }

    /// Whether whoever gets through, if only to the fallback, meets a warning first.
    pub fn warns(&self, now: Timestamp) -> bool {
        self.ranked(self.current_advisory(now).is_some()) == Status::Warned
    }

    /// What visitors get instead, and why: "answers 410, because it has expired". `None` if they get through.
    pub fn closure(&self, now: Timestamp) -> Option<String> {
        let what = match self.why_gone(now) {
            Some(_) => "answers 410",
            None if self.falls_back(now) => "leads to its fallback",
            None => "answers 404",
        };
        Some(format!("{what}, because {}", self.why_closed(now)?))
    }

    /// Like [`Self::why_closed`], if visitors get a 410.
    pub fn why_gone(&self, now: Timestamp) -> Option<&'static str> {
        self.why_closed(now).filter(|_| !self.falls_back(now) && self.status(now) != Status::Scheduled)
    }

    /// To follow "because". `None` if visitors get through.
    pub fn why_closed(&self, now: Timestamp) -> Option<&'static str> {
        Some(match self.status(now) {
            Status::Scheduled => "it has not started yet",
            Status::UsedUp => "its clicks are used up",
            Status::Live | Status::Warned => return None,
            Status::Deleted => "it is deleted",
            Status::Disabled => "it is disabled",
            Status::Expired => "it has expired",
            Status::TakenDown if self.suspended => "its owner is suspended",
            Status::TakenDown if self.verdict == Some(Verdict::TakenDown) => "it is taken down",
            Status::TakenDown => "a block rule or a threat feed stops it",
        })
    }

    /// The status, leaving aside time, clicks and suspension, which change it without the link being saved.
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

    /// Every place that has a URL: the link's own destination, and then those of [`Routing::urls`].
    pub fn urls<'a>(&'a self, original: Option<&'a str>) -> impl Iterator<Item = &'a str> {
        self.destination(original).into_iter().chain(self.routing().urls()).filter(|_| !self.deleted)
    }

    /// All that the link can lead to, each once.
    pub fn destinations<'a>(&'a self, original: Option<&'a str>) -> Vec<&'a str> {
        let mut urls: Vec<&str> = Vec::new();
        for url in self.urls(original) {
            if !urls.contains(&url) {
                urls.push(url);
            }
        }
        urls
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
