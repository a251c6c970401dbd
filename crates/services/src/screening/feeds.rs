//! Threat feeds in memory. A feed is a sorted list of hashes, so a million entries take 8 MB and a look-up stays quick.

use std::{
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use linkwren_domain::{Error, Result, canonical::Canonical, moderation::Finding};
use parking_lot::{Mutex, RwLock};
use tokio_util::sync::CancellationToken;

use super::{feed_entry::Entry, feed_formats};
use crate::secret::digest;

const LONGEST_WAIT: Duration = Duration::from_secs(20);
const MAX_ENTRIES: usize = 20_000_000;
/// How many parameters of a query may follow the listed ones.
const QUERY_PREFIXES: usize = 16;

#[derive(Clone)]
pub struct FeedStatus {
    pub name: String,
    /// `None` until it has been loaded.
    pub entries: Option<usize>,
    /// When its source last answered with a good list.
    pub refreshed_at: Option<Timestamp>,
}

/// Entries that existing links have not been compared with yet.
pub(crate) struct Unswept {
    pub feed: String,
    /// Digests of the content before these entries came, if there was any, and of the content now.
    pub versions: (Option<String>, String),
    pub lines: String,
}

struct Feed {
    name: String,
    hashes: RwLock<Option<Arc<[u64]>>>,
    refreshed_at: Mutex<Option<Timestamp>>,
    version: Mutex<Option<String>>,
    unswept: Mutex<Option<Unswept>>,
}

pub(crate) struct Feeds {
    feeds: Vec<Feed>,
    hasher: RandomState,
    /// Cancelled once every feed has had its first try.
    pub settled: CancellationToken,
    /// Of all the feeds together. It changes after their content has.
    version: RwLock<Arc<str>>,
    /// The version that this process last told the database of.
    pub announced: Mutex<Option<Arc<str>>>,
}

impl Feeds {
    pub fn new(names: &[String]) -> Self {
        let feed = |name: &String| Feed {
            name: name.clone(),
            hashes: RwLock::default(),
            refreshed_at: Mutex::default(),
            version: Mutex::default(),
            unswept: Mutex::default(),
        };
        Self {
            feeds: names.iter().map(feed).collect(),
            hasher: RandomState::new(),
            settled: CancellationToken::new(),
            version: RwLock::default(),
            announced: Mutex::default(),
        }
    }

    pub fn version(&self) -> Arc<str> {
        self.version.read().clone()
    }

    pub fn are_settled(&self) -> bool {
        self.feeds.is_empty() || self.settled.is_cancelled()
    }

    pub async fn wait_until_loaded(&self) -> Result<()> {
        if self.are_settled() {
            return Ok(());
        }
        let loaded = tokio::time::timeout(LONGEST_WAIT, self.settled.cancelled()).await;
        loaded.map_err(|_| Error::unavailable("The threat feeds are still loading. Try again shortly."))
    }

    /// Swaps a feed whole, and returns its number of entries. On an error the old one stays.
    pub fn load(&self, index: usize, content: &[u8]) -> Result<usize, String> {
        let feed = self.feeds.get(index).ok_or("there is no such feed")?;
        let old = feed.hashes.read().clone().unwrap_or_default();
        let (mut hashes, mut added) = (Vec::new(), String::new());
        let skipped = feed_formats::parse(content, &mut |entry| {
            let hash = self.hasher.hash_one(entry);
            if hashes.len() < MAX_ENTRIES && old.binary_search(&hash).is_err() {
                added.extend([&entry.to_line(), "\n"]);
            }
            hashes.extend((hashes.len() <= MAX_ENTRIES).then_some(hash));
        })?;
        match hashes.len() {
            0 if !old.is_empty() && content.trim_ascii().is_empty() => return Err("it is empty".to_owned()),
            0..=MAX_ENTRIES => {}
            _ => return Err(format!("it has more than {MAX_ENTRIES} entries")),
        }
        hashes.sort_unstable();
        hashes.dedup();
        let count = hashes.len();
        *feed.hashes.write() = Some(hashes.into());

        let version = format!("{:x?}", &digest(content)[..8]);
        let before = feed.version.lock().replace(version.clone());
        let mut of_all = self.version.write();
        *of_all = self.feeds.iter().filter_map(|feed| feed.version.lock().clone()).collect::<String>().into();
        drop(of_all);
        if skipped > 0 {
            tracing::info!(feed = feed.name, skipped, "skipped the lines of a threat feed that list no host or page");
        }
        self.keep_unswept(index, Unswept { feed: feed.name.clone(), versions: (before, version), lines: added });
        Ok(count)
    }

    /// Adds to the entries that await a sweep, or puts back those whose sweep failed.
    pub fn keep_unswept(&self, index: usize, mut more: Unswept) {
        let Some(feed) = self.feeds.get(index) else { return };
        let mut unswept = feed.unswept.lock();
        if let Some(other) = unswept.take().filter(|other| other.lines.len() < MAX_ENTRIES * 16) {
            more.lines.push_str(&other.lines);
            more.versions = (Some(String::new()), feed.version.lock().clone().unwrap_or_default());
        }
        *unswept = Some(more);
    }

    pub fn take_unswept(&self) -> Vec<(usize, Unswept)> {
        self.feeds.iter().enumerate().filter_map(|(index, feed)| Some((index, feed.unswept.lock().take()?))).collect()
    }

    pub fn note_refresh(&self, index: usize) {
        self.feeds.get(index).into_iter().for_each(|feed| *feed.refreshed_at.lock() = Some(Timestamp::now()));
    }

    pub fn statuses(&self) -> Vec<FeedStatus> {
        let status = |feed: &Feed| FeedStatus {
            name: feed.name.clone(),
            entries: feed.hashes.read().as_ref().map(|hashes| hashes.len()),
            refreshed_at: *feed.refreshed_at.lock(),
        };
        self.feeds.iter().map(status).collect()
    }

    /// The narrowest entry that lists the URL, other than those whose findings are `cleared`.
    pub fn find(&self, url: &Canonical, cleared: &[String]) -> Option<Finding> {
        if self.feeds.is_empty() {
            return None;
        }
        let (whole, page) = (url.to_string(), url.host.len() + url.path.len());
        let parameters = whole.match_indices('&').map(|(at, _)| at).filter(|at| *at > page).take(QUERY_PREFIXES);
        let pages = [whole.len()].into_iter().chain(parameters).chain([page]).map(|end| Entry::Url(&whole[..end]));
        pages.chain([Entry::Host(&url.host)]).chain(url.domains().map(Entry::Domain)).find_map(|entry| {
            let hash = self.hasher.hash_one(entry);
            let feed = self
                .feeds
                .iter()
                .find(|feed| feed.hashes.read().as_ref().is_some_and(|all| all.binary_search(&hash).is_ok()))?;
            Some(Finding::listed_in_feed(&feed.name, &format!("{:.300}", entry.to_line())))
                .filter(|finding| !cleared.contains(&finding.name))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_reaches_as_far_as_it_says_and_its_keys_cover_that() {
        let feeds = Feeds::new(&["test".to_owned()]);
        let list = "0.0.0.0 exact.example\n*.wild.example\nhttp://shared.example/\nhttp://shared.example/a/\nhttp://shared.example/open?id=1";
        assert_eq!(feeds.load(0, list.as_bytes()), Ok(5));
        for (url, listed) in [
            ("https://EXACT.example./x", true),
            ("https://www.exact.example/", false),
            ("https://a.b.wild.example/", true),
            ("https://notwild.example/", false),
            ("https://shared.example/%61/?utm=1#x", true),
            ("https://shared.example/a/b", false),
            ("https://shared.example/open?id=1&utm=1", true),
            ("https://shared.example/open?id=12", false),
        ] {
            let (url, found) = (Canonical::of(url), feeds.find(&Canonical::of(url), &[]));
            assert_eq!(found.is_some(), listed, "{url}");
            assert!(
                found.is_none_or(|found| Entry::from_line(&found.name[5..]).keys().contains(&url.index_key())),
                "{url}"
            );
        }
    }

    #[test]
    fn a_bad_refresh_changes_nothing_and_a_good_one_says_what_is_new() {
        let feeds = Feeds::new(&["test".to_owned()]);
        feeds.load(0, b"a.example\nb.example").unwrap();
        feeds.take_unswept();
        assert!(
            ["", "<!doctype html>\n<a href=\"http://c.example/\">", "Rate limit exceeded"]
                .iter()
                .all(|bad| feeds.load(0, bad.as_bytes()).is_err())
        );
        assert!(feeds.find(&Canonical::of("a.example"), &[]).is_some());
        feeds.load(0, b"b.example\nc.example").unwrap();
        assert!(feeds.find(&Canonical::of("a.example"), &[]).is_none());
        assert_eq!(feeds.take_unswept()[0].1.lines, "c.example\n");
    }
}
