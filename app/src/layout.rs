//! The document around every page: its head, the navigation, and banners.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::{Request, State},
    http::header,
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use leptos::prelude::*;
use linkwren_domain::{Error, ErrorKind};

use crate::{
    features::moderation::UndoButton,
    sidebar::{InUse, Sidebar},
    ui::{Icon, IconKind, KEEP_EARLY_KEYS, Router, as_raw_text, href, scoped},
    web::{
        AppState, Bundle, Notice, Page, PostedForm, Problem, RequestContext, Section, new_token, read_notice,
        request_context, set_content_security_policy, split_workspace, status_of, with_notice,
    },
};

/// Leptos hydrates once the browser is idle, or at once if it cannot ask. Chromium may never answer on a page that is still.
const HYDRATE_AT_ONCE: &str = "delete window.requestIdleCallback";

/// Middleware that puts the document around what a page handler returned, or around its error.
pub async fn frame(
    State(state): State<Arc<AppState>>,
    context: RequestContext,
    request: Request,
    next: Next,
) -> Response {
    let (here, notice) = (context.here.clone(), read_notice(request.headers()));
    let mut response = next.run(request).await;
    let extensions = response.extensions_mut();
    let posted = extensions.remove::<PostedForm>();
    let page = extensions.remove::<Page>();
    let context = context.framed_in(page.as_ref().and_then(|page| page.owner));
    let (page, error) = match (page, extensions.remove::<Problem>()) {
        (Some(page), _) => (page, posted.as_ref().and_then(|posted| posted.outcome.clone().err())),
        (None, Some(Problem(error))) if error.kind == ErrorKind::Unauthenticated => {
            return Redirect::to(&sign_in_path(&here, posted.as_ref())).into_response();
        }
        (None, Some(Problem(error))) => {
            // The page's own error is the one to read.
            posted.as_ref().and_then(|posted| posted.take_error(|_| true));
            (error_page(error.clone(), context.actor().is_ok(), &here), Some(error))
        }
        (None, None) => return response,
    };

    let in_use = InUse::read(&context).await;
    let (had_notice, is_demo) = (notice.is_some(), state.is_demo);
    let provide = move || {
        provide_context(context.clone());
        posted.clone().into_iter().for_each(provide_context);
        set_content_security_policy();
    };
    let document = move || {
        let content = page.take_view();
        view! {
            <Shell title=page.title.clone() section=page.section bundle=state.bundle.clone()
                notice=notice.clone() in_use here=here.clone()>
                {is_demo.then(|| view! {
                    <p class="banner caution">"This is a demo. Its links, clicks and cases are samples, and all is deleted when it stops."</p>
                })}
                {content}
            </Shell>
        }
    };
    let mut response = leptos_axum::render_app_async_with_context(provide, document)(Request::new(Body::empty())).await;
    if let Some(error) = error {
        *response.status_mut() = status_of(&error);
        response.headers_mut().extend(error.retry_after_secs.map(|seconds| (header::RETRY_AFTER, seconds.into())));
    }
    if had_notice { with_notice(response, None) } else { response }
}

/// A new link's fields go along, and are in the form again afterwards.
fn sign_in_path(here: &str, posted: Option<&PostedForm>) -> String {
    let draft = posted.into_iter().flat_map(PostedForm::typed).filter(|(name, _)| name.starts_with("draft["));
    let home =
        split_workspace(here.split('?').next().unwrap_or(here)).0.map_or("/".to_owned(), |name| format!("/w/{name}/"));
    let next = Some(href(&home, draft)).filter(|path| *path != home).unwrap_or(here.to_owned());
    href(
        "/login",
        [("next", if next == "/" { "" } else { &next }), ("ended", if posted.is_some() { "true" } else { "" })],
    )
}

fn error_page(error: Error, signed_in: bool, here: &str) -> Page {
    // Whoever holds a share link has no account to sign in to.
    let way_on = match signed_in {
        true => Some("Go to your links"),
        false => (!here.starts_with("/shared/")).then_some("Go to the sign-in"),
    };
    let title = match error.kind {
        ErrorKind::NotFound => "Not found",
        ErrorKind::Forbidden => "Not allowed",
        ErrorKind::Internal | ErrorKind::Unavailable => "Something went wrong",
        _ => "That did not work",
    };
    Page::new(if signed_in { Section::Other } else { Section::Outside }, title, move || {
        view! {
            <div class="card empty">
                <h1>{title}</h1>
                <p data-problem="">{error.message}</p>
                {way_on.map(|label| view! { <a class="button" href=scoped("/")>{label}</a> })}
            </div>
        }
    })
}

#[component]
fn Shell(
    title: String,
    section: Section,
    bundle: Bundle,
    notice: Option<Notice>,
    in_use: InUse,
    here: String,
    children: Children,
) -> impl IntoView {
    let assets = format!("/{}", bundle.leptos.site_pkg_dir);
    let actor = request_context().and_then(|context| context.actor()).ok().filter(|_| section != Section::Outside);
    let hydrates = bundle.hydrates;
    let toast = |Notice { text, undo }: Notice| {
        view! {
            <div id=new_token() class="toast" class:lasting=undo.is_some() role="status">
                <Icon kind=IconKind::Check />
                <span>{text}</span>
                {undo.map(|decision| view! { <UndoButton decision here /> })}
            </div>
        }
    };
    let suspension = actor.as_ref().and_then(|actor| actor.workspace.suspension.clone()).map(|reason| {
        view! { <p class="banner bad wrap"><strong>"This workspace is suspended, and its links answer 410. "</strong>{reason}</p> }
    });
    let error = use_context::<PostedForm>().and_then(|posted| posted.take_error(|_| true));
    let brand = view! { <a class="brand" href=scoped("/")><img src=format!("{assets}/favicon.svg") alt="" width="26"
    height="26" />"Linkwren"</a> };
    let (layout, frame) = match actor {
        Some(actor) => {
            ("framed", view! { <header class="sidebar">{brand}<Sidebar actor section in_use /></header> }.into_any())
        }
        None => ("outside", view! { <header>{brand}</header> }.into_any()),
    };
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <meta name="robots" content="noindex" />
                <title inner_html=as_raw_text(&format!("{title} · Linkwren"))></title>
                <link rel="icon" type="image/svg+xml" href=format!("{assets}/favicon.svg") />
                <link rel="stylesheet" href=format!("{assets}/linkwren.css") />
                {hydrates.then(|| view! { <script nonce=leptos::nonce::use_nonce() inner_html=format!("{HYDRATE_AT_ONCE};{KEEP_EARLY_KEYS}")></script> })}
                {hydrates.then(|| view! { <HydrationScripts options=bundle.leptos islands=true /> })}
            </head>
            <body class=layout>
                <a class="skip" href="#content">"Skip to the content"</a>
                {frame}
                <main id="content" tabindex="-1">
                    {error.map(|error| view! { <p class="banner bad" role="alert" tabindex="-1">{error.message}</p> })}
                    {suspension}
                    {children()}
                    {notice.map(toast)}
                </main>
                {hydrates.then(|| view! { <Router /> })}
            </body>
        </html>
    }
}
