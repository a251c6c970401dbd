//! An export, as CSV or JSON.

use linkwren_domain::links::LinkView;
use serde_json::{Value, json};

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
pub struct Exported {
    pub link: LinkView,
    /// The owner's address.
    pub owner: String,
}

/// A column's name, which is also its JSON key, and its value.
type Column = (&'static str, fn(&Exported) -> Value);

const COLUMNS: &[Column] = &[
    ("code", |row| json!(row.link.code)),
    ("short_url", |row| json!(row.link.short_url)),
    ("long_url", |row| json!(row.link.destination())),
    ("title", |row| json!(row.link.title)),
    ("tags", |row| json!(row.link.tags)),
    ("created_at", |row| json!(row.link.created_at)),
    ("expires_at", |row| json!(row.link.state.expires_at)),
    ("status", |row| json!(row.link.status)),
    ("clicks", |row| json!(row.link.clicks)),
    ("ignores_case", |row| json!(row.link.is_alias)),
    // These two may be hidden behind a graver status.
    ("disabled", |row| json!(row.link.state.disabled)),
    ("moderation", |row| json!(row.link.state.verdict.max(row.link.state.hold))),
    ("owner", |row| json!(row.owner)),
];

impl Exported {
    fn cells(&self) -> impl Iterator<Item = String> {
        COLUMNS.iter().map(|(_, value)| cell(value(self)))
    }

    fn object(&self) -> Value {
        COLUMNS.iter().map(|(name, value)| (*name, value(self))).collect()
    }
}

fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(items) => items.into_iter().map(cell).collect::<Vec<String>>().join("|"),
        other => other.to_string(),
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
            write_rows(is_first.then(|| COLUMNS.iter().map(|(name, _)| name)), &mut bytes);
            write_rows(links.iter().map(Exported::cells), &mut bytes);
            return bytes;
        }
        bytes.extend(is_first.then_some(b'['));
        for (index, link) in links.into_iter().enumerate() {
            bytes.extend(if is_first && index == 0 { &b"\n"[..] } else { b",\n" });
            bytes.extend(link.object().to_string().bytes());
        }
        bytes.extend(b"\n]\n".iter().filter(|_| is_last));
        bytes
    }
}
