//! Judging destinations and aliases. It knows nothing of cases: what is done about a finding is for `moderation`.

mod adblock;
mod feed_entry;
mod feed_formats;
mod feeds;
mod google;
mod heuristics;
mod local_lists;
mod recheck;
mod redirect_chain;
mod volume;
mod words;

use std::{sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    canonical::Canonical,
    links::{Advisory, Alias, Destination, Link},
    moderation::{Effect, Finding, WordKind},
};
use linkwren_store::{ListVersions, Store};

pub(crate) use self::{
    feed_entry::Entry,
    local_lists::{ListsSnapshot, rule_finding, rule_keys, rule_pattern},
    recheck::Recheck,
};
pub use self::{
    feeds::FeedStatus,
    google::{GoogleApi, GoogleService},
};
use self::{feeds::Feeds, google::Google, local_lists::LocalLists, volume::HostVolume};
use crate::outbound::Outbound;

/// What is left of creation's 300 ms, once the link has been written.
const GOOGLE_BUDGET: Duration = Duration::from_millis(200);
/// Heuristic findings put a link behind the warning page only for an account that signed itself up more recently than this.
const PROBATION: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Default)]
pub struct ScreeningConfig {
    /// The name of each threat feed.
    pub feeds: Vec<String>,
    pub google: Vec<GoogleService>,
    pub rescans_per_day: u32,
    pub follow_redirects: bool,
}

impl ScreeningConfig {
    pub(crate) fn asks_outside(&self) -> bool {
        self.follow_redirects || !self.google.is_empty()
    }
}

pub struct ScreeningStatus {
    pub feeds: Vec<FeedStatus>,
    pub services: Vec<&'static str>,
}

impl ScreeningStatus {
    /// What to add to `linkwren.toml` when there is neither a feed nor a service.
    pub const SUGGESTION: &str = "threat_feeds = [\"https://raw.githubusercontent.com/openphish/public_feed/main/feed.txt\"]\n\
                                  safe_browsing_key = \"YOUR-KEY\"  # for commercial use, web_risk_key";

    pub fn is_unconfigured(&self) -> bool {
        self.feeds.is_empty() && self.services.is_empty()
    }
}

pub struct Screening {
    pub(crate) config: ScreeningConfig,
    pub(crate) feeds: Feeds,
    pub(crate) lists: LocalLists,
    pub(crate) google: Arc<Google>,
    pub(crate) volume: HostVolume,
    outbound: Arc<Outbound>,
}

/// What the lists in memory say of a URL.
pub(crate) enum Listing {
    Allowed,
    Listed(Finding),
    Unlisted,
}

pub(crate) enum Screened {
    Refused(Finding),
    Accepted {
        /// Heuristic findings, which queue the link.
        findings: Vec<Finding>,
        /// False if an outside service could not be asked in time.
        checked: bool,
    },
}

/// Google's terms ask for the hedge and the credit.
pub(crate) fn advisory_finding(advisory: Advisory, url: &Canonical) -> Finding {
    let (suspicion, definition) = advisory.threat.suspicion();
    let detail =
        format!("The destination {suspicion} ({definition}). {} ({}).", Advisory::CREDIT, Advisory::CREDIT_URL);
    Finding { name: format!("google:{}:{:.300}", advisory.threat, url.to_string()), effect: Effect::Advise, detail }
}

fn unapproved(url: &Canonical) -> Finding {
    let detail =
        format!("Links here lead only to approved sites, and {} is not one. A moderator can allow it.", url.host);
    Finding { name: "unapproved".to_owned(), effect: Effect::Stop, detail }
}

impl Screening {
    pub(crate) fn new(store: Store, config: ScreeningConfig, outbound: Arc<Outbound>) -> Self {
        Self {
            feeds: Feeds::new(&config.feeds),
            google: Arc::new(Google::new(config.google.clone(), outbound.clone(), &store.dependencies)),
            lists: LocalLists::new(store),
            volume: HostVolume::new(),
            config,
            outbound,
        }
    }

    /// Asks each outside service about a harmless URL. How it went is among the store's dependencies.
    pub async fn try_services(&self) {
        let _ = self.google.check("https://example.com/").await;
    }

    pub fn status(&self) -> ScreeningStatus {
        let services = self.config.google.iter().map(|service| service.kind.name()).collect();
        ScreeningStatus { feeds: self.feeds.statuses(), services }
    }

    /// Swaps in the content of the threat feed at this position in the settings, and returns its number of entries.
    pub fn load_feed(&self, index: usize, content: &[u8]) -> Result<usize, String> {
        self.feeds.load(index, content)
    }

    pub fn note_feed_refresh(&self, index: usize) {
        self.feeds.note_refresh(index);
    }

    /// Until this is called, an installation with threat feeds accepts no link.
    pub fn mark_feeds_loaded(&self) {
        self.feeds.settled.cancel();
    }

    pub(crate) async fn list_versions(&self) -> Result<ListVersions> {
        self.feeds.wait_until_loaded().await?;
        Ok(ListVersions { rules: self.lists.current().await?.version.clone(), feeds: self.feeds.version() })
    }

    /// Moderators' rules come before the feeds. A finding that was `cleared` for the link hides no other.
    pub(crate) fn listing(&self, lists: &ListsSnapshot, url: &Canonical, cleared: &[String]) -> Listing {
        match lists.rules_for(url).into_iter().find(|rule| rule.allows || !cleared.contains(&rule.finding_name())) {
            Some(rule) if rule.allows => Listing::Allowed,
            Some(rule) => Listing::Listed(rule_finding(rule)),
            None => self.feeds.find(url, cleared).map_or(Listing::Unlisted, Listing::Listed),
        }
    }

    /// Every block rule and feed entry that lists any of the link's destinations, with that URL. Each is a cause of its own.
    pub(crate) fn listings<'a>(&self, lists: &ListsSnapshot, link: &'a Link) -> Vec<(&'a str, Finding)> {
        let mut found = Vec::new();
        for url in link.destinations() {
            let (canonical, mut names) = (Canonical::of(url), Vec::new());
            while let Listing::Listed(finding) = self.listing(lists, &canonical, &names) {
                names.push(finding.name.clone());
                found.push((url, finding));
            }
        }
        found
    }

    /// Why the lists would refuse it as a new destination. No outside service is asked.
    pub(crate) fn refusal(&self, lists: &ListsSnapshot, destination: &Destination) -> Option<Finding> {
        let url = Canonical::of(destination.as_str());
        match self.listing(lists, &url, &[]) {
            Listing::Allowed => None,
            Listing::Listed(finding) => Some(finding),
            Listing::Unlisted => lists.is_allow_list_only.then(|| unapproved(&url)),
        }
    }

    pub(crate) async fn destination(&self, actor: &Actor, destination: &Destination) -> Result<Screened> {
        self.feeds.wait_until_loaded().await?;
        let (lists, url) = (self.lists.current().await?, Canonical::of(destination.as_str()));
        match self.listing(&lists, &url, &[]) {
            Listing::Allowed => return Ok(Screened::Accepted { findings: Vec::new(), checked: true }),
            Listing::Listed(finding) => return Ok(Screened::Refused(finding)),
            Listing::Unlisted if lists.is_allow_list_only => return Ok(Screened::Refused(unapproved(&url))),
            Listing::Unlisted => {}
        }
        let mut checked = true;
        if self.google.is_configured() {
            // As a task, so that an answer that comes too late is still cached.
            let (google, text) = (self.google.clone(), destination.as_str().to_owned());
            match tokio::time::timeout(GOOGLE_BUDGET, tokio::spawn(async move { google.check(&text).await })).await {
                Ok(Ok(Ok(Some(advisory)))) => return Ok(Screened::Refused(advisory_finding(advisory, &url))),
                answer => checked = matches!(answer, Ok(Ok(Ok(None)))),
            }
        }
        let on_probation = actor.signed_up_at.is_some_and(|at| at.duration_until(Timestamp::now()) < PROBATION);
        let effect = if on_probation { Effect::Warn } else { Effect::Queue };
        let finding = |detail: String| Finding { name: format!("grey:{:.200}", url.host), effect, detail };
        Ok(Screened::Accepted {
            findings: heuristics::signal(&url, &lists.words).map(finding).into_iter().collect(),
            checked,
        })
    }

    /// Only profanity stands in the way of a free one.
    pub(crate) async fn alias(&self, actor: &Actor, alias: &Alias, is_free: bool) -> Result<()> {
        let lists = self.lists.current().await?;
        let granted = |name: &str| lists.grants.contains(&(actor.id, name.to_owned()));
        let applies = |kind: &WordKind| !is_free || matches!(kind, WordKind::Profanity | WordKind::Fragment);
        let listed = lists.words.iter().filter(|(word, kind)| applies(kind) && !granted(word));
        match words::objection(&alias.as_str().replace(['/', '.'], "-"), listed) {
            Some(objection) if !granted(&alias.folded()) => Err(Error::invalid("alias", objection)),
            _ => Ok(()),
        }
    }
}
