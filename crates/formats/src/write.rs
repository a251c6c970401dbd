//! The files that Linkwren writes: an export, and an imported sheet with what became of each row.

use jiff::Timestamp;
use linkwren_domain::links::{Status, Verdict};
use serde::Serialize;

use crate::csv::write_rows;

linkwren_domain::named_enum! {
    #[derive(Default)]
    pub enum ExportFormat {
        #[default]
        Csv = "csv",
        Json = "json",
    }
}

impl ExportFormat {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv; charset=utf-8",
            Self::Json => "application/json",
        }
    }
}

/// One link of an export. Importing it gives the same link again.
#[derive(Serialize)]
pub struct Exported {
    pub code: String,
    pub short_url: String,
    pub long_url: Option<String>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub status: Status,
    pub clicks: i64,
    pub ignores_case: bool,
    /// These two may be hidden behind a graver status.
    pub disabled: bool,
    pub moderation: Option<Verdict>,
    pub owner: String,
}

const COLUMNS: &str =
    "code,short_url,long_url,title,tags,created_at,expires_at,status,clicks,ignores_case,disabled,moderation,owner\n";

impl Exported {
    fn cells(self) -> [String; 13] {
        fn text(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        [
            self.code,
            self.short_url,
            text(self.long_url),
            text(self.title),
            self.tags.join("|"),
            self.created_at.to_string(),
            text(self.expires_at),
            self.status.to_string(),
            self.clicks.to_string(),
            self.ignores_case.to_string(),
            self.disabled.to_string(),
            text(self.moderation),
            self.owner,
        ]
    }
}

/// Writes an export a page at a time.
pub struct ExportWriter {
    format: ExportFormat,
    begun: bool,
}

impl ExportWriter {
    pub fn new(format: ExportFormat) -> Self {
        Self { format, begun: false }
    }

    /// Only the last page may be empty.
    pub fn page(&mut self, links: Vec<Exported>, is_last: bool) -> Vec<u8> {
        let (mut bytes, is_first) = (Vec::new(), !std::mem::replace(&mut self.begun, true));
        if self.format == ExportFormat::Csv {
            bytes.extend(COLUMNS.bytes().filter(|_| is_first));
            write_rows(links.into_iter().map(Exported::cells), &mut bytes);
            return bytes;
        }
        bytes.extend(is_first.then_some(b'['));
        for (index, link) in links.into_iter().enumerate() {
            bytes.extend(if is_first && index == 0 { &b"\n"[..] } else { b",\n" });

            // Writing to memory does not fail.
            let _ = serde_json::to_writer(&mut bytes, &link);
        }
        bytes.extend(b"\n]\n".iter().filter(|_| is_last));
        bytes
    }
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
