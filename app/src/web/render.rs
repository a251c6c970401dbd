//! Turns what a page handler returned into a whole document.

use std::sync::{Arc, Mutex};

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use leptos::{nonce::use_nonce, prelude::*};
use leptos_axum::ResponseOptions;
use linkwren_domain::{Error, ErrorKind};
use tower_sessions::cookie::{Cookie, SameSite, time::Duration};

use super::{Posted, Site, Visit};
use crate::{
    components::{Shell, href},
    islands::Problem,
    pages::error_screen,
};

const NOTICE_COOKIE: &str = "notice";

/// The entry of the navigation that a page belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Links,
    Overview,
    Import,
    Keys,
    Docs,
    Moderation,
    People,
    System,
    Account,
    /// In the frame, under no entry.
    Other,
    /// A small page that has no frame, such as the sign-in.
    Outside,
}

type BuildView = Box<dyn FnOnce() -> AnyView + Send>;

/// A page's content. Its data is loaded already, so it renders in one piece and shows without scripting.
#[derive(Clone)]
pub struct Screen {
    title: String,
    section: Section,
    /// Response extensions must be `Clone`, though this is used once.
    view: Arc<Mutex<Option<BuildView>>>,
}

impl Screen {
    pub fn new<V: IntoView + 'static>(
        section: Section,
        title: impl Into<String>,
        view: impl FnOnce() -> V + Send + 'static,
    ) -> Self {
        Self { title: title.into(), section, view: Arc::new(Mutex::new(Some(Box::new(|| view().into_any())))) }
    }
}

impl IntoResponse for Screen {
    fn into_response(self) -> Response {
        (axum::Extension(self), ()).into_response()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (axum::Extension(self), ()).into_response()
    }
}

pub fn status_of(error: &Error) -> StatusCode {
    StatusCode::from_u16(error.kind.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// The path and query, in a form that no browser can mistake for another host.
pub fn own_path(uri: &Uri) -> String {
    format!("/{}", uri.path_and_query().map_or("", |path| path.as_str()).trim_start_matches(['/', '\\']))
}

/// Leaves a line for the next page, or clears it. A cookie, unlike the session, costs no write to the database.
pub fn leave_notice(response: &mut Response, notice: Option<&str>) {
    let lifetime = Duration::seconds(if notice.is_some() { 60 } else { 0 });
    let cookie = Cookie::build((NOTICE_COOKIE, notice.unwrap_or_default())).path("/").http_only(true);
    if let Ok(value) = cookie.same_site(SameSite::Lax).max_age(lifetime).build().encoded().to_string().parse() {
        response.headers_mut().append(header::SET_COOKIE, value);
    }
}

fn notice(headers: &HeaderMap) -> Option<String> {
    let cookies = headers.get_all(header::COOKIE).iter().filter_map(|value| value.to_str().ok());
    let cookie = cookies.flat_map(Cookie::split_parse_encoded).flatten().find(|cookie| cookie.name() == NOTICE_COOKIE);
    cookie.map(|cookie| cookie.value().to_owned())
}

pub async fn frame(State(site): State<Arc<Site>>, visit: Visit, request: Request, next: Next) -> Response {
    let (here, notice) = (own_path(request.uri()), notice(request.headers()));
    let mut response = next.run(request).await;
    let extensions = response.extensions_mut();
    let posted = extensions.remove::<Posted>();
    let (screen, error) = match (extensions.remove::<Screen>(), extensions.remove::<Problem>()) {
        (Some(screen), _) => (screen, posted.as_ref().and_then(|posted| posted.outcome.clone().err())),
        (None, Some(Problem(error))) if error.kind == ErrorKind::Unauthenticated => {
            return Redirect::to(&href("/login", [("next", if here == "/" { "" } else { &here })])).into_response();
        }
        (None, Some(Problem(error))) => {
            // The page's own error is the one to read.
            posted.as_ref().and_then(|posted| posted.take_error(|_| true));
            (error_screen(error.clone(), visit.actor().is_ok()), Some(error))
        }
        (None, None) => return response,
    };

    let open_cases = async { visit.services.open_cases(&visit.actor()?).await }.await.unwrap_or(0);
    let (had_notice, is_demo) = (notice.is_some(), site.is_demo);
    let context = move || {
        provide_context(visit.clone());
        posted.clone().into_iter().for_each(provide_context);
        set_content_security_policy();
    };
    let document = move || {
        let content = screen.view.lock().ok().and_then(|mut view| view.take()).map(|build| build());
        view! {
            <Shell title=screen.title.clone() section=screen.section bundle=site.bundle.clone()
                notice=notice.clone() open_cases>
                {is_demo.then(|| view! {
                    <p class="banner caution">"This is a demo. Its links, clicks and cases are samples, and all is deleted when it stops."</p>
                })}
                {content}
            </Shell>
        }
    };
    let mut response = leptos_axum::render_app_async_with_context(context, document)(Request::new(Body::empty())).await;
    if let Some(error) = error {
        *response.status_mut() = status_of(&error);
        response.headers_mut().extend(error.retry_after_secs.map(|seconds| (header::RETRY_AFTER, seconds.into())));
    }
    if had_notice {
        leave_notice(&mut response, None);
    }
    response
}

fn set_content_security_policy() {
    let (Some(nonce), Some(response)) = (use_nonce(), use_context::<ResponseOptions>()) else { return };
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}' 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    if let Ok(policy) = HeaderValue::from_str(&policy) {
        response.insert_header(header::CONTENT_SECURITY_POLICY, policy);
    }
}
