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

/// A column's name, which is also its JSON key, and its value.
type Column = (&'static str, fn(&LinkView) -> Value);

/// Importing them gives the same link again.
const COLUMNS: &[Column] = &[
    ("code", |link| json!(link.code)),
    ("short_url", |link| json!(link.short_url)),
    ("long_url", |link| json!(link.destination())),
    ("title", |link| json!(link.title)),
    ("tags", |link| json!(link.tags)),
    ("created_at", |link| json!(link.created_at)),
    ("expires_at", |link| json!(link.state.expires_at)),
    ("status", |link| json!(link.status)),
    ("clicks", |link| json!(link.clicks)),
    ("ignores_case", |link| json!(link.is_alias)),
    // These two may be hidden behind a graver status.
    ("disabled", |link| json!(link.state.disabled)),
    ("moderation", |link| json!(link.state.verdict.max(link.state.hold))),
    ("owner", |link| json!(link.workspace)),
    ("domain", |link| json!(link.hostname)),
    // The main domain's links stay on it, whatever it is called where they are imported.
    ("on_main_domain", |link| json!(link.host.is_none())),
    ("workspace", |link| json!(link.workspace)),
    ("created_by", |link| json!(link.created_by)),
    ("rules", |link| json!(link.state.routing().rules)),
    ("split", |link| json!(link.state.routing().split)),
    ("forward_query", |link| json!(link.state.routing().forward_query)),
    ("starts_at", |link| json!(link.state.routing().starts_at)),
    ("max_clicks", |link| json!(link.state.routing().max_clicks)),
    ("clicks_used", |link| json!(link.state.routing().max_clicks.map(|_| link.state.clicks_used))),
    ("fallback_url", |link| json!(link.state.routing().fallback_url)),
    ("locked", |link| json!(link.state.locked)),
    ("has_password", |link| json!(link.state.routing().password_hash.is_some())),
    ("imported_bots", |link| json!(link.imported_bots)),
    // The last, so that it can be left off.
    ("password_hash", |link| json!(link.state.routing().password_hash)),
];

fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(items) if items.iter().all(Value::is_string) => {
            items.into_iter().map(cell).collect::<Vec<String>>().join("|")
        }
        other => other.to_string(),
    }
}

/// Writes an export a page at a time.
pub struct ExportWriter {
    format: ExportFormat,
    columns: &'static [Column],
    begun: bool,
}

impl ExportWriter {
    pub fn new(format: ExportFormat, with_password_hashes: bool) -> Self {
        Self { format, columns: &COLUMNS[..COLUMNS.len() - usize::from(!with_password_hashes)], begun: false }
    }

    pub fn object(&self, link: &LinkView) -> Value {
        self.columns.iter().map(|(name, value)| (*name, value(link))).collect()
    }

    /// Only the last page may be empty.
    pub fn page(&mut self, links: Vec<LinkView>, is_last: bool) -> Vec<u8> {
        let (mut bytes, is_first) = (Vec::new(), !std::mem::replace(&mut self.begun, true));
        if self.format == ExportFormat::Csv {
            write_rows(is_first.then(|| self.columns.iter().map(|(name, _)| name)), &mut bytes);
            write_rows(links.iter().map(|link| self.columns.iter().map(|(_, value)| cell(value(link)))), &mut bytes);
            return bytes;
        }
        bytes.extend(is_first.then_some(b'['));
        for (index, link) in links.into_iter().enumerate() {
            bytes.extend(if is_first && index == 0 { &b"\n"[..] } else { b",\n" });
            bytes.extend(self.object(&link).to_string().bytes());
        }
        bytes.extend(b"\n]\n".iter().filter(|_| is_last));
        bytes
    }
}
