//! Every page's address, and the middleware that a request passes on its way there.

use std::sync::Arc;

use axum::{
    Router, middleware,
    routing::{get, post},
};
use linkwren_domain::Error;
use linkwren_services::qr_codes::QrFormat;

use crate::{
    features::{
        accounts,
        analytics::{self, ReportFile},
        api_docs, audit, domains, imports, links, moderation, system, webhooks, workspaces,
    },
    layout,
    web::{AppState, Problem, call_from_script, handle_post, identify, protect},
};

/// The whole dashboard. It must be wrapped in a session layer.
pub fn router(state: AppState) -> Router {
    // This fails only if it has been done already.
    let _ = any_spawner::Executor::init_tokio();
    let state = Arc::new(state);
    // A router inside a router, so that a form post can turn into a GET before it is routed.
    let router = Router::new()
        .fallback_service(pages().with_state(state.clone()))
        .layer(middleware::from_fn(handle_post))
        .layer(middleware::from_fn(imports::handle_upload))
        .layer(middleware::from_fn_with_state(state.clone(), layout::frame))
        .merge(Router::new().route("/fn/{name}", post(call_from_script)))
        .merge(Router::new().route("/w/{workspace}/fn/{name}", post(call_from_script)))
        .layer(middleware::from_fn_with_state(state, identify));
    protect(router)
}

/// Each is also found under `/w/NAME`, for that workspace.
fn pages() -> Router<Arc<AppState>> {
    let qr_file = |format: QrFormat| get(move |user, code, look| links::qr::of_link::file(format, user, code, look));
    let link_file = |file: ReportFile| get(move |user, code, params| links::analytics::file(file, user, code, params));
    let overview_file = |file: ReportFile| get(move |user, params| analytics::overview::file(file, user, params));
    let shared_file =
        |file: ReportFile| get(move |context, token, params| analytics::shared::file(file, context, token, params));
    Router::new()
        .route("/", get(links::home::show))
        .route("/links/{code}", get(links::analytics::show))
        .route("/links/{code}/settings", get(links::settings::show))
        .route("/links/{code}/rules", get(links::rules::show))
        .route("/links/{code}/qr", get(links::qr::of_link::show))
        .route("/links/{code}/qr.svg", qr_file(QrFormat::Svg))
        .route("/links/{code}/qr.png", qr_file(QrFormat::Png))
        .route("/links/{code}/qr.pdf", qr_file(QrFormat::Pdf))
        .route("/links/{code}/stats.csv", link_file(ReportFile::Summary))
        .route("/links/{code}/clicks.csv", link_file(ReportFile::Clicks))
        .route("/qr", get(links::qr::of_tag::show))
        .route("/qr.zip", get(links::qr::of_tag::zip))
        .route("/labels.pdf", get(links::qr::of_tag::labels))
        .route("/misprints", get(links::misprints::show))
        .route("/tags", get(links::tags::show))
        .route("/replace", get(links::replace::start))
        .route("/replace/{replacement}", get(links::replace::show))
        .route("/overview", get(analytics::overview::show))
        .route("/overview/stats.csv", overview_file(ReportFile::Summary))
        .route("/overview/links.csv", overview_file(ReportFile::Links))
        .route("/overview/clicks.csv", overview_file(ReportFile::Clicks))
        .route("/shared/{token}", get(analytics::shared::show))
        .route("/shared/{token}/stats.csv", shared_file(ReportFile::Summary))
        .route("/shared/{token}/links.csv", shared_file(ReportFile::Links))
        .route("/import", get(imports::home::show))
        .route("/import/{upload}", get(imports::upload::show))
        .route("/import/{upload}/result.csv", get(imports::upload::result))
        .route("/export", get(imports::export::download))
        .route("/export/everything", get(imports::export::everything))
        .route("/keys", get(accounts::api_keys::show))
        .route("/webhooks", get(webhooks::list::show))
        .route("/webhooks/{webhook}", get(webhooks::endpoint::show))
        .route("/docs", get(api_docs::show))
        .route("/account", get(accounts::profile::show))
        .route("/second-factor", get(accounts::second_factor::show))
        .route("/audit", get(audit::show))
        .route("/audit.csv", get(|user, params| audit::file(false, user, params)))
        .route("/people", get(accounts::people::show))
        .route("/people/account", get(accounts::person::show))
        .route("/workspace", get(workspaces::settings::show))
        .route("/workspaces", get(workspaces::list::show))
        .route("/domains", get(domains::list::show))
        .route("/domains/{host}", get(domains::settings::show))
        .route("/moderation", get(moderation::queue::show))
        .route("/moderation/case", get(moderation::case::show))
        .route("/moderation/links", get(moderation::links::show))
        .route("/moderation/rules", get(moderation::rules::show))
        .route("/moderation/aliases", get(moderation::aliases::show))
        .route("/moderation/audit", get(moderation::audit::show))
        .route("/moderation/audit.csv", get(|user, params| audit::file(true, user, params)))
        .route("/system", get(system::show))
        .route("/report", get(moderation::report::show))
        .route("/login", get(accounts::sign_in::sign_in_page))
        .route("/login/code", get(accounts::sign_in::code_page))
        .route("/auth/oidc/start", get(accounts::oidc::start))
        .route("/auth/oidc/callback", get(accounts::oidc::callback))
        .route("/signup", get(accounts::sign_up::sign_up_page))
        .route("/forgot", get(accounts::sign_up::forgot_page))
        .route("/setup", get(accounts::one_time_links::show))
        .route("/invite", get(accounts::one_time_links::show))
        .route("/reset", get(accounts::one_time_links::show))
        .route("/welcome", get(accounts::one_time_links::show))
        .route("/enter", get(accounts::one_time_links::show))
        .fallback(async || Problem(Error::not_found("There is no page at this address.")))
}
