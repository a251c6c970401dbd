//! A line that one page leaves for the next.

use axum::{
    http::{HeaderMap, header},
    response::Response,
};
use tower_sessions::cookie::{Cookie, SameSite, time::Duration};

const NOTICE_COOKIE: &str = "notice";

/// Leaves a line for the next page, or clears it. A cookie, unlike the session, costs no write to the database.
pub fn leave_notice(response: &mut Response, notice: Option<&str>) {
    let lifetime = Duration::seconds(if notice.is_some() { 60 } else { 0 });
    let cookie = Cookie::build((NOTICE_COOKIE, notice.unwrap_or_default())).path("/").http_only(true);
    if let Ok(value) = cookie.same_site(SameSite::Lax).max_age(lifetime).build().encoded().to_string().parse() {
        response.headers_mut().append(header::SET_COOKIE, value);
    }
}

pub fn read_notice(headers: &HeaderMap) -> Option<String> {
    let cookies = headers.get_all(header::COOKIE).iter().filter_map(|value| value.to_str().ok());
    let cookie = cookies.flat_map(Cookie::split_parse_encoded).flatten().find(|cookie| cookie.name() == NOTICE_COOKIE);
    cookie.map(|cookie| cookie.value().to_owned())
}
