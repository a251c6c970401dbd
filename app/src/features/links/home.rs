//! The home page: make a link, and find one.

use axum::extract::RawQuery;
use leptos::prelude::*;
use linkwren_domain::{
    accounts::{Actor, Role},
    domains::Domain,
    ids::WorkspaceId,
    links::{LinkQuery, LinkView, Sort, Status},
    text::fold,
};
use linkwren_services::access::{Action, Resource, can};
use serde::Deserialize;

use super::{
    create::{CreateLink, Draft, Place},
    create_form::CreateForm,
    list::LinkList,
};
use crate::{
    ui::{
        CopyButton, DomainFilter, Empty, FormAction, Icon, IconKind, MENU_LENGTH, Pager, SearchBar, Select, ShortLink,
        hosts_for, href, link_path, or_fault, scoped, status_label, tag_options, zone_name,
    },
    web::{CurrentUser, Page, PageResult, Params, Section, new_token, path_in},
};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Filters {
    q: String,
    tag: String,
    domain: String,
    status: String,
    health: String,
    sort: String,
    cursor: String,
    /// The link that was just made.
    created: String,
    /// From the bookmarklet.
    url: String,
    title: String,
}

impl Filters {
    fn narrowing(&self) -> [(&str, &str); 5] {
        [
            ("q", &self.q),
            ("tag", &self.tag),
            ("domain", &self.domain),
            ("status", &self.status),
            ("health", &self.health),
        ]
    }

    fn narrow(&self) -> bool {
        self.narrowing().iter().any(|(_, filter)| !filter.trim().is_empty())
    }

    fn page(&self, actor: &Actor, cursor: &str) -> String {
        href(&path_in(actor, "/"), self.narrowing().into_iter().chain([("sort", &*self.sort), ("cursor", cursor)]))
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
        domain: Some(filters.domain.clone()),
        status: (!filters.status.is_empty()).then(|| filters.status.parse()).transpose()?,
        health: (!filters.health.is_empty()).then(|| filters.health.parse()).transpose()?,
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
    let (domains, workspace) = (services.domains.usable(&actor).await?, actor.workspace.id);
    let creates =
        actor.workspace.require_open().is_ok() && can(&actor, Action::CreateLink, Resource::Workspace(workspace));
    let place = creates.then(|| place(&actor, &domains, services.config.urls.short.port()));
    let hosts = hosts_for(workspace, domains);
    let offers_health = !filters.health.is_empty() || services.health.count_broken(&actor).await? > 0;
    let first = (!filters.cursor.is_empty()).then(|| filters.page(&actor, ""));
    let next = rows.next_cursor.as_deref().map(|cursor| filters.page(&actor, cursor));

    Ok(Page::new(Section::Links, "Links", move || {
        let first_use = rows.items.is_empty() && !filters.narrow() && filters.cursor.is_empty();
        let has_several = rows.items.len() > 1;
        let list = match rows.items {
            _ if first_use && !creates => view! { <Empty title="No links yet">"Those that are made here will show up with their clicks."</Empty> }.into_any(),
            _ if first_use => view! {
                <Empty title="Make your first link">"Paste a long URL above and press Enter. Its clicks will show up here. Or "<a href=scoped("/import")>"import the links that you have"</a>"."</Empty>
            }
            .into_any(),
            _ if fault.is_some() => ().into_any(),
            none if none.is_empty() => view! { <Empty title="No links match"><a href=scoped("/")>"Clear the search and filters"
                </a></Empty> }.into_any(),
            rows => view! { <LinkList rows actor=actor.clone() /> }.into_any(),
        };
        let last_domain = created.as_ref().map(|link| link.hostname.clone()).unwrap_or_default();
        let replacing = (creates && workspace != WorkspaceId::ALL && has_several)
            .then(|| href(&scoped("/replace"), filters.narrowing()));
        let edits_tags = creates && !tags.is_empty();
        let focus = created.is_none() && !filters.narrow() && filters.cursor.is_empty() && filters.sort.is_empty();
        view! {
            <header class="heading"><h1>"Links"</h1></header>
            {(!sanctioned.is_empty()).then(|| view! { <Sanctioned links=sanctioned /> })}
            // The router keeps a form that is being typed in, but not from one workspace to another.
            {place.map(|place| view! { <div id=format!("create-in-{workspace}")>{create_form(&filters, &raw.unwrap_or_default(), last_domain, actor.role, place, focus)}</div> })}
            {created.map(|link| view! { <Created link /> })}
            <section class="card" aria-label="Your links">
                {(!first_use).then(|| view! { <FilterBar filters tags hosts offers_health fault /> })}
                {list}
            </section>
            <Pager first next />
            {replacing.map(|path| view! { <p class="hint">"Has a site moved? "<a href=path>"Find and replace in these destinations"</a></p> })}
            {edits_tags.then(|| view! { <p class="hint"><a href=scoped("/tags")>"Rename or merge tags"</a></p> })}
        }
    }))
}

fn place(actor: &Actor, domains: &[Domain], port: Option<u16>) -> Place {
    let mut open = domains.iter().filter(|domain| !domain.closed && domain.is_for(actor.workspace.id));
    Place {
        workspace: if actor.workspace.id == actor.id.into() { String::new() } else { actor.workspace.name.clone() },
        path: path_in(actor, "/"),
        domains: open.by_ref().take(MENU_LENGTH).map(|domain| (domain.host.clone(), domain.free_aliases)).collect(),
        has_more: open.next().is_some(),
        after_host: port.map_or("/".to_owned(), |port| format!(":{port}/")),
    }
}

/// A draft comes with a post that was refused, or in the query after a sign-in.
fn create_form(
    filters: &Filters,
    query: &str,
    domain: String,
    role: Role,
    place: Place,
    focus: bool,
) -> impl IntoView + use<> {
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
        domain,
        ..Draft::default()
    });
    let error = posted.and_then(|posted| posted.take_error(|_| true));
    view! { <CreateForm draft error role place zone=zone_name()
    token=new_token() focus /> }
}

#[component]
fn Sanctioned(links: Vec<LinkView>) -> impl IntoView {
    let item = |link: LinkView| {
        view! { " "<a href=link_path(&link, "")>{link.label()}</a>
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
                <a class="button" href=link_path(&link, "/qr")><Icon kind=IconKind::Qr />"QR code"</a>
            </div>
        </section>
    }
}

#[component]
fn FilterBar(
    filters: Filters,
    tags: Vec<String>,
    hosts: Vec<String>,
    offers_health: bool,
    fault: Option<String>,
) -> impl IntoView {
    let statuses = [(String::new(), "Any status".to_owned())].into_iter();
    let statuses =
        statuses.chain(Status::ALL.iter().map(|status| (status.to_string(), status_label(*status).to_owned())));
    let sorts = vec![(String::new(), "Newest".to_owned()), (Sort::Clicks.to_string(), "Most clicked".to_owned())];
    let healths = [("", "Any destination"), ("broken", "Broken"), ("unknown", "In doubt"), ("ok", "Working")];
    let healths = healths.map(|(value, label)| (value.to_owned(), label.to_owned())).to_vec();
    view! {
        <SearchBar label="Search links" placeholder="Search code, title, tag or destination" value=filters.q fault>
            <Select name="tag" label="Tag" options=tag_options(tags, &filters.tag) value=fold(&filters.tag) compact=true />
            <DomainFilter hosts chosen=filters.domain />
            <Select name="status" label="Status" options=statuses.collect() value=filters.status compact=true />
            {offers_health.then(|| view! { <Select name="health" label="Destination" options=healths value=filters.health compact=true /> })}
            <Select name="sort" label="Sort" options=sorts value=filters.sort compact=true />
        </SearchBar>
    }
}
