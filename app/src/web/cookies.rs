//! The dashboard's cookies, other than the session's and the notice's.

use axum::http::HeaderMap;
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use linkwren_domain::urls::BaseUrls;
use tower_sessions::cookie::time::Duration;

#[derive(Clone, Copy)]
pub struct OwnCookie {
    name: &'static str,
    lasts: Duration,
}

/// Marks a browser in which someone has signed in. It outlives their session.
pub const BROWSER_COOKIE: OwnCookie = OwnCookie { name: "browser", lasts: Duration::days(400) };
/// Holds a single sign-on while the browser is at the provider.
pub const OIDC_COOKIE: OwnCookie = OwnCookie { name: "oidc", lasts: Duration::minutes(10) };

impl OwnCookie {
    /// The prefix keeps a neighbouring subdomain from planting a cookie of this name.
    fn name(self, urls: &BaseUrls) -> String {
        format!("{}{}", if urls.dashboard.scheme() == "https" { "__Host-" } else { "" }, self.name)
    }

    pub fn read(self, urls: &BaseUrls, headers: &HeaderMap) -> Option<String> {
        CookieJar::from_headers(headers).get(&self.name(urls)).map(|cookie| cookie.value().to_owned())
    }

    /// `None` clears it.
    pub fn set(self, urls: &BaseUrls, value: Option<String>) -> CookieJar {
        let lasts = if value.is_some() { self.lasts } else { Duration::ZERO };
        let cookie = Cookie::build((self.name(urls), value.unwrap_or_default())).path("/").max_age(lasts);
        CookieJar::new().add(cookie.http_only(true).secure(urls.dashboard.scheme() == "https").same_site(SameSite::Lax))
    }
}
