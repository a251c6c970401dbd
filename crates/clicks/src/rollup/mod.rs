//! A day's clicks added up, for one link or for a workspace.

mod detail;
mod format;
mod visitors;

use datasketches::hll::{Coupon, HllSketch, HllType};
use linkwren_domain::{
    analytics::{DIMENSIONS, Source, site},
    links::routing::Choice,
    user_agent::{Person, UNKNOWN},
};
use linkwren_store::DailyRollup;

use self::{detail::Detail, visitors::SKETCH_PRECISION};
pub(crate) use self::{
    detail::{Caps, LINK_CAPS, UNNAMED, WORKSPACE_CAPS},
    format::StoredDetail,
    visitors::VisitorUnion,
};
use crate::{classify::Visitor, event::Event};

/// What counting needs of an event, but for who it was.
pub(crate) struct Click<'a> {
    pub visitor: Visitor,
    pub hour: i64,
    pub country: Option<&'a str>,
    pub referrer: Option<&'a str>,
    pub source: Source,
    pub route: Option<&'a str>,
}

impl<'a> Click<'a> {
    pub fn of(event: &'a Event, visitor: Visitor, hour: i64) -> Self {
        let (country, referrer, route) = (event.country.as_deref(), event.referrer.as_deref(), event.route.as_deref());
        Self { visitor, hour, country, referrer, source: event.source, route }
    }

    /// By [`linkwren_domain::analytics::Dimension`].
    pub fn names(&self, person: Person) -> [&'a str; DIMENSIONS] {
        [
            self.country.unwrap_or(UNKNOWN),
            self.referrer.map_or("direct", site),
            person.device,
            person.browser,
            person.system,
            self.source.as_str(),
            self.route.unwrap_or(Choice::DEFAULT_NAME),
        ]
    }
}

/// Adds up one link's clicks.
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

    pub fn add(&mut self, click: &Click<'_>, visitor: i64) {
        self.add_alike(click, 1);
        self.add_visitors(click.visitor, &[Coupon::from_value(visitor)]);
    }

    /// So many such clicks, without who made them.
    pub fn add_alike(&mut self, click: &Click<'_>, count: u64) {
        match click.visitor {
            Visitor::Machine(kind) => {
                self.bots += count.cast_signed();
                self.detail.add_bots(click.hour, kind, count);
            }
            Visitor::Person(person) => {
                self.clicks += count.cast_signed();
                self.detail.add_clicks(click.hour, click.names(person), count, LINK_CAPS);
            }
        }
    }

    /// Only people count.
    pub fn add_visitors(&mut self, kind: Visitor, visitors: &[Coupon]) {
        if let Visitor::Person(_) = kind {
            if self.visitors.is_none() {
                self.visitors = HllSketch::new(SKETCH_PRECISION, HllType::Hll4).ok();
            }
            self.visitors.iter_mut().for_each(|sketch| sketch.update_with_coupons(visitors.iter().copied()));
        }
    }

    /// Roughly the memory that it takes, for keeping a bound.
    pub fn weight(&self) -> usize {
        400 + self.detail.weight() + self.visitors.as_ref().map_or(0, HllSketch::estimated_size)
    }

    pub fn build(&mut self) -> DailyRollup {
        let visitors = self.visitors.as_ref().map(HllSketch::serialize).unwrap_or_default();
        DailyRollup { clicks: self.clicks, bots: self.bots, visitors, detail: self.detail.encode(LINK_CAPS) }
    }

    /// Keeps its memory, for the next link.
    pub fn clear(&mut self) {
        self.detail.clear();
        (self.clicks, self.bots, self.visitors) = (0, 0, None);
    }
}

/// Adds up rollups of one day, the later on top of the earlier.
pub(crate) struct RollupSum {
    caps: Caps,
    clicks: i64,
    bots: i64,
    detail: Detail,
    visitors: VisitorUnion,
}

impl RollupSum {
    pub fn new(caps: Caps) -> Self {
        Self { caps, clicks: 0, bots: 0, detail: Detail::default(), visitors: VisitorUnion::new() }
    }

    pub fn of<'a>(caps: Caps, rollups: impl IntoIterator<Item = &'a DailyRollup>) -> DailyRollup {
        Self::new(caps).only(rollups)
    }

    /// The sum of these alone. It keeps its memory, for the next.
    pub fn only<'a>(&mut self, rollups: impl IntoIterator<Item = &'a DailyRollup>) -> DailyRollup {
        self.detail.clear();
        (self.clicks, self.bots, self.visitors) = (0, 0, VisitorUnion::new());
        rollups.into_iter().for_each(|rollup| self.add(rollup));
        self.build()
    }

    pub fn add(&mut self, rollup: &DailyRollup) {
        (self.clicks, self.bots) = (self.clicks + rollup.clicks, self.bots + rollup.bots);
        self.detail.add_stored(&StoredDetail::of(rollup), self.caps);
        self.visitors.add(&rollup.visitors);
    }

    pub fn build(&mut self) -> DailyRollup {
        let (visitors, detail) = (self.visitors.stored(), self.detail.encode(self.caps));
        DailyRollup { clicks: self.clicks, bots: self.bots, visitors, detail }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{classify::Classifier, event::Batch};

    fn rollup(visits: impl Iterator<Item = (i64, String, String)>) -> DailyRollup {
        let mut builder = RollupBuilder::default();
        let event = &Batch::of(1, &[(1, "2026-01-01T00:00:00Z")]).events[0];
        let visitor = Classifier::new().classify(event);
        for (visitor_id, country, referrer) in visits {
            let (country, referrer) = (Some(&*country), Some(&*referrer));
            builder.add(&Click { country, referrer, ..Click::of(event, visitor, 60) }, visitor_id);
        }
        builder.build()
    }

    fn from(referrer: &str, visitor: i64) -> (i64, String, String) {
        (visitor, "SE".to_owned(), referrer.to_owned())
    }

    #[test]
    fn the_stored_format_is_small_and_does_not_change() {
        let stored = rollup([from("a.example", 7)].into_iter());
        let names = "\x01\x02SE\x01\x01\x09a.example\x01\x01\x07desktop\x01\x01\x07Firefox\x01\x01\x05Linux\x01";
        let expected = format!("\x02\0\0\0\x01\x78\x01\0{names}\x01\x04link\x01\x01\x07default\x01\0\x7f\x01");
        assert_eq!(stored.detail, expected.as_bytes());
        assert_eq!(stored.visitors, [2, 1, 7, 12, 3, 8, 1, 0, 193, 233, 23, 5]);

        let released = DailyRollup { detail: format!("\x01\0\0\0\x01\x78\x01\0{names}").into(), ..stored.clone() };
        let both = RollupSum::of(LINK_CAPS, [&released, &stored]);
        let both = StoredDetail::of(&both);
        assert_eq!([&both.names[1], &both.names[5]], [&[("a.example", 2)], &[("link", 2)]]);
        assert_eq!((both.unjoined, both.cells().collect::<Vec<_>>()), (1, vec![([1; DIMENSIONS], 1)]));
    }

    #[test]
    fn visitors_merge_across_days_within_about_two_percent() {
        let mut errors = Vec::new();
        for trial in 0..10_i64 {
            let mut range = VisitorUnion::new();
            for day in 0..3 {
                let first = (trial << 32) + day * 5000;
                let morning = rollup((first..first + 6000).map(|visitor| from("", visitor)));
                let evening = rollup((first + 4000..first + 10_000).map(|visitor| from("", visitor)));
                let whole = RollupSum::of(LINK_CAPS, [&morning, &evening]);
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
        let flushes = (0..400).map(|flush| rollup((flush * 5..flush * 5 + 5).map(|n| from(&name(n), n))));
        let stored = flushes.reduce(|stored, new| RollupSum::of(LINK_CAPS, [&stored, &new])).unwrap();
        let detail = StoredDetail::of(&stored);
        assert_eq!(detail.names[1].len(), 100);
        let place = detail.names[1].iter().position(|entry| *entry == ("big.example", 99)).unwrap() as u16 + 1;
        assert_eq!(detail.cells().filter(|(cell, _)| cell[1] == place).map(|(_, clicks)| clicks).sum::<u64>(), 99);
        assert_eq!(detail.cells().map(|(_, clicks)| clicks).sum::<u64>(), 2000);
    }

    #[test]
    fn the_commonest_combinations_are_kept_in_bounded_space() {
        let visit = |n: i64| match n % 5 {
            0 => from("big.example", n),
            _ => (n, format!("{}", n % 199), format!("{}.example", n % 97)),
        };
        let stored = rollup((0..20_000).map(visit));
        let detail = StoredDetail::of(&stored);
        assert_eq!(detail.cells().count(), LINK_CAPS.cells);
        assert_eq!(detail.cells().map(|(_, clicks)| clicks).max(), Some(4000));
        assert_eq!(detail.names[0].iter().map(|(_, clicks)| clicks).sum::<u64>(), 20_000);
        assert!(stored.detail.len() < 7000, "{}", stored.detail.len());
    }
}
