//! A line that one page leaves for the next. A cookie, unlike the session, costs no write to the database.

use axum::{
    http::HeaderMap,
    response::{IntoResponse, Response},
};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use tower_sessions::cookie::time::Duration;

const NOTICE_COOKIE: &str = "notice";
const NOTICE_LASTS: Duration = Duration::MINUTE;

/// `None` clears the notice.
pub fn with_notice(response: impl IntoResponse, notice: Option<String>) -> Response {
    let lifetime = if notice.is_some() { NOTICE_LASTS } else { Duration::ZERO };
    let cookie = Cookie::build((NOTICE_COOKIE, notice.unwrap_or_default())).path("/").http_only(true);
    (CookieJar::new().add(cookie.same_site(SameSite::Lax).max_age(lifetime)), response).into_response()
}

pub fn read_notice(headers: &HeaderMap) -> Option<String> {
    CookieJar::from_headers(headers).get(NOTICE_COOKIE).map(|cookie| cookie.value().to_owned())
}
