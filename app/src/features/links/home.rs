//! The home page: make a link, and find one.

use axum::extract::RawQuery;
use leptos::prelude::*;
use linkwren_domain::{
    accounts::Role,
    links::{LinkQuery, LinkView, Sort, Status},
    text::fold,
};
use serde::Deserialize;

use super::{
    create::{CreateLink, Draft},
    create_form::CreateForm,
    list::LinkList,
};
use crate::{
    ui::{
        CopyButton, Empty, FormAction, Icon, IconKind, Pager, SearchBar, Select, ShortLink, href, link_path, or_fault,
        status_label, tag_options, without_scheme, zone_name,
    },
    web::{CurrentUser, Page, PageResult, Params, Section, new_token},
};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Filters {
    q: String,
    tag: String,
    status: String,
    sort: String,
    cursor: String,
    /// The link that was just made.
    created: String,
    /// From the bookmarklet.
    url: String,
    title: String,
}

impl Filters {
    fn narrow(&self) -> bool {
        [&self.q, &self.tag, &self.status].iter().any(|filter| !filter.trim().is_empty())
    }

    fn page(&self, cursor: &str) -> String {
        href(
            "/",
            [("q", &*self.q), ("tag", &self.tag), ("status", &self.status), ("sort", &self.sort), ("cursor", cursor)],
        )
    }
}

pub async fn show(
    CurrentUser(services, actor): CurrentUser,
    Params(mut filters): Params<Filters>,
    RawQuery(raw): RawQuery,
) -> PageResult {
    let query = LinkQuery {
        search: Some(filters.q.clone()),
        tag: Some(filters.tag.clone()),
        status: (!filters.status.is_empty()).then(|| filters.status.parse()).transpose()?,
        sort: filters.sort.parse().unwrap_or_default(),
        cursor: Some(filters.cursor.clone()),
        limit: Some(25),
    };
    let (mut rows, fault) = or_fault(services.links.list_with_clicks(&actor, query.clone()).await)?;
    // This page has been emptied, and those before it may not have been.
    if rows.items.is_empty() && fault.is_none() && !std::mem::take(&mut filters.cursor).is_empty() {
        rows = services.links.list_with_clicks(&actor, LinkQuery { cursor: None, ..query }).await?;
    }
    let tags = services.links.tags(&actor).await?;
    let created =
        if filters.created.is_empty() { None } else { services.links.get(&actor, &filters.created).await.ok() };
    let created = created.filter(|link| matches!(link.status, Status::Live | Status::Warned));
    let sanctioned = services.moderation.sanctioned_links(&actor).await?;
    let short_host = without_scheme(services.config.urls.short.as_str());
    let first = (!filters.cursor.is_empty()).then(|| filters.page(""));
    let next = rows.next_cursor.as_deref().map(|cursor| filters.page(cursor));

    Ok(Page::new(Section::Links, "Links", move || {
        let first_use = rows.items.is_empty() && !filters.narrow() && filters.cursor.is_empty();
        let list = match rows.items {
            _ if first_use => view! {
                <Empty title="Make your first link">"Paste a long URL above and press Enter. Its clicks will show up here. Or "<a href="/import">"import the links that you have"</a>"."</Empty>
            }
            .into_any(),
            _ if fault.is_some() => ().into_any(),
            none if none.is_empty() => view! { <Empty title="No links match"><a href="/">"Clear the search and filters"
                </a></Empty> }.into_any(),
            rows => view! { <LinkList rows /> }.into_any(),
        };
        let focus = created.is_none() && !filters.narrow() && filters.cursor.is_empty() && filters.sort.is_empty();
        view! {
            <header class="heading"><h1>"Links"</h1></header>
            {(!sanctioned.is_empty()).then(|| view! { <Sanctioned links=sanctioned /> })}
            {create_form(&filters, &raw.unwrap_or_default(), actor.role, short_host, focus)}
            {created.map(|link| view! { <Created link /> })}
            <section class="card" aria-label="Your links">
                {(!first_use).then(|| view! { <FilterBar filters tags fault /> })}
                {list}
            </section>
            <Pager first next />
        }
    }))
}

/// A draft comes with a post that was refused, or in the query after a sign-in.
fn create_form(filters: &Filters, query: &str, role: Role, short_host: String, focus: bool) -> impl IntoView + use<> {
    let posted = FormAction::of::<CreateLink>().posted();
    let query: Vec<(String, String)> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    let fields = query
        .iter()
        .map(|(name, value)| (name.as_str(), value.as_str()))
        .chain(posted.iter().flat_map(|posted| posted.typed()));
    let fields: Vec<(&str, &str)> =
        fields.filter_map(|(name, value)| Some((name.strip_prefix("draft[")?.strip_suffix(']')?, value))).collect();
    let typed = (!fields.is_empty()).then(|| serde_json::from_value(fields.into_iter().collect()).ok()).flatten();
    let draft = typed.unwrap_or_else(|| Draft {
        long_url: filters.url.clone(),
        title: filters.title.clone(),
        ..Draft::default()
    });
    let error = posted.and_then(|posted| posted.take_error(|_| true));
    view! { <CreateForm draft error role short_host zone=zone_name()
    token=new_token() focus /> }
}

#[component]
fn Sanctioned(links: Vec<LinkView>) -> impl IntoView {
    let item = |link: LinkView| {
        view! { " "<a href=link_path(&link.code, "")>{link.code.clone()}</a>
        {format!(" ({}).", status_label(link.status).to_lowercase())} }
    };
    view! {
        <p class="banner caution">
            <strong>"Moderation has acted on your links."</strong>" Open one to read why, or to appeal:"
            {links.into_iter().map(item).collect_view()}
        </p>
    }
}

#[component]
fn Created(link: LinkView) -> impl IntoView {
    view! {
        <section class="result" role="status" aria-label="Your new link">
            <div>
                <a class="result-link" href=link.short_url.clone() target="_blank" rel="noreferrer"><ShortLink
                    url=link.short_url.clone() /></a>
                <p class="hint clip">{link.long_url()}</p>
            </div>
            <div class="buttons">
                <CopyButton text=link.short_url.clone() what="the new link".to_owned() prominent=true />
                <a class="button" href=link_path(&link.code, "/qr")><Icon kind=IconKind::Qr />"QR code"</a>
            </div>
        </section>
    }
}

#[component]
fn FilterBar(filters: Filters, tags: Vec<String>, fault: Option<String>) -> impl IntoView {
    let statuses = [(String::new(), "Any status".to_owned())].into_iter();
    let statuses =
        statuses.chain(Status::ALL.iter().map(|status| (status.to_string(), status_label(*status).to_owned())));
    let sorts = vec![(String::new(), "Newest".to_owned()), (Sort::Clicks.to_string(), "Most clicked".to_owned())];
    view! {
        <SearchBar label="Search links" placeholder="Search code, title, tag or destination" value=filters.q fault>
            <Select name="tag" label="Tag" options=tag_options(tags, &filters.tag) value=fold(&filters.tag) compact=true />
            <Select name="status" label="Status" options=statuses.collect() value=filters.status compact=true />
            <Select name="sort" label="Sort" options=sorts value=filters.sort compact=true />
        </SearchBar>
    }
}
