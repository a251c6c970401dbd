//! A line that one page leaves for the next. A cookie, unlike the session, costs no write to the database.

use axum::{
    http::HeaderMap,
    response::{IntoResponse, Response},
};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use linkwren_domain::ids::DecisionId;
use tower_sessions::cookie::time::Duration;

const NOTICE_COOKIE: &str = "notice";
const UNDO_COOKIE: &str = "undo";
const NOTICE_LASTS: Duration = Duration::MINUTE;

#[derive(Clone)]
pub struct Notice {
    pub text: String,
    /// The decision that it tells of.
    pub undo: Option<DecisionId>,
}

/// `None` clears the notice.
pub fn with_notice(response: impl IntoResponse, notice: Option<Notice>) -> Response {
    let cookie = |name: &'static str, value: Option<String>| {
        let lifetime = if value.is_some() { NOTICE_LASTS } else { Duration::ZERO };
        Cookie::build((name, value.unwrap_or_default()))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .max_age(lifetime)
    };
    let undo = notice.as_ref().and_then(|notice| notice.undo).map(|decision| decision.to_string());
    let jar =
        CookieJar::new().add(cookie(NOTICE_COOKIE, notice.map(|notice| notice.text))).add(cookie(UNDO_COOKIE, undo));
    (jar, response).into_response()
}

pub fn read_notice(headers: &HeaderMap) -> Option<Notice> {
    let jar = CookieJar::from_headers(headers);
    let undo = jar.get(UNDO_COOKIE).and_then(|cookie| cookie.value().parse().ok());
    Some(Notice { text: jar.get(NOTICE_COOKIE)?.value().to_owned(), undo })
}
