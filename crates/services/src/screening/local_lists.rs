//! The installation's own rules and alias words, as each node holds them in memory.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use linkwren_domain::{
    Error, Result,
    canonical::Canonical,
    ids::AccountId,
    links::Destination,
    moderation::{Effect, FiledFinding, Finding, Rule, WordKind},
};
use linkwren_store::Store;
use tokio::sync::Mutex;

/// How long another node's edit may go unnoticed. Links that are made meanwhile are screened again.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
const MAX_PATTERN: usize = 300;

#[derive(Clone)]
pub(crate) struct ListsSnapshot {
    pub version: Arc<str>,
    /// By host, the longest pattern first.
    rules: HashMap<String, Vec<Rule>>,
    pub is_allow_list_only: bool,
    pub words: Vec<(String, WordKind)>,
    pub grants: HashSet<(AccountId, String)>,
}

impl ListsSnapshot {
    /// Those that cover a URL, the most specific first: a URL prefix before its host, a longer prefix before a
    /// shorter, a host before its domain.
    pub fn rules_for<'a>(&'a self, url: &Canonical) -> Vec<&'a Rule> {
        let covers = |rule: &&Rule| !rule.pattern.contains('/') || url.to_string().starts_with(&rule.pattern);
        url.domains().filter_map(|domain| self.rules.get(domain)).flatten().filter(covers).collect()
    }

    pub fn set_rule(&mut self, pattern: &str, rule: Option<Rule>) {
        let rules = self.rules.entry(Canonical::of(pattern).host).or_default();
        rules.retain(|other| other.pattern != pattern);
        let at = rules.partition_point(|other| other.pattern.len() > pattern.len());
        rules.splice(at..at, rule);
    }

    /// For a name that is not a rule's finding, false.
    pub fn has_rule(&self, finding_name: &str) -> bool {
        let rules = self.rules.get(&Canonical::of(Finding::title(finding_name)).host);
        rules.into_iter().flatten().any(|rule| rule.finding_name() == finding_name)
    }

    /// Whether its block rule is gone, or an allow rule overrides it.
    pub fn has_lapsed(&self, filed: &FiledFinding) -> bool {
        let (name, rules) = (&filed.finding.name, self.rules_for(&Canonical::of(&filed.destination)));
        let overrides = |rule: &&Rule| rule.allows && filed.filed_after >= rule.overrides_from;
        if Rule::pattern_in(name).is_none() {
            return rules.iter().any(overrides);
        }
        let more_specific = rules.iter().position(|rule| rule.finding_name() == *name).unwrap_or(0);
        !self.has_rule(name) || rules[..more_specific].iter().any(overrides)
    }
}

pub(crate) struct LocalLists {
    store: Store,
    held: Mutex<Option<(Instant, Arc<ListsSnapshot>)>>,
}

impl LocalLists {
    pub fn new(store: Store) -> Self {
        Self { store, held: Mutex::new(None) }
    }

    pub async fn current(&self) -> Result<Arc<ListsSnapshot>> {
        let held = self.held.lock().await.clone();
        if let Some((_, snapshot)) = held.clone().filter(|(read, _)| read.elapsed() < TRUSTED_FOR) {
            return Ok(snapshot);
        }
        self.revalidate().await
    }

    /// As they are in the database now.
    pub async fn revalidate(&self) -> Result<Arc<ListsSnapshot>> {
        let mut conn = self.store.read().await?;
        // Held from here on, so that an edit's `forget` cannot be overtaken by a reading from before it.
        let mut held = self.held.lock().await;
        let version = conn.list_versions().await?.rules;
        let snapshot = match held.take().filter(|(_, snapshot)| snapshot.version == version) {
            Some((_, snapshot)) => snapshot,
            None => {
                let mut rules: HashMap<String, Vec<Rule>> = HashMap::new();
                for rule in conn.rules().await? {
                    rules.entry(Canonical::of(&rule.pattern).host).or_default().push(rule);
                }
                rules.values_mut().for_each(|rules| rules.sort_by_key(|rule| Reverse(rule.pattern.len())));
                let (is_allow_list_only, words) = (conn.is_allow_list_only().await?, conn.alias_words().await?);
                let grants = conn.alias_grants().await?.into_iter().map(|grant| (grant.account, grant.name)).collect();
                Arc::new(ListsSnapshot { version, rules, is_allow_list_only, words, grants })
            }
        };
        *held = Some((Instant::now(), snapshot.clone()));
        Ok(snapshot)
    }

    /// After an edit, so that it holds on this node at once.
    pub async fn forget(&self) {
        *self.held.lock().await = None;
    }
}

/// What a moderator typed, as a rule's pattern. A URL with no path is its domain.
pub(crate) fn rule_pattern(typed: &str) -> Result<String> {
    let typed = typed.trim().trim_start_matches("*.").trim_start_matches('.');
    // A redirector's URL can hold another.
    let has_scheme = typed.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?']));
    let whole = if has_scheme { typed.to_owned() } else { format!("http://{typed}") };
    let url =
        Destination::parse(&whole).ok().map(|url| Canonical::of(url.as_str())).filter(|url| !url.host.contains('*'));
    let pattern = url.map(|url| if url.path == "/" && url.query.is_none() { url.host } else { url.to_string() });
    pattern.filter(|pattern| (1..=MAX_PATTERN).contains(&pattern.len())).ok_or_else(|| {
        Error::invalid(
            "pattern",
            format!("Give a domain, such as bad.example, or the start of a URL, in at most {MAX_PATTERN} characters."),
        )
    })
}

pub(crate) fn rule_keys(pattern: &str) -> Range<String> {
    let url = Canonical::of(pattern);
    if pattern.contains('/') || url.is_address { url.keys_with_prefix() } else { url.keys_in_domain() }
}

pub(crate) fn rule_finding(rule: &Rule) -> Finding {
    let detail = format!("Moderators have blocked {}: {}", rule.pattern, rule.reason);
    Finding { name: rule.finding_name(), effect: Effect::Stop, detail }
}
