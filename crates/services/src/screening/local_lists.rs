//! The installation's own rules and alias words, as each node holds them in memory.

use std::{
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
    moderation::{Rule, WordKind},
};
use linkwren_store::Store;
use tokio::sync::Mutex;

/// How long another node's edit may go unnoticed. Links that are made meanwhile are screened again.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
const MAX_PATTERN: usize = 300;

pub(crate) struct ListsSnapshot {
    pub version: Arc<str>,
    /// By host.
    rules: HashMap<String, Vec<Rule>>,
    pub words: Vec<(String, WordKind)>,
    pub grants: HashSet<(AccountId, String)>,
}

impl ListsSnapshot {
    /// The most specific rule: a URL prefix before its host, a longer prefix before a shorter, a host before its domain.
    /// Rules whose findings are `cleared` are passed over.
    pub fn rule_for(&self, url: &Canonical, cleared: &[String]) -> Option<&Rule> {
        let text = url.to_string();
        let covers = |rule: &&Rule| {
            (!rule.pattern.contains('/') || text.starts_with(&rule.pattern))
                && (rule.allows || !cleared.contains(&rule_finding_name(&rule.pattern)))
        };
        url.domains()
            .find_map(|domain| self.rules.get(domain)?.iter().filter(covers).max_by_key(|rule| rule.pattern.len()))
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
                let grants = conn.alias_grants().await?.into_iter().map(|grant| (grant.account, grant.name)).collect();
                Arc::new(ListsSnapshot { version, rules, words: conn.alias_words().await?, grants })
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

pub(crate) fn rule_finding_name(pattern: &str) -> String {
    format!("rule:{pattern}")
}
