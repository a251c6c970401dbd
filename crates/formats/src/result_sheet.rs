//! An imported sheet, with what became of each row.

use crate::csv::write_rows;

/// Goes into a malformed row's result. Written as CSV the row is well formed, and only this shows whether its cell has
/// been mended.
pub(crate) fn flaw_in(cell: &str) -> String {
    let mut checksum = flate2::Crc::new();
    checksum.update(cell.trim().trim_start_matches('\'').as_bytes());
    format!("[{:08x}]", checksum.sum())
}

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

/// One row of a result sheet, as it was written.
pub struct ResultRow<'a> {
    bytes: &'a [u8],
    commas: Vec<usize>,
}

impl<'a> ResultRow<'a> {
    /// The rows in what [`ResultSheet::take`] gave.
    pub fn split(part: &'a [u8]) -> Vec<Self> {
        let (mut rows, mut commas, mut start, mut is_quoted) = (Vec::new(), Vec::new(), 0, false);
        for (at, byte) in part.iter().enumerate() {
            match byte {
                b'"' => is_quoted = !is_quoted,
                b',' if !is_quoted => commas.push(at - start),
                b'\n' if !is_quoted => {
                    rows.push(Self { bytes: &part[start..=at], commas: std::mem::take(&mut commas) });
                    start = at + 1;
                }
                _ => {}
            }
        }
        rows
    }

    fn short_link_cell(&self) -> &'a [u8] {
        if let [.., before, after] = self.commas[..] { &self.bytes[before + 1..after] } else { &[] }
    }

    /// With spaces between them. A short link holds no quotation mark.
    pub fn short_links(&self) -> &'a str {
        str::from_utf8(self.short_link_cell()).unwrap_or_default().trim_matches('"')
    }

    /// Of a row whose links are deleted, only the short links are left.
    pub fn write(&self, is_deleted: bool, into: &mut Vec<u8>) {
        if !is_deleted {
            return into.extend(self.bytes);
        }
        into.extend(self.commas.iter().skip(1).map(|_| b','));
        into.extend([self.short_link_cell(), b",Deleted\n"].concat());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deleted_row_keeps_its_place_and_loses_its_cells() {
        let mut sheet = ResultSheet::new(&["url".to_owned(), "title".to_owned()]);
        sheet.take();
        sheet.add(
            &["https://a.example/?a,b".to_owned(), "two\n\"lines\"".to_owned()],
            "https://s.example/a,1",
            "Added",
        );
        sheet.add(&["https://b.example/".to_owned()], "https://s.example/b", "Added");
        let (part, mut written) = (sheet.take(), Vec::new());
        ResultRow::split(&part)
            .iter()
            .for_each(|row| row.write(row.short_links() == "https://s.example/a,1", &mut written));
        assert_eq!(written, b",,\"https://s.example/a,1\",Deleted\nhttps://b.example/,,https://s.example/b,Added\n");
    }
}
