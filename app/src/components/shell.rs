//! The document around every page.

use leptos::prelude::*;
use linkwren_domain::account::{Actor, Role};

use super::{Action, Form};
use crate::{
    actions::access::SignOut,
    islands::{Glyph, Icon},
    web::{Bundle, Posted, Section, visit},
};

const NAVIGATION: [(Section, &str, &str, Glyph, Role); 9] = [
    (Section::Links, "Links", "/", Glyph::Link, Role::Creator),
    (Section::Overview, "Overview", "/overview", Glyph::Chart, Role::Creator),
    (Section::Import, "Import", "/import", Glyph::Transfer, Role::Creator),
    (Section::Keys, "API keys", "/keys", Glyph::Key, Role::Creator),
    (Section::Docs, "API docs", "/docs", Glyph::Book, Role::Creator),
    (Section::Moderation, "Moderation", "/moderation", Glyph::Shield, Role::Moderator),
    (Section::People, "People", "/people", Glyph::People, Role::Admin),
    (Section::System, "System", "/system", Glyph::Pulse, Role::Admin),
    (Section::Account, "Account", "/account", Glyph::Person, Role::Creator),
];

#[component]
pub fn Shell(
    title: String,
    section: Section,
    bundle: Bundle,
    notice: Option<String>,
    open_cases: i64,
    children: Children,
) -> impl IntoView {
    let assets = format!("/{}", bundle.leptos.site_pkg_dir);
    let actor = visit().and_then(|visit| visit.actor()).ok().filter(|_| section != Section::Outside);
    let error = use_context::<Posted>().and_then(|posted| posted.take_error(|_| true));
    let brand = view! { <a class="brand" href="/"><img src=format!("{assets}/favicon.svg") alt="" width="26"
    height="26" />"Linkwren"</a> };
    let (layout, frame) = match actor {
        Some(actor) => (
            "framed",
            view! { <header class="sidebar">{brand}<Navigation actor section open_cases /></header> }.into_any(),
        ),
        None => ("outside", view! { <header>{brand}</header> }.into_any()),
    };
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <meta name="robots" content="noindex" />
                <title>{format!("{title} · Linkwren")}</title>
                <link rel="icon" type="image/svg+xml" href=format!("{assets}/favicon.svg") />
                <link rel="stylesheet" href=format!("{assets}/linkwren.css") />
                {bundle.hydrates.then(|| view! { <HydrationScripts options=bundle.leptos islands=true /> })}
            </head>
            <body class=layout>
                <a class="skip" href="#content">"Skip to the content"</a>
                {frame}
                <main id="content">
                    {error.map(|error| view! { <p class="banner bad" role="alert">{error.message}</p> })}
                    {children()}
                    {notice.map(|notice| view! { <p class="toast" role="status"><Icon glyph=Glyph::Check />{notice}</p> })}
                </main>
            </body>
        </html>
    }
}

#[component]
fn Navigation(actor: Actor, section: Section, open_cases: i64) -> impl IntoView {
    let entries = NAVIGATION.into_iter().filter(|entry| actor.role >= entry.4).map(|(entry, label, path, glyph, _)| {
        let count = (entry == Section::Moderation && open_cases > 0)
            .then(|| view! { <span class="count">{open_cases}<span class="unseen">" open"</span></span> });
        view! { <a href=path aria-current=(entry == section).then_some("page")><Icon glyph />{label}{count}</a> }
    });
    view! {
        <nav aria-label="Main">{entries.collect_view()}</nav>
        <Form action={Action::of::<SignOut>()} class="whoami">
            <span title=actor.name.clone()>{actor.name.clone()}</span>
            <button class="icon-button" aria-label="Sign out" title="Sign out"><Icon glyph=Glyph::SignOut /></button>
        </Form>
    }
}
