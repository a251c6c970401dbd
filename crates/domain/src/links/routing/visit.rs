//! What a link may know of a visitor when it decides.

use std::{borrow::Cow, cell::OnceCell, net::IpAddr};

use jiff::Timestamp;

use crate::user_agent::Person;

/// A language that is wanted less than this is one that the visitor only gets by in.
const LEAST_QUALITY: f32 = 0.9;
/// Rules see this many of each.
const MOST_LANGUAGES: usize = 20;
const MOST_PAIRS: usize = 200;

type Pair<'a> = (Cow<'a, str>, Cow<'a, str>);

pub struct Visit<'a> {
    pub person: Person,
    pub country: Option<&'a str>,
    pub address: Option<IpAddr>,
    /// As it was sent, without the question mark.
    pub query: &'a str,
    pub at: Timestamp,
    /// Evenly spread over visitors, and the same whenever one comes back to a link.
    pub lot: u64,
    /// One bit for each rule, from the lowest, that is known not to hold. It only saves time.
    pub ruled_out: u64,
    accept_language: &'a str,
    languages: OnceCell<Vec<&'a str>>,
    pairs: OnceCell<Vec<Pair<'a>>>,
}

impl<'a> Visit<'a> {
    /// By someone of whom nothing more is known.
    pub fn new(person: Person, accept_language: &'a str, query: &'a str, at: Timestamp) -> Self {
        let (languages, pairs) = (OnceCell::new(), OnceCell::new());
        Self {
            person,
            country: None,
            address: None,
            query,
            at,
            lot: 0,
            ruled_out: 0,
            accept_language,
            languages,
            pairs,
        }
    }

    pub(super) fn languages(&self) -> &[&'a str] {
        self.languages.get_or_init(|| {
            let wanted = |item: &'a str| {
                let Some((tag, quality)) = item.split_once(';') else { return Some(item.trim()) };
                let quality: f32 = quality.split_once('=')?.1.trim().parse().ok()?;
                (quality >= LEAST_QUALITY).then_some(tag.trim())
            };
            self.accept_language.split(',').take(MOST_LANGUAGES).filter_map(wanted).collect()
        })
    }

    /// Of the query, decoded.
    pub(super) fn pairs(&self) -> &[Pair<'a>] {
        self.pairs.get_or_init(|| url::form_urlencoded::parse(self.query.as_bytes()).take(MOST_PAIRS).collect())
    }
}
