//! What a sheet keeps apart from its cells' values: merged cells, hyperlinks and number formats.

use std::{collections::HashMap, fs::File};

use calamine::{DataRef, Dimensions, Style};
use linkwren_domain::Result;

use super::open;
use crate::record::{Aside, Record, unreadable};

enum Feature {
    Merged,
    Hyperlink(String),
    /// A whole number is shown with at least this many digits.
    Padded(usize),
    Formatted,
}

/// In the order of their first rows.
#[derive(Default)]
pub(crate) struct Overlay(Vec<(Dimensions, Feature)>);

fn number_format(style: &Style) -> Option<Feature> {
    match style.number_format.as_ref()?.format_code.as_str() {
        code if code.eq_ignore_ascii_case("general") || ["", "0", "@"].contains(&code) => None,
        code if code.len() <= 64 && code.bytes().all(|byte| byte == b'0') => Some(Feature::Padded(code.len())),
        _ => Some(Feature::Formatted),
    }
}

impl Overlay {
    pub fn of(file: &File, sheet: &str) -> Result<Self> {
        let mut workbook = open(file)?;
        let merged = workbook.merge_cells_by_sheet_name(sheet).map_err(unreadable)?;
        let mut features = Vec::from_iter(merged.into_iter().map(|range| (range, Feature::Merged)));
        for link in workbook.hyperlinks_by_sheet_name(sheet).map_err(unreadable)? {
            let fragment = link.location.map(|fragment| format!("#{fragment}")).unwrap_or_default();
            features.extend(link.target.map(|target| (link.range, Feature::Hyperlink(target + &fragment))));
        }
        let mut cells = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
            if matches!(cell.get_value(), DataRef::Int(_) | DataRef::Float(_)) {
                let range = Dimensions::new(cell.get_position(), cell.get_position());
                features.extend(cells.styles().get(style).and_then(number_format).map(|format| (range, format)));
            }
        }
        features.sort_by_key(|(range, _)| range.start.0);
        Ok(Self(features))
    }

    pub(super) fn sweep(&self) -> Sweep<'_> {
        Sweep { ahead: &self.0, open: Vec::new(), merged: HashMap::new() }
    }
}

/// Lays an [`Overlay`] on a sheet's records, from the top.
pub(super) struct Sweep<'a> {
    ahead: &'a [(Dimensions, Feature)],
    open: Vec<&'a (Dimensions, Feature)>,
    /// By column, the first row of its latest merged cell and what that holds.
    merged: HashMap<usize, (u32, String, Vec<Aside>)>,
}

impl Sweep<'_> {
    pub fn apply(&mut self, record: &mut Record) {
        // The lower half of a row that is merged all the way across is no row of its own.
        if record.is_blank() {
            return;
        }
        let row = (record.place.line - 1) as u32;
        let (begun, ahead) = self.ahead.split_at(self.ahead.partition_point(|(range, _)| range.start.0 <= row));
        self.ahead = ahead;
        self.open.extend(begun);
        self.open.retain(|(range, _)| range.end.0 >= row);
        for (range, feature) in &self.open {
            let cells = record.cells.iter_mut().enumerate();
            let within = cells.take(range.end.1 as usize + 1).skip(range.start.1 as usize);
            for (column, cell) in within.filter(|(_, cell)| !cell.is_empty()) {
                match feature {
                    Feature::Merged => {}
                    Feature::Hyperlink(target) => record.asides.push((column, Aside::Hyperlink(target.clone()))),
                    Feature::Padded(digits) if cell.bytes().all(|byte| byte.is_ascii_digit()) => {
                        *cell = format!("{cell:0>digits$}");
                    }
                    Feature::Padded(_) | Feature::Formatted => record.asides.push((column, Aside::Formatted)),
                }
            }
        }
        for (Dimensions { start, .. }, _) in self.open.iter().filter(|(_, feature)| matches!(feature, Feature::Merged))
        {
            let column = start.1 as usize;
            if start.0 == row {
                let asides = record.asides_of(column).cloned().collect();
                self.merged.extend(record.cells.get(column).map(|cell| (column, (row, cell.clone(), asides))));
            } else if let Some((_, cell, asides)) = self.merged.get(&column).filter(|(first, ..)| *first == start.0) {
                record.set(column, cell.clone());
                record.asides.extend(asides.iter().map(|aside| (column, aside.clone())));
            }
        }
    }
}
