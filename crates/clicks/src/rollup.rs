//! One link's rollup for one day, and how they are stored.

use std::borrow::Cow;

use datasketches::hll::{HllSketch, HllType, HllUnion};
use linkwren_store::DailyRollup;
use serde::{Deserialize, Serialize};

use crate::classify::Visitor;

/// The names that a breakdown keeps for a link and day. Every country fits.
pub(crate) const MAX_NAMES: [usize; 5] = [250, 100, 100, 100, 100];
pub(crate) const OTHER: &str = "other";
/// 4,096 registers: a standard error of 1.6%, in 2 KiB at most.
const SKETCH_PRECISION: u8 = 12;
const FORMAT: u8 = 1;

/// Counts by name. What does not fit is not stored: it is the clicks minus these.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counts(pub Vec<(Cow<'static, str>, u64)>);

impl Counts {
    /// When it is full, the oldest of the smallest makes room. So a flood of one-off names cannot keep out a big one
    /// that comes late, and no name is ever given a click that was not its own.
    fn add(&mut self, name: &str, clicks: u64, cap: usize, keep: impl FnOnce() -> Cow<'static, str>) {
        if let Some((_, count)) = self.0.iter_mut().find(|(known, _)| known == name) {
            *count += clicks;
            return;
        }
        if self.0.len() >= cap {
            let smallest = self.0.iter().enumerate().min_by_key(|(_, (_, count))| *count);
            self.0.remove(smallest.map_or(0, |(index, _)| index));
        }
        // Most rollups only ever hold one name, and there are many of them.
        self.0.reserve_exact(usize::from(self.0.is_empty()));
        self.0.push((keep(), clicks));
    }
}

/// Stored as a format byte and then in postcard's encoding, so the fields and their order are fixed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Detail {
    /// By [`crate::classify::Machine`].
    pub machines: [u64; 3],
    /// The hour's start in minutes since 1970, its clicks and its bots.
    pub hours: Vec<(i64, u64, u64)>,
    /// Countries, referrers, devices, browsers and systems.
    pub breakdowns: [Counts; 5],
}

/// The same bytes, read without copying any name.
#[derive(Default, Deserialize)]
pub(crate) struct DetailRef<'a> {
    pub machines: [u64; 3],
    pub hours: Vec<(i64, u64, u64)>,
    #[serde(borrow)]
    pub breakdowns: [Vec<(&'a str, u64)>; 5],
}

/// Detail that cannot be read is no detail: its clicks then show under "other".
pub(crate) fn decode<'a, T: Deserialize<'a> + Default>(bytes: &'a [u8]) -> T {
    bytes.strip_prefix(&[FORMAT]).and_then(|bytes| postcard::from_bytes(bytes).ok()).unwrap_or_default()
}

/// One site, whichever of its doors the visitor left by.
fn site(host: &str) -> &str {
    let bare = ["www.", "m.", "l.", "lm."].iter().find_map(|door| host.strip_prefix(door));
    bare.filter(|bare| bare.contains('.')).unwrap_or(host)
}

impl Detail {
    fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(80);
        bytes.push(FORMAT);
        postcard::to_extend(self, bytes).unwrap_or_default()
    }

    fn add_to_hour(&mut self, hour: i64, clicks: u64, bots: u64) {
        match self.hours.iter_mut().rfind(|entry| entry.0 == hour) {
            Some(entry) => *entry = (hour, entry.1 + clicks, entry.2 + bots),
            None => {
                self.hours.reserve_exact(1);
                self.hours.push((hour, clicks, bots));
            }
        }
    }
}

/// Unique visitors over any number of days. Sketches are stored in the Apache DataSketches HLL format.
pub(crate) struct VisitorUnion(Option<HllUnion>);

impl VisitorUnion {
    pub fn new() -> Self {
        Self(HllUnion::new(SKETCH_PRECISION).ok())
    }

    pub fn add(&mut self, stored: &[u8]) {
        if let (Some(union), Ok(sketch)) = (&mut self.0, HllSketch::deserialize(stored)) {
            union.update(&sketch);
        }
    }

    /// The composite estimate depends only on who came, not in what order, so a rebuild gives the same number.
    pub fn estimate(&self) -> i64 {
        self.0.as_ref().map_or(0, |union| union.composite_estimate().round() as i64)
    }
}

/// What counting needs of an event.
pub(crate) struct Click<'a> {
    pub visitor: Visitor,
    pub visitor_id: i64,
    pub hour: i64,
    pub country: Option<&'a str>,
    pub referrer: Option<&'a str>,
}

#[derive(Default)]
pub(crate) struct RollupBuilder {
    clicks: i64,
    bots: i64,
    detail: Detail,
    visitors: Option<HllSketch>,
}

impl RollupBuilder {
    pub fn events(&self) -> i64 {
        self.clicks + self.bots
    }

    pub fn add(&mut self, &Click { visitor, visitor_id, hour, country, referrer }: &Click<'_>) {
        let person = match visitor {
            Visitor::Person(person) => person,
            Visitor::Machine(kind) => {
                self.bots += 1;
                self.detail.machines[kind as usize] += 1;
                return self.detail.add_to_hour(hour, 0, 1);
            }
        };
        self.clicks += 1;
        self.detail.add_to_hour(hour, 1, 0);
        let given = [country, referrer.map(site), None, None, None];
        let fixed = ["unknown", "direct", person.device, person.browser, person.system];
        for (index, counts) in self.detail.breakdowns.iter_mut().enumerate() {
            let keep = || given[index].map_or(fixed[index].into(), |name| name.to_owned().into());
            counts.add(given[index].unwrap_or(fixed[index]), 1, MAX_NAMES[index], keep);
        }
        if self.visitors.is_none() {
            self.visitors = HllSketch::new(SKETCH_PRECISION, HllType::Hll4).ok();
        }
        self.visitors.iter_mut().for_each(|sketch| sketch.update(visitor_id));
    }

    /// Roughly the memory that it takes, for keeping a bound.
    pub fn weight(&self) -> usize {
        let names: usize = self.detail.breakdowns.iter().map(|counts| counts.0.len()).sum();
        let referrers: usize = self.detail.breakdowns[1].0.iter().map(|(name, _)| name.len()).sum();
        400 + 60 * names
            + referrers
            + 24 * self.detail.hours.len()
            + self.visitors.as_ref().map_or(0, HllSketch::estimated_size)
    }

    pub fn build(&self) -> DailyRollup {
        let visitors = self.visitors.as_ref().map(HllSketch::serialize).unwrap_or_default();
        DailyRollup { clicks: self.clicks, bots: self.bots, visitors, detail: self.detail.encode() }
    }
}

/// The rollup of one link and day, with later ones on top.
pub(crate) fn merged(old: &DailyRollup, new: &DailyRollup) -> DailyRollup {
    let (mut detail, added): (Detail, DetailRef<'_>) = (decode(&old.detail), decode(&new.detail));
    std::iter::zip(&mut detail.machines, added.machines).for_each(|(sum, count)| *sum += count);
    added.hours.into_iter().for_each(|(hour, clicks, bots)| detail.add_to_hour(hour, clicks, bots));
    for ((sums, counts), cap) in detail.breakdowns.iter_mut().zip(added.breakdowns).zip(MAX_NAMES) {
        counts.into_iter().for_each(|(name, clicks)| sums.add(name, clicks, cap, || name.to_owned().into()));
    }
    let mut both = VisitorUnion::new();
    [&old.visitors, &new.visitors].into_iter().filter(|sketch| !sketch.is_empty()).for_each(|sketch| both.add(sketch));
    DailyRollup {
        clicks: old.clicks + new.clicks,
        bots: old.bots + new.bots,
        visitors: both
            .0
            .filter(|union| !union.is_empty())
            .map(|union| union.serialize(HllType::Hll4))
            .unwrap_or_default(),
        detail: detail.encode(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{classify::Classifier, event::Batch};

    fn builder(visits: impl Iterator<Item = (i64, String)>) -> RollupBuilder {
        let mut builder = RollupBuilder::default();
        let visitor = Classifier::new().classify(&Batch::of(1, &[(1, "2026-01-01T00:00:00Z")]).events[0]);
        for (visitor_id, referrer) in visits {
            builder.add(&Click { visitor, visitor_id, hour: 60, country: Some("SE"), referrer: Some(&referrer) });
        }
        builder
    }

    #[test]
    fn the_stored_format_is_small_and_does_not_change() {
        let stored = builder([(7, "a.example".to_owned())].into_iter()).build();
        assert_eq!(stored.detail, b"\x01\0\0\0\x01\x78\x01\0\x01\x02SE\x01\x01\x09a.example\x01\x01\x07desktop\x01\x01\x07Firefox\x01\x01\x05Linux\x01");
        assert_eq!(stored.visitors, [2, 1, 7, 12, 3, 8, 1, 0, 193, 233, 23, 5]);
    }

    #[test]
    fn visitors_merge_across_days_within_about_two_percent() {
        let mut errors = Vec::new();
        for trial in 0..10_i64 {
            let mut range = VisitorUnion::new();
            for day in 0..3 {
                let first = (trial << 32) + day * 5000;
                let morning = builder((first..first + 6000).map(|visitor| (visitor, String::new()))).build();
                let evening = builder((first + 4000..first + 10_000).map(|visitor| (visitor, String::new())));
                let whole = merged(&morning, &evening.build());
                assert!(whole.visitors.len() < 2200);
                range.add(&whole.visitors);
            }
            errors.push((range.estimate() as f64 / 20_000.0 - 1.0).powi(2));
        }
        assert!((errors.iter().sum::<f64>() / 10.0).sqrt() < 0.022);
    }

    #[test]
    fn a_big_referrer_that_comes_late_is_not_crowded_out() {
        let name = |n: i64| if n > 1000 && n % 10 == 0 { "big.example".to_owned() } else { format!("{n}.example") };
        let flushes = (0..400).map(|flush| builder((flush * 5..flush * 5 + 5).map(|n| (n, name(n)))).build());
        let stored = flushes.reduce(|stored, new| merged(&stored, &new));
        let referrers = &decode::<Detail>(&stored.unwrap().detail).breakdowns[1].0;
        assert_eq!(referrers.len(), 100);
        assert!(referrers.contains(&("big.example".into(), 99)));
    }
}
