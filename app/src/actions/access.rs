//! Getting in and out.

use leptos::prelude::*;
use linkwren_services::Credentials;

use crate::{
    islands::Problem,
    web::{Done, visit},
};

/// `next` if it is a path on this site, so that a crafted sign-in link cannot lead elsewhere.
pub fn local_path(next: &str) -> &str {
    let plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

#[server(prefix = "/fn", endpoint = "sign_in")]
pub async fn sign_in(email: String, password: String, #[server(default)] next: String) -> Result<Done, Problem> {
    let visit = visit()?;
    visit.sign_in(&visit.services.sign_in(Credentials { email, password }, visit.client).await?).await?;
    Ok(Done::go(local_path(&next)))
}

#[server(prefix = "/fn", endpoint = "sign_up")]
pub async fn sign_up(email: String, password: String) -> Result<Done, Problem> {
    let visit = visit()?;
    visit.sign_in(&visit.services.sign_up(Credentials { email, password }, visit.client).await?).await?;
    Ok(Done::go("/"))
}

#[server(prefix = "/fn", endpoint = "redeem")]
pub async fn redeem(token: String, #[server(default)] email: String, password: String) -> Result<Done, Problem> {
    let visit = visit()?;
    visit.sign_in(&visit.services.redeem(&token, Credentials { email, password }).await?).await?;
    Ok(Done::go("/"))
}

#[server(prefix = "/fn", endpoint = "sign_out")]
pub async fn sign_out() -> Result<Done, Problem> {
    visit()?.sign_out().await?;
    Ok(Done::go("/login"))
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
