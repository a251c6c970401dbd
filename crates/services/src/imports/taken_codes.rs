//! Which spellings are spoken for. Only hashes are kept, so that a dry run can remember a whole file.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

use linkwren_domain::{
    ids::DomainId,
    links::{Link, alias::fold, code},
};

/// About 70 MB. A dry run that gets this far forgets its earlier rows.
const MAX_ENTRIES: usize = 3_000_000;

#[derive(Hash)]
enum Key<'a> {
    Exact(DomainId, &'a str),
    Alias(DomainId, &'a str),
    /// The alias that would shadow an imported code.
    Shadow(DomainId, &'a str),
}

/// The destinations under which a row counts as this very link: its first, and its present one.
type Same = [u32; 2];
const NONE: u32 = 0;
const DELETED: u32 = 1;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Availability {
    Free,
    Already,
    Taken,
    /// By a link of the same owner that was deleted.
    Retired,
    /// Visitors who type this code reach another link today.
    Captures,
}

#[derive(Default)]
pub(super) struct TakenCodes {
    held: HashMap<u64, Same>,
    hasher: RandomState,
}

/// What the short host tries for a code, in order.
fn spellings(code: &str) -> impl Iterator<Item = &str> {
    code::spellings(code).chain(code::previewed(code).into_iter().flat_map(code::spellings))
}

/// The generated codes that the link would answer to, being an alias.
pub(super) fn lookalikes(link: &Link) -> Vec<String> {
    if link.is_alias { code::generated_spellings(&fold(&link.code)) } else { Vec::new() }
}

/// All that must be held before [`TakenCodes::availability`] is asked about this link.
pub(super) fn spellings_of(link: &Link) -> Vec<String> {
    spellings(&link.code).map(str::to_owned).chain(lookalikes(link)).collect()
}

impl TakenCodes {
    fn digest(&self, destination: Option<&str>) -> u32 {
        (self.hasher.hash_one(destination) as u32).max(DELETED + 1)
    }

    fn get(&self, key: Key<'_>) -> Option<&Same> {
        self.held.get(&self.hasher.hash_one(key))
    }

    /// Only a link that the importer `may_know` can turn out to be one of the rows.
    pub fn hold(&mut self, link: &Link, may_know: bool, same_owner: bool) {
        let same = match link.state.deleted {
            _ if !may_know => [NONE; 2],
            true if same_owner => [DELETED, self.digest(None)],
            _ => [self.digest(link.original.as_deref()), self.digest(link.destination())],
        };
        let (domain, folded) = (link.domain, fold(&link.code));
        let key = if link.is_alias { Key::Alias(domain, &folded) } else { Key::Exact(domain, &link.code) };
        self.held.insert(self.hasher.hash_one(key), same);
        if !link.is_alias && !code::looks_generated(&link.code) {
            self.held.insert(self.hasher.hash_one(Key::Shadow(domain, &folded)), same);
        }
    }

    /// Of the link's code, if it were on this domain.
    pub fn availability(&self, domain: DomainId, link: &Link) -> Availability {
        let holder = |spelling: &str| {
            self.get(Key::Exact(domain, spelling)).or_else(|| self.get(Key::Alias(domain, &fold(spelling))))
        };
        match holder(&link.code) {
            Some(same) if same.contains(&self.digest(link.destination())) => Availability::Already,
            Some([DELETED, _]) => Availability::Retired,
            Some(_) => Availability::Taken,
            None if link.is_alias && self.get(Key::Shadow(domain, &fold(&link.code))).is_some() => Availability::Taken,
            None if lookalikes(link).iter().any(|code| self.get(Key::Exact(domain, code)).is_some()) => {
                Availability::Taken
            }
            None if spellings(&link.code).skip(1).any(|spelling| holder(spelling).is_some()) => Availability::Captures,
            None => Availability::Free,
        }
    }

    pub fn keep_within_bounds(&mut self) {
        if self.held.len() > MAX_ENTRIES {
            self.held.clear();
        }
    }
}
