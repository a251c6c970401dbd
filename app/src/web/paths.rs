//! Paths of this site, in forms that no browser can mistake for another host.

use axum::http::Uri;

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
