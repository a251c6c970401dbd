//! An imported sheet, with what became of each row.

use crate::csv::write_rows;

/// An imported file again, as CSV for a spreadsheet, with two more columns.
pub struct ResultSheet {
    /// Which of the file's columns are kept: all but those of an earlier result.
    kept: Vec<usize>,
    bytes: Vec<u8>,
}

impl ResultSheet {
    const ADDED: [&str; 2] = ["Linkwren short link", "Linkwren result"];

    pub fn new(header: &[String]) -> Self {
        let kept = (0..header.len()).filter(|at| !Self::ADDED.contains(&header[*at].as_str())).collect();
        // Without the mark, Excel does not take it for UTF-8.
        let mut sheet = Self { kept, bytes: "\u{feff}".into() };
        sheet.add(header, Self::ADDED[0], Self::ADDED[1]);
        sheet
    }

    pub fn add(&mut self, cells: &[String], short_links: &str, result: &str) {
        let kept = self.kept.iter().map(|at| cells.get(*at).map_or("", |cell| crate::values::unguarded(cell)));
        write_rows([kept.chain([short_links, result])], &mut self.bytes);
    }

    /// What has been added since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }
}
