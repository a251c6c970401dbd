//! Clicks that wait to be counted, in sorted runs of five to eight bytes a click. The more of them fit in memory, the
//! more of a link's clicks one write takes.

use std::ops::Range;

use datasketches::hll::Coupon;
use linkwren_domain::ids::LinkId;

/// So many are sorted within the processor's cache.
const RUN_CLICKS: usize = 1 << 17;

#[derive(Clone, Copy)]
pub(super) struct PendingClick {
    pub link: LinkId,
    /// Clicks that are alike but for their link and their visitor have the same number.
    pub kind: u32,
    pub visitor: Coupon,
}

struct Run {
    /// For each link and kind, in postcard's encoding: the step from the link before, the kind and its clicks.
    groups: Vec<u8>,
    visitors: Vec<Coupon>,
}

#[derive(Default)]
pub(super) struct Runs {
    unsorted: Vec<PendingClick>,
    sorted: Vec<Run>,
}

impl Runs {
    pub fn push(&mut self, click: PendingClick) {
        self.unsorted.push(click);
        if self.unsorted.len() == RUN_CLICKS {
            self.end_run();
        }
    }

    pub fn bytes(&self) -> usize {
        let sorted = self.sorted.iter().map(|run| run.groups.len() + size_of_val(&run.visitors[..]));
        size_of_val(&self.unsorted[..]) + sorted.sum::<usize>()
    }

    fn end_run(&mut self) {
        self.unsorted.sort_unstable_by_key(|click| (click.link, click.kind));
        let (mut groups, mut before) = (Vec::new(), 0);
        for alike in self.unsorted.chunk_by(|a, b| (a.link, a.kind) == (b.link, b.kind)) {
            let PendingClick { link: LinkId(link), kind, .. } = alike[0];
            groups = postcard::to_extend(&(link.wrapping_sub(before), kind, alike.len()), groups).unwrap_or_default();
            before = link;
        }
        groups.shrink_to_fit();
        self.sorted.push(Run { groups, visitors: self.unsorted.drain(..).map(|click| click.visitor).collect() });
    }

    pub fn merge(mut self) -> Merge {
        self.end_run();
        Merge { cursors: self.sorted.iter().map(Cursor::first).collect(), runs: self.sorted }
    }
}

/// At a group of a run.
#[derive(Default)]
struct Cursor {
    /// `None` at the end.
    link: Option<LinkId>,
    kind: u32,
    visitors: Range<usize>,
    next_byte: usize,
}

impl Cursor {
    fn first(run: &Run) -> Self {
        Self::default().next(run)
    }

    fn next(&self, run: &Run) -> Self {
        let read = postcard::take_from_bytes::<(i64, u32, usize)>(&run.groups[self.next_byte..]);
        read.map_or_else(
            |_| Self::default(),
            |((step, kind, clicks), rest)| Self {
                link: Some(LinkId(self.link.map_or(0, |link| link.0).wrapping_add(step))),
                kind,
                visitors: self.visitors.end..self.visitors.end + clicks,
                next_byte: run.groups.len() - rest.len(),
            },
        )
    }
}

/// Goes through the links in the order of their ids.
pub(super) struct Merge {
    runs: Vec<Run>,
    cursors: Vec<Cursor>,
}

impl Merge {
    /// Calls `each` with the next link's kinds and their visitors. A kind can come more than once.
    pub fn next_link(&mut self, mut each: impl FnMut(u32, &[Coupon])) -> Option<LinkId> {
        let link = self.cursors.iter().filter_map(|cursor| cursor.link).min()?;
        for (cursor, run) in std::iter::zip(&mut self.cursors, &self.runs) {
            while cursor.link == Some(link) {
                each(cursor.kind, &run.visitors[cursor.visitors.clone()]);
                *cursor = cursor.next(run);
            }
        }
        Some(link)
    }

    pub fn is_done(&self) -> bool {
        self.cursors.iter().all(|cursor| cursor.link.is_none())
    }

    pub fn rewind(&mut self) {
        self.cursors = self.runs.iter().map(Cursor::first).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_click_comes_back_under_its_link_from_a_few_bytes() {
        let links = |n: i64| LinkId([0, i64::MAX, -5, n % 5000, n * 7][n as usize % 5]);
        let mut clicks = Vec::from_iter((0..300_000).map(|n| (links(n), n as u32 % 3, Coupon::from_value(n))));
        let mut runs = Runs::default();
        clicks.iter().for_each(|&(link, kind, visitor)| runs.push(PendingClick { link, kind, visitor }));
        assert!(runs.bytes() < 7 * clicks.len(), "{}", runs.bytes());

        let (mut merge, mut merged, mut own) = (runs.merge(), Vec::new(), Vec::new());
        while let Some(link) = merge.next_link(|kind, visitors| own.extend(visitors.iter().map(|it| (kind, *it)))) {
            own.sort_unstable();
            merged.extend(own.drain(..).map(|(kind, visitor)| (link, kind, visitor)));
        }
        clicks.sort_unstable();
        assert!(merged == clicks);
    }
}
