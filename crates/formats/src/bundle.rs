//! A whole installation, ours or another shortener's, as JSON with one [`Entry`] on each line. The head is first and the
//! end last, and a link's days follow it in order. These are stored, so fields keep their spelling.

use std::{
    io::{BufRead, Read},
    ops::ControlFlow,
};

use linkwren_domain::{Result, accounts::Role, analytics::MAX_DAYS, workspaces::MemberRole};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use crate::day::Day;
use crate::record::{Place, unreadable};

pub const VERSION: u32 = 1;
/// Of a day.
pub const LAST_YEAR: i16 = 2100;
pub const MEDIA_TYPE: &str = "application/jsonl";
pub const EXTENSION: &str = "jsonl";
/// As [`Head::source`], any other shortener.
pub const FOREIGN: &str = "";
pub(crate) const START: &[u8] = br#"{"linkwren""#;
const MAX_LINE: u64 = 2 << 20;
/// Of one link's days, and of all that is not a link.
const MAX_BYTES: usize = 48 << 20;
const MAX_HITS: i64 = 1_000_000_000_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Linkwren(Head),
    Account(Account),
    Team(Team),
    Domain(Domain),
    /// As in a JSON export, or as its shortener's API gave it.
    Link(Value),
    Day(Day),
    End(End),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Head {
    pub version: u32,
    /// Tells one installation of ours from another.
    pub source: String,
    /// That which cut the days.
    pub time_zone: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Account {
    /// Or the name of a service key, which is only here as the maker of links.
    pub email: String,
    pub role: Role,
    pub is_service: bool,
    pub deactivated: bool,
    pub suspended: bool,
    pub signed_itself_up: bool,
    pub is_proven: bool,
    pub time_zone: Option<String>,
    pub default_domain: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Team {
    pub name: String,
    pub members: Vec<(String, MemberRole)>,
    pub suspension: Option<String>,
    pub default_domain: Option<String>,
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Domain {
    /// `None` for the main one.
    pub host: Option<String>,
    pub also: Vec<String>,
    pub workspaces: Vec<String>,
    pub root_redirect: Option<String>,
    pub not_found_redirect: Option<String>,
    pub fallback_to_main: bool,
    pub free_aliases: bool,
    pub closed: bool,
    pub name: Option<String>,
    /// A `data:` URL.
    pub logo: Option<String>,
    pub apple: Option<String>,
    pub android: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct End {
    /// How many links its source counted.
    pub links: u64,
    /// What was left out, in sentences.
    pub notes: Vec<String>,
}

impl Entry {
    pub fn write(&self, into: &mut Vec<u8>) {
        into.extend(serde_json::to_vec(self).unwrap_or_default());
        into.push(b'\n');
    }
}

/// All but the links.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Setup {
    pub head: Head,
    pub accounts: Vec<Account>,
    pub teams: Vec<Team>,
    pub domains: Vec<Domain>,
    pub end: End,
}

impl Setup {
    pub fn is_own(&self) -> bool {
        self.head.source != FOREIGN
    }
}

pub(crate) type EachLink<'a> = dyn FnMut(Place, Value, Vec<Day>) -> ControlFlow<()> + 'a;

pub(crate) fn read(mut text: impl BufRead, each: &mut EachLink<'_>) -> Result<Setup> {
    let (mut setup, mut has_ended, mut bytes) = (Setup::default(), false, Vec::new());
    let mut link: Option<(Place, Value, Vec<Day>)> = None;
    let (mut day_bytes, mut setup_bytes) = (0, 0);
    for line in 1.. {
        bytes.clear();
        if text.by_ref().take(MAX_LINE).read_until(b'\n', &mut bytes).map_err(unreadable)? == 0 {
            break;
        }
        let damaged = |cause: &str| unreadable(format!("line {line} is damaged: {cause}"));
        let entry = match serde_json::from_slice(&bytes) {
            _ if bytes.trim_ascii().is_empty() => continue,
            _ if has_ended => return Err(damaged("it comes after the end")),
            Err(error) if error.is_eof() && !bytes.ends_with(b"\n") && (bytes.len() as u64) < MAX_LINE => break,
            entry => entry.map_err(|error| damaged(&format!("{:.200}", error.to_string())))?,
        };
        if !matches!(entry, Entry::Day(_))
            && link.take().is_some_and(|(place, it, days)| each(place, it, days).is_break())
        {
            return Ok(setup);
        }
        match entry {
            Entry::Link(fields) => (link, day_bytes) = (Some((Place { line, item: None }, fields, Vec::new())), 0),
            Entry::Day(day) => {
                let (.., days) = link.as_mut().ok_or_else(|| damaged("its day follows no link"))?;
                let is_sound = [day.clicks, day.bots].iter().all(|hits| (0..=MAX_HITS).contains(hits))
                    && (1970..=LAST_YEAR).contains(&day.day.year())
                    && days.last().is_none_or(|last| last.day < day.day);
                is_sound
                    .then_some(())
                    .ok_or_else(|| damaged("its day is out of order, or its counts are out of range"))?;
                day_bytes += bytes.len();
                days.push(day);
                if day_bytes > MAX_BYTES || days.len() as i64 > MAX_DAYS {
                    return Err(unreadable(format!("the link before line {line} has too many figures")));
                }
            }
            Entry::Linkwren(head) if head.version > VERSION => {
                return Err(unreadable("it is from a later Linkwren. Upgrade this one first"));
            }
            Entry::Linkwren(head) => setup.head = head,
            Entry::Account(account) => setup.accounts.push(account),
            Entry::Team(team) => setup.teams.push(team),
            Entry::Domain(domain) => setup.domains.push(domain),
            Entry::End(end) => (setup.end, has_ended) = (end, true),
        }
        setup_bytes += if link.is_none() { bytes.len() } else { 0 };
        if setup_bytes > MAX_BYTES {
            return Err(unreadable("it has more than 48 MiB of accounts, workspaces and domains"));
        }
    }
    if has_ended { Ok(setup) } else { Err(unreadable("its end is missing, so it was cut short. Export it again")) }
}
