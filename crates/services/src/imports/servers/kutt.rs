//! Kutt, which has one list for admins and one for each user.

use linkwren_domain::Result;
use linkwren_formats::bundle::Entry;
use serde_json::Value;

use super::source::Source;

const EVERYONE: &str = "api/v2/links/admin";
const OWN: &str = "api/v2/links";
/// It gives no more.
const PAGE: &str = "50";

pub(super) async fn fetch(source: &mut Source) -> Result<()> {
    let path = match source.try_get(EVERYONE, &[("limit", "1")]).await? {
        Ok(_) => EVERYONE,
        Err(status) if status.is_client_error() => OWN,
        Err(status) => return Err(source.refusal(status)),
    };
    if path == OWN {
        source.note("Kutt gave the links that this key can list. For everyone's, use an admin's key.".to_owned());
    }
    let mut skip = 0;
    loop {
        // Before it had a list for admins, `all` made one of the other.
        let answer = source.get(path, &[("limit", PAGE), ("skip", &skip.to_string()), ("all", "true")]).await?;
        let page = answer["data"].as_array().cloned();
        let length = page.as_ref().map_or(0, Vec::len);
        for mut link in source.new_links(page, &answer["total"], &["address", "domain"])? {
            // The list for admins names the default domain too.
            if link.get("domain_id") == Some(&Value::Null) {
                link["domain"].take();
            }
            source.write(Entry::Link(link));
        }
        source.flush(0).await?;
        skip += length;
        if length == 0 || source.is_past_end(skip) {
            return Ok(());
        }
    }
}
