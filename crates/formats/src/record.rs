//! What every kind of file is read into.

use std::{fmt, ops::ControlFlow};

use linkwren_domain::{Error, ErrorKind};

use crate::day::Day;

/// No row is longer, in bytes.
pub(crate) const MAX_RECORD: usize = 64 << 10;
pub(crate) const MAX_COLUMNS: usize = 256;
/// A JSON key that is longer than this names no column.
pub(crate) const MAX_KEY: usize = 200;
pub(crate) const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
pub(crate) const TOO_WIDE: &str = "The row has more than 256 columns.";
pub(crate) const TOO_LONG: &str = "The row is longer than 64 KiB.";

/// Where a row is in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Place {
    pub line: u64,
    /// Its position in a JSON list, which may all be on one line.
    pub item: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        self.item.iter().try_for_each(|item| write!(f, " (item {item})"))
    }
}

/// What there is to a cell besides its text.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Aside {
    Hyperlink(String),
    /// Its target is the result of a formula, which a workbook does not keep.
    ComputedHyperlink,
    /// It is a number or a date, which the sheet may show as other text.
    Formatted,
    /// It stood in quotation marks. Only a record's first cell is so marked.
    Quoted,
}

pub(crate) struct Record {
    pub place: Place,
    pub cells: Vec<String>,
    /// Each with its column.
    pub asides: Vec<(usize, Aside)>,
    /// Why it could not be split into cells.
    pub fault: Option<&'static str>,
    /// Only a bundle has them.
    pub days: Vec<Day>,
}

impl Record {
    pub fn on_line(line: u64, cells: Vec<String>, fault: Option<&'static str>) -> Self {
        Self { place: Place { line, item: None }, cells, asides: Vec::new(), fault, days: Vec::new() }
    }

    pub fn set(&mut self, column: usize, cell: String) {
        self.cells.resize(self.cells.len().max(column + 1), String::new());
        self.cells[column] = cell;
    }

    pub fn asides_of(&self, column: usize) -> impl Iterator<Item = &Aside> {
        self.asides.iter().filter(move |(at, _)| *at == column).map(|(_, aside)| aside)
    }

    pub fn drop_empty_cells(&mut self) {
        let is_filled = |cell: &String| !cell.trim().is_empty();
        self.asides.retain(|(column, _)| self.cells.get(*column).is_some_and(is_filled));
        for (column, _) in &mut self.asides {
            *column = self.cells.iter().take(*column).filter(|cell| is_filled(cell)).count();
        }
        self.cells.retain(is_filled);
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    pub fn is_blank(&self) -> bool {
        self.fault.is_none() && self.filled().next().is_none()
    }
}

pub(crate) type Each<'a> = dyn FnMut(Record) -> ControlFlow<()> + 'a;

/// Refuses the file as a whole.
pub(crate) fn unreadable(cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Unreadable, format!("This file cannot be read: {cause}."))
}
