//! Hours, breakdowns and combinations while they are being added up, in bounded memory.
//!
//! Over a cap, the oldest of the smallest make room. So a flood of one-offs cannot keep out something big that comes
//! late, and nothing is ever given a click that was not its own.

use std::cmp::Reverse;

use compact_str::CompactString;
use foldhash::HashMap;
use linkwren_domain::analytics::DIMENSIONS;

use super::format::{Cell, Hour, StoredDetail};
use crate::classify::Machine;

/// What a day keeps.
#[derive(Clone, Copy)]
pub(crate) struct Caps {
    pub names: [usize; DIMENSIONS],
    pub cells: usize,
}

/// Every country fits.
pub(crate) const LINK_CAPS: Caps = Caps { names: [250, 100, 100, 100, 100, 100, 100], cells: 1000 };
pub(crate) const WORKSPACE_CAPS: Caps = Caps { names: [250, 250, 100, 100, 100, 100, 100], cells: 5000 };
/// In a cell, the place of a name that was not kept.
pub(crate) const UNNAMED: u16 = 0;

#[derive(Default)]
pub(super) struct Detail {
    machines: [u64; 3],
    hours: Vec<Hour>,
    /// The oldest first.
    names: [Vec<(CompactString, u64)>; DIMENSIONS],
    unjoined: u64,
    /// The same.
    cells: Vec<(Cell, u64)>,
    index_of_cell: HashMap<Cell, usize>,
    /// Kept only for its memory.
    places: Option<Box<[Vec<u16>; DIMENSIONS]>>,
}

/// Whether each is among the `cap` that stay.
fn survivors<T>(counted: &[(T, u64)], cap: usize) -> Vec<bool> {
    let mut ranked: Vec<(u64, usize)> = counted.iter().enumerate().map(|(at, (_, clicks))| (*clicks, at)).collect();
    ranked.select_nth_unstable_by_key(cap, |rank| Reverse(*rank));
    let mut stays = vec![false; counted.len()];
    ranked.iter().take(cap).for_each(|(_, at)| stays[*at] = true);
    stays
}

fn keep<T>(items: &mut Vec<T>, stays: &[bool]) {
    let mut stays = stays.iter();
    items.retain(|_| stays.next() == Some(&true));
}

impl Detail {
    pub fn add_bots(&mut self, hour: i64, kind: Machine, count: u64) {
        self.machines[kind as usize] += count;
        self.add_to_hour((hour, 0, count));
    }

    pub fn add_clicks(&mut self, hour: i64, names: [&str; DIMENSIONS], count: u64, caps: Caps) {
        self.add_to_hour((hour, count, 0));
        let cell = std::array::from_fn(|dimension| self.add_to_name(dimension, names[dimension], count));
        self.add_to_cell(cell, count);
        self.trim(caps, 2);
    }

    pub fn add_stored(&mut self, stored: &StoredDetail<'_>, caps: Caps) {
        std::iter::zip(&mut self.machines, stored.machines).for_each(|(sum, count)| *sum += count);
        stored.hours.iter().for_each(|hour| self.add_to_hour(*hour));
        self.unjoined += stored.unjoined;
        if self.names.iter().all(Vec::is_empty) {
            // Nothing has to be looked for, and every place stays what it is.
            for (ours, names) in std::iter::zip(&mut self.names, &stored.names) {
                ours.extend(names.iter().map(|(name, clicks)| ((*name).into(), *clicks)));
            }
            return stored.cells().for_each(|(cell, clicks)| self.add_to_cell(cell, clicks));
        }
        let mut places = self.places.take().unwrap_or_default();
        for (dimension, places) in places.iter_mut().enumerate() {
            let named = stored.names[dimension].iter().map(|(name, clicks)| self.add_to_name(dimension, name, *clicks));
            places.clear();
            places.extend([UNNAMED].into_iter().chain(named));
        }
        stored.cells().for_each(|(cell, clicks)| self.add_to_cell(moved(cell, &places), clicks));
        self.places = Some(places);
        self.trim(caps, 2);
    }

    fn add_to_hour(&mut self, (hour, clicks, bots): Hour) {
        match self.hours.iter_mut().rfind(|entry| entry.0 == hour) {
            Some(entry) => *entry = (hour, entry.1 + clicks, entry.2 + bots),
            None => self.hours.push((hour, clicks, bots)),
        }
    }

    /// Returns its place.
    fn add_to_name(&mut self, dimension: usize, name: &str, clicks: u64) -> u16 {
        let names = &mut self.names[dimension];
        let at = names.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            // Most rollups only ever hold one name, and there are many of them.
            names.reserve_exact(usize::from(names.is_empty()));
            names.push((name.into(), 0));
            names.len() - 1
        });
        names[at].1 += clicks;
        at as u16 + 1
    }

    fn add_to_cell(&mut self, cell: Cell, clicks: u64) {
        let at = *self.index_of_cell.entry(cell).or_insert_with(|| {
            self.cells.push((cell, 0));
            self.cells.len() - 1
        });
        self.cells[at].1 += clicks;
    }

    /// Down to the caps, wherever it has grown past `slack` times its cap.
    fn trim(&mut self, caps: Caps, slack: usize) {
        let is_over = |(names, cap): (&Vec<(CompactString, u64)>, usize)| names.len() > cap * slack;
        if std::iter::zip(&self.names, caps.names).any(is_over) {
            let places: [Vec<u16>; DIMENSIONS] = std::array::from_fn(|dimension| {
                let (names, cap) = (&mut self.names[dimension], caps.names[dimension]);
                let stays = if names.len() > cap { survivors(names, cap) } else { vec![true; names.len()] };
                keep(names, &stays);
                let mut last = UNNAMED;
                let places = stays.into_iter().map(|stays| {
                    last += u16::from(stays);
                    if stays { last } else { UNNAMED }
                });
                [UNNAMED].into_iter().chain(places).collect()
            });
            self.index_again(|cell| moved(cell, &places));
        }
        if self.cells.len() > caps.cells * slack {
            let stays = survivors(&self.cells, caps.cells);
            keep(&mut self.cells, &stays);
            self.index_again(|cell| cell);
        }
    }

    fn index_again(&mut self, renamed: impl Fn(Cell) -> Cell) {
        self.index_of_cell.clear();
        std::mem::take(&mut self.cells).into_iter().for_each(|(cell, clicks)| self.add_to_cell(renamed(cell), clicks));
    }

    pub fn weight(&self) -> usize {
        let [_, referrers, ..] = &self.names;
        let names: usize = self.names.iter().map(Vec::len).sum();
        60 * names + 250 * referrers.len() + 24 * self.hours.len() + 80 * self.cells.len()
    }

    pub fn clear(&mut self) {
        (self.machines, self.unjoined) = Default::default();
        self.hours.clear();
        self.names.iter_mut().for_each(Vec::clear);
        self.cells.clear();
        self.index_of_cell.clear();
    }

    pub fn encode(&mut self, caps: Caps) -> Vec<u8> {
        self.trim(caps, 1);
        let stored = StoredDetail {
            machines: self.machines,
            hours: self.hours.clone(),
            names: self.names.each_ref().map(|names| names.iter().map(|(name, n)| (name.as_str(), *n)).collect()),
            unjoined: self.unjoined,
            packed_cells: &[],
        };
        stored.encode(self.cells.iter().copied())
    }
}

fn moved(cell: Cell, places: &[Vec<u16>; DIMENSIONS]) -> Cell {
    std::array::from_fn(|dimension| places[dimension].get(usize::from(cell[dimension])).copied().unwrap_or(UNNAMED))
}
