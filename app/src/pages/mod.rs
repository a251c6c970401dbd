//! Each page is a handler that loads its data from the services and returns a [`Screen`].

mod access;
mod account;
mod analytics;
mod docs;
mod import;
mod keys;
mod link;
mod links;
mod moderation;
mod overview;
mod people;
mod person;
mod report;
mod shared;
mod system;

use std::sync::Arc;

use axum::{Router, routing::get};
use leptos::prelude::*;
use linkwren_domain::{Error, ErrorKind};

use crate::{
    islands::Problem,
    web::{Screen, Section, Site},
};

type Page = Result<Screen, Problem>;

pub fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/", get(links::show))
        .route("/links/{code}", get(link::analytics))
        .route("/links/{code}/settings", get(link::settings::show))
        .route("/links/{code}/qr", get(link::qr::show))
        .route("/links/{code}/qr.svg", get(link::qr::svg))
        .route("/links/{code}/qr.png", get(link::qr::png))
        .route("/links/{code}/stats.csv", get(link::csv))
        .route("/overview", get(overview::show))
        .route("/overview/stats.csv", get(overview::csv))
        .route("/shared/{token}", get(shared::show))
        .route("/shared/{token}/stats.csv", get(shared::csv))
        .route("/import", get(import::show))
        .route("/import/{upload}", get(import::upload::show))
        .route("/import/{upload}/result.csv", get(import::upload::result))
        .route("/export", get(import::export))
        .route("/keys", get(keys::show))
        .route("/docs", get(docs::show))
        .route("/account", get(account::show))
        .route("/people", get(people::show))
        .route("/people/account", get(person::show))
        .route("/moderation", get(moderation::queue::show))
        .route("/moderation/case", get(moderation::case::show))
        .route("/moderation/links", get(moderation::links::show))
        .route("/moderation/rules", get(moderation::rules::show))
        .route("/moderation/aliases", get(moderation::aliases::show))
        .route("/moderation/audit", get(moderation::audit::show))
        .route("/system", get(system::show))
        .route("/report", get(report::show))
        .route("/login", get(access::sign_in))
        .route("/signup", get(access::sign_up))
        .route("/setup", get(access::redeem))
        .route("/invite", get(access::redeem))
        .route("/reset", get(access::redeem))
        .fallback(async || Problem(Error::not_found("There is no page at this address.")))
}

pub fn error_screen(error: Error, signed_in: bool) -> Screen {
    let title = match error.kind {
        ErrorKind::NotFound => "Not found",
        ErrorKind::Forbidden => "Not allowed",
        ErrorKind::Internal | ErrorKind::Unavailable => "Something went wrong",
        _ => "That did not work",
    };
    Screen::new(if signed_in { Section::Other } else { Section::Outside }, title, move || {
        view! {
            <div class="card empty">
                <h1>{title}</h1>
                <p>{error.message}</p>
                <a class="button" href="/">{if signed_in { "Go to your links" } else { "Go to the sign-in" }}</a>
            </div>
        }
    })
}
