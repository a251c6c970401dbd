//! What a shared cache in front needs in order to forget a link.

use http::{HeaderName, HeaderValue};
use linkwren_domain::ids::LinkId;

/// Names every cached answer of a link, whatever its spelling or query. `None` names those of all links.
pub fn purge_key(link: Option<LinkId>) -> String {
    link.map_or("linkwren".to_owned(), |link| format!("link-{link}"))
}

/// The header that tags an answer with both its keys.
pub(crate) fn tag(link: LinkId) -> Option<(HeaderName, HeaderValue)> {
    let keys = format!("{} {}", purge_key(None), purge_key(Some(link)));
    Some((HeaderName::from_static("surrogate-key"), keys.try_into().ok()?))
}
