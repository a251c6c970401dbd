//! Which spellings are spoken for. Only hashes are kept, so that a dry run can remember a whole file.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

use linkwren_domain::{
    accounts::Role,
    links::{Alias, Link, code},
};

/// About 70 MB. A dry run that gets this far forgets its earlier rows.
const MAX_ENTRIES: usize = 3_000_000;

#[derive(Hash)]
enum Key<'a> {
    Exact(&'a str),
    Alias(&'a str),
    /// The alias that would shadow an imported code.
    Shadow(&'a str),
}

/// The destinations under which a row counts as this very link: its first, and its present one.
type Same = [u32; 2];
const NONE: u32 = 0;
const ANY: u32 = 1;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Availability {
    Free,
    Already,
    Taken,
    /// Visitors who type this code reach another link today.
    Captures,
}

#[derive(Default)]
pub(super) struct TakenCodes {
    held: HashMap<u64, Same>,
    hasher: RandomState,
}

/// What the short host tries for a code, in order.
pub(super) fn spellings(code: &str) -> impl Iterator<Item = &str> {
    code::spellings(code).chain(code::previewed(code).into_iter().flat_map(code::spellings))
}

impl TakenCodes {
    fn digest(&self, destination: Option<&str>) -> u32 {
        (self.hasher.hash_one(destination) as u32).max(ANY + 1)
    }

    fn get(&self, key: Key<'_>) -> Option<&Same> {
        self.held.get(&self.hasher.hash_one(key))
    }

    /// Only a link that the importer `may_know` can turn out to be one of the rows. Deletion erased what a link was,
    /// so a deleted one of the same owner is taken to be any row with its code.
    pub fn hold(&mut self, link: &Link, may_know: bool, same_owner: bool) {
        let same = match link.state.deleted {
            _ if !may_know => [NONE; 2],
            true if same_owner => [ANY; 2],
            _ => [self.digest(link.original.as_deref()), self.digest(link.destination())],
        };
        let folded = link.code.to_ascii_lowercase();
        let key = if link.is_alias { Key::Alias(&folded) } else { Key::Exact(&link.code) };
        self.held.insert(self.hasher.hash_one(key), same);
        if !link.is_alias && Alias::parse(&link.code, Role::Admin).is_ok() {
            self.held.insert(self.hasher.hash_one(Key::Shadow(&folded)), same);
        }
    }

    pub fn availability(&self, link: &Link) -> Availability {
        let holder = |spelling: &str| {
            self.get(Key::Exact(spelling)).or_else(|| self.get(Key::Alias(&spelling.to_ascii_lowercase())))
        };
        match holder(&link.code) {
            Some(same) if same.contains(&ANY) || same.contains(&self.digest(link.destination())) => {
                Availability::Already
            }
            Some(_) => Availability::Taken,
            None if link.is_alias && self.get(Key::Shadow(&link.code.to_ascii_lowercase())).is_some() => {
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
