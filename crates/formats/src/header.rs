//! Which of a file's first rows is its header, or else where its list of URLs begins.

use linkwren_domain::{
    Result,
    links::{destination::has_web_scheme, slips::refuse_slips},
};

use crate::{
    columns::{self, HEADER_ADVICE},
    record::{Record, SEPARATORS, unreadable},
    values::is_url,
};

pub(crate) struct Header {
    /// How many of its columns are understood.
    pub score: usize,
    pub names: Vec<String>,
    pub next_line: u64,
}

impl Header {
    pub fn among(sample: &[Record]) -> Option<Self> {
        let links_above = |record: &Record| {
            sample.iter().filter(|above| above.place.line < record.place.line && has_link(above)).count()
        };
        let named = sample.iter().filter(|record| {
            record.fault.is_none() && !is_label_and_site(record) && !record.filled().any(has_web_scheme)
        });
        let scored = named.map(|record| (columns::understood(&record.cells), record));
        // A title can read like a header of one column, or name a site. So the best counts, and of equals the last.
        let best = scored
            .filter(|(score, record)| links_above(record) < (*score).min(2))
            .max_by_key(|(score, record)| (!columns::is_only_a_label(&record.cells), links_above(record) == 0, *score));
        best.map(|(score, record)| Self { score, names: record.cells.clone(), next_line: record.place.line + 1 })
    }
}

pub(crate) fn has_link(record: &Record) -> bool {
    record.filled().any(is_url) && !is_label_and_site(record)
}

/// Such as "Website, www.example.com" in a title block.
fn is_label_and_site(record: &Record) -> bool {
    let mut cells = record.filled();
    let is_site = |cell: &str| is_url(cell) && refuse_slips(cell).is_ok();
    cells.next().is_some_and(|label| columns::understood(&[label.to_owned()]) > 0 || label.ends_with(':'))
        && cells.next().is_some_and(is_site)
        && cells.next().is_none()
}

/// The first line of a file that has no header, if it can only be a list of URLs.
pub(crate) fn start_of_list(is_text: bool, sample: &[Record]) -> Result<u64> {
    let links: Vec<&Record> = sample.iter().filter(|record| record.filled().any(is_url)).collect();
    let has_columns = |separator: char| {
        sample.len() > 1 && links.iter().all(|record| record.filled().any(|line| line.contains(separator)))
    };
    let is_table =
        links.iter().any(|record| record.filled().count() > 1) || (is_text && SEPARATORS.into_iter().any(has_columns));
    if sample.is_empty() {
        return Err(unreadable("it is empty"));
    }
    if links.is_empty() || is_table {
        return Err(unreadable(format!("it has no column of destinations. {HEADER_ADVICE}")));
    }
    // A title is passed over. What may be a mistyped URL is a row, to be refused by its line.
    let is_row = |text: &str| is_url(text) || (text.contains(['.', ':']) && !text.contains(' '));
    Ok(sample.iter().find(|record| record.filled().any(is_row)).map_or(1, |record| record.place.line))
}
