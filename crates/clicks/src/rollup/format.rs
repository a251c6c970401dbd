//! How a rollup's detail is stored: a format byte, and then postcard's encoding, so fields and their order are fixed.

use linkwren_domain::{
    analytics::{DIMENSIONS, Source},
    links::routing::Choice,
};
use linkwren_store::DailyRollup;
use serde::{Deserialize, Serialize};

/// Five breakdowns, and no combinations.
const SEPARATE: u8 = 1;
const JOINT: u8 = 2;

/// A combination of names, each by its place in its breakdown, counted from 1.
pub(crate) type Cell = [u16; DIMENSIONS];
/// The hour's start in minutes since 1970, its clicks and its bots.
pub(super) type Hour = (i64, u64, u64);
type Names<'a> = Vec<(&'a str, u64)>;

/// Read without copying any name.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StoredDetail<'a> {
    /// By [`crate::classify::Machine`].
    pub machines: [u64; 3],
    pub hours: Vec<Hour>,
    /// By [`linkwren_domain::analytics::Dimension`]. What did not fit is the clicks minus these.
    #[serde(borrow)]
    pub names: [Names<'a>; DIMENSIONS],
    /// The clicks that were counted before combinations were.
    pub unjoined: u64,
    /// To the end of the bytes, pairs of a cell and its clicks. A cell is one number, with no more bits for each place
    /// than that breakdown needs.
    #[serde(skip)]
    pub(super) packed_cells: &'a [u8],
}

impl<'a> StoredDetail<'a> {
    /// Detail that cannot be read is no detail: its clicks then show under "other".
    pub fn of(rollup: &'a DailyRollup) -> Self {
        let read = match rollup.detail.split_first() {
            Some((&JOINT, bytes)) => {
                postcard::take_from_bytes(bytes).ok().map(|(head, packed_cells)| Self { packed_cells, ..head })
            }
            Some((&SEPARATE, bytes)) => Self::of_separate(bytes, rollup.clicks.unsigned_abs()),
            _ => None,
        };
        read.unwrap_or_default()
    }

    /// Then no QR code had a mark, and no link had rules.
    fn of_separate(bytes: &'a [u8], clicks: u64) -> Option<Self> {
        let (machines, hours, [a, b, c, d, e]): ([u64; 3], Vec<Hour>, [Names<'a>; 5]) =
            postcard::from_bytes(bytes).ok()?;
        let all = |name: &'static str| Vec::from_iter((clicks > 0).then_some((name, clicks)));
        let names = [a, b, c, d, e, all(Source::Link.as_str()), all(Choice::DEFAULT_NAME)];
        Some(Self { machines, hours, names, unjoined: clicks, packed_cells: &[] })
    }

    fn widths(&self) -> [u32; DIMENSIONS] {
        self.names.each_ref().map(|names| usize::BITS - names.len().leading_zeros())
    }

    pub fn cells(&self) -> impl Iterator<Item = (Cell, u64)> + use<'a> {
        let (widths, mut rest) = (self.widths(), self.packed_cells);
        std::iter::from_fn(move || {
            let ((mut packed, clicks), after): ((u64, u64), &[u8]) = postcard::take_from_bytes(rest).ok()?;
            rest = after;
            let cell = widths.map(|width| {
                let place = packed & ((1 << width) - 1);
                packed >>= width;
                place as u16
            });
            Some((cell, clicks))
        })
    }

    pub(super) fn encode(&self, cells: impl ExactSizeIterator<Item = (Cell, u64)>) -> Vec<u8> {
        let (widths, mut bytes) = (self.widths(), Vec::with_capacity(96 + 5 * cells.len()));
        bytes.push(JOINT);
        let pack = |cell: Cell| {
            std::iter::zip(cell, widths).rev().fold(0, |packed: u64, (place, width)| packed << width | u64::from(place))
        };
        let head = postcard::to_extend(self, bytes).unwrap_or_default();
        cells.fold(head, |bytes, (cell, clicks)| postcard::to_extend(&(pack(cell), clicks), bytes).unwrap_or_default())
    }
}
