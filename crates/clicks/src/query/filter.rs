//! Which of a rollup's clicks pass some filters.

use linkwren_domain::analytics::{DIMENSIONS, Filters, Gaps};
use linkwren_store::DailyRollup;

use crate::rollup::{StoredDetail, UNNAMED};

#[derive(Default)]
pub(super) struct Passed {
    pub clicks: i64,
    /// They may pass too.
    pub unsorted: i64,
    pub gaps: Gaps,
    /// The clicks of each name, in the order of [`StoredDetail::names`].
    pub by_name: [Vec<u64>; DIMENSIONS],
}

/// `None` without filters, for which nothing is decoded.
pub(super) fn passed(filters: &Filters, rollup: &DailyRollup) -> Option<Passed> {
    (!filters.is_empty()).then(|| apply(filters, rollup, &StoredDetail::of(rollup)))
}

/// There must be at least one filter. A single one is answered by its breakdown, which is whole where the combinations
/// are not.
pub(super) fn apply(filters: &Filters, rollup: &DailyRollup, detail: &StoredDetail<'_>) -> Passed {
    let all = rollup.clicks.unsigned_abs();
    let (mut wanted, mut most, mut alone) = (Vec::new(), all, 0);
    for (dimension, name) in filters.iter() {
        let names = &detail.names[dimension as usize];
        let at = names.iter().position(|(known, _)| *known == name);
        alone = at.map_or(0, |at| names[at].1);
        most = most.min(alone + all.saturating_sub(names.iter().map(|(_, clicks)| clicks).sum()));
        wanted.push((dimension as usize, at.map(|at| at as u16 + 1)));
    }
    if most == 0 {
        return Passed::default();
    }
    let mut by_name = detail.names.each_ref().map(|names| vec![0; names.len()]);
    let (mut joined, mut in_doubt) = (0, all);
    for (cell, clicks) in detail.cells() {
        if wanted.iter().all(|(dimension, place)| Some(cell[*dimension]) == *place) {
            joined += clicks;
            for (sums, place) in std::iter::zip(&mut by_name, cell) {
                sums.get_mut(usize::from(place).wrapping_sub(1)).into_iter().for_each(|sum| *sum += clicks);
            }
        } else if wanted
            .iter()
            .all(|(dimension, place)| cell[*dimension] == place.unwrap_or(UNNAMED) || cell[*dimension] == UNNAMED)
        {
            continue;
        }
        in_doubt = in_doubt.saturating_sub(clicks);
    }
    let clicks = if wanted.len() == 1 { alone } else { joined };
    for (dimension, place) in wanted {
        place.into_iter().for_each(|place| by_name[dimension][usize::from(place) - 1] = clicks);
    }
    let unsorted = most.min(joined + in_doubt).saturating_sub(clicks);
    let missed = (clicks + unsorted).saturating_sub(joined);
    let gaps = Gaps { predates_filters: missed > 0 && detail.unjoined > 0, capped: missed > detail.unjoined };
    Passed { clicks: clicks.cast_signed(), unsorted: unsorted.cast_signed(), gaps, by_name }
}
