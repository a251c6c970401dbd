//! YOURLS, whose `stats` action lists its links.

use linkwren_domain::Result;
use linkwren_formats::bundle::Entry;
use serde_json::{Value, json};

use super::source::Source;

const API: &str = "yourls-api.php";
const PAGE: usize = 5000;

pub(super) async fn fetch(source: &mut Source) -> Result<()> {
    let path =
        if source.server.url.path().ends_with(&format!("/{API}/")) { format!("../{API}") } else { API.to_owned() };
    // Links that tie in one order can fall between its pages, and are then found in the other.
    for filter in ["last", "bottom"] {
        let (mut start, mut first_before) = (0, Value::Null);
        loop {
            let (limit, offset) = (PAGE.to_string(), start.to_string());
            let form =
                [("action", "stats"), ("format", "json"), ("filter", filter), ("limit", &limit), ("start", &offset)];
            let answer = source.post(&path, "signature", &form).await?;
            let page =
                Vec::from_iter(answer["links"].as_object().into_iter().flat_map(|links| links.values().cloned()));
            let (length, first) = (page.len(), page.first().map(|link| link["shorturl"].clone()).unwrap_or_default());
            for mut link in source.new_links(Some(page), &answer["stats"]["total_links"], &["shorturl"])? {
                link["keyword"] = json!(link["shorturl"].as_str().and_then(|url| url.rsplit('/').next()));
                link["ip"].take();
                source.write(Entry::Link(link));
            }
            source.flush(0).await?;
            if source.has_all() {
                return Ok(());
            }
            start += length;
            // An old version takes no notice of `start`.
            if length == 0 || first == std::mem::replace(&mut first_before, first.clone()) || source.is_past_end(start)
            {
                break;
            }
        }
    }
    Ok(())
}
