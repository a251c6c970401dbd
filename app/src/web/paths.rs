//! Paths of this site, in forms that no browser can mistake for another host.

use axum::http::Uri;
use linkwren_domain::{accounts::Actor, urls::encode_segment};

/// A page of the workspace with this name. `path` starts with a slash.
pub fn workspace_path(name: &str, path: &str) -> String {
    format!("/w/{}{path}", encode_segment(name))
}

/// A page of the actor's workspace. Their personal one needs no name.
pub fn path_in(actor: &Actor, path: &str) -> String {
    if actor.workspace.id == actor.id.into() { path.to_owned() } else { workspace_path(&actor.workspace.name, path) }
}

/// The workspace that a path names, still encoded, and the page within it.
pub fn split_workspace(path: &str) -> (Option<&str>, &str) {
    let Some(rest) = path.strip_prefix("/w/") else { return (None, path) };
    let (name, page) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    (Some(name), if page.is_empty() { "/" } else { page })
}

/// `next` if it is a path on this site, so that a crafted sign-in link cannot lead elsewhere.
pub fn local_path(next: &str) -> &str {
    let plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

/// The path and query of a request.
pub fn own_path(uri: &Uri) -> String {
    format!("/{}", uri.path_and_query().map_or("", |path| path.as_str()).trim_start_matches(['/', '\\']))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_local_path_is_followed() {
        assert_eq!(super::local_path("/links/abc?range=7"), "/links/abc?range=7");
        for next in ["", "https://a.example/", "//a.example", "/\\a.example", "/\t/a.example"] {
            assert_eq!(super::local_path(next), "/");
        }
    }
}
