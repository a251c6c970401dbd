//! What a shared cache in front needs in order to forget a link.

use http::{HeaderName, HeaderValue};
use linkwren_domain::ids::LinkId;

/// Names every cached answer of a link, whatever its spelling or query. `None` names those of all links.
pub fn purge_key(link: Option<LinkId>) -> String {
    link.map_or("linkwren".to_owned(), |link| format!("link-{link}"))
}

/// From the value of either header that tags an answer.
pub fn link_of_purge_keys(keys: &str) -> Option<LinkId> {
    keys.split([' ', ',']).find_map(|key| key.strip_prefix("link-")?.parse().ok())
}

/// The headers that tag an answer with both its keys: Varnish's and Fastly's, and Cloudflare's.
pub(crate) fn tags(link: LinkId) -> impl Iterator<Item = (HeaderName, HeaderValue)> {
    let keys = [purge_key(None), purge_key(Some(link))];
    [("surrogate-key", " "), ("cache-tag", ",")]
        .into_iter()
        .filter_map(move |(name, between)| Some((HeaderName::from_static(name), keys.join(between).try_into().ok()?)))
}
