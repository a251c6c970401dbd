//! Clicks of past days, and reading breakdowns.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{App, BROWSER};

pub const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 Version/18.5 Mobile/15E148 Safari/604.1";

pub fn by(stats: &Value, breakdown: &str) -> Value {
    stats[breakdown]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (row["name"].as_str().unwrap(), row["clicks"].clone()))
        .collect()
}

pub fn days_ago(days: i64) -> String {
    (Timestamp::now() - SignedDuration::from_hours(24 * days)).strftime("%F").to_string()
}

/// An archive file and its name. Each click is a code and the fields in which it is special.
pub fn events(app: &App, day: &str, clicks: impl IntoIterator<Item = (String, Value)>) -> (Vec<u8>, String) {
    let (mut lines, mut ids, batch) = (Vec::new(), std::collections::HashMap::new(), rand::random::<u32>());
    for (index, (code, special)) in clicks.into_iter().enumerate() {
        let link = *ids
            .entry(code.clone())
            .or_insert_with(|| app.number(&format!("SELECT id FROM whole_links WHERE code = '{code}'")));
        let mut event = json!({
            "id": format!("{batch:x}-{index:x}"), "time": format!("{day}T12:00:00Z"), "link_id": link, "code": code,
            "visitor": rand::random::<u32>(), "country": null, "referrer": null, "user_agent": BROWSER,
            "head": false, "prefetch": false, "crawler_range": false, "scanning": false,
        });
        event.as_object_mut().unwrap().extend(special.as_object().unwrap().clone());
        lines.push(format!("{event}\n"));
    }
    (zstd::encode_all(lines.concat().as_bytes(), 1).unwrap(), format!("1-{batch}-{}.jsonl.zst", lines.len()))
}

/// Puts such clicks into the archive, and has that day counted.
pub fn click_on(app: &App, day: &str, clicks: impl IntoIterator<Item = (String, Value)>) {
    let (folder, (file, name)) = (app.path(&format!("data/clicks/day={day}")), events(app, day, clicks));
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(name), file).unwrap();
    app.cli(&["clicks", "reprocess", "--from", day, "--to", day]);
}
