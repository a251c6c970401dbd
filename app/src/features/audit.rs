//! The audit log, with its filters and its export: a workspace's part here, and all of it among the moderators' pages.

use axum::{body::Body, response::Response};
use jiff::civil::Date;
use leptos::prelude::*;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    audit::{AuditEntry, Topic},
    paging::Paged,
};
use linkwren_services::{
    Services,
    audit::{AuditLog, AuditQuery},
    files::for_spreadsheets,
};
use serde::Deserialize;

use crate::{
    ui::{Empty, Icon, IconKind, Pager, SearchBar, Select, When, case_path, href},
    web::{CurrentUser, Page, PageResult, Params, Problem, Section, attachment, path_in},
};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct AuditParams {
    q: String,
    topic: String,
    from: String,
    to: String,
    cursor: String,
}

impl AuditParams {
    fn query(&self, is_site_wide: bool) -> Result<AuditQuery> {
        let day = |typed: &str| {
            (!typed.is_empty())
                .then(|| typed.parse::<Date>())
                .transpose()
                .map_err(|_| Error::invalid("from", "Give days such as 2030-12-31."))
        };
        let topic = (!self.topic.is_empty()).then(|| self.topic.parse()).transpose()?;
        Ok(AuditQuery { is_site_wide, search: self.q.clone(), topic, from: day(&self.from)?, to: day(&self.to)? })
    }

    fn href(&self, path: &str, cursor: &str) -> String {
        href(
            path,
            [("q", &*self.q), ("topic", &self.topic), ("from", &self.from), ("to", &self.to), ("cursor", cursor)],
        )
    }
}

/// A page of the log, or why its filters were refused.
pub struct Listing {
    params: AuditParams,
    path: String,
    topics: &'static [Topic],
    found: Result<Paged<AuditEntry>, String>,
}

impl Listing {
    pub async fn load(
        services: &Services,
        actor: &Actor,
        params: AuditParams,
        path: String,
        is_site_wide: bool,
    ) -> Result<Self> {
        let topics = AuditLog::topics(actor, is_site_wide)?;
        let found =
            match async { services.audit.list(actor, params.query(is_site_wide)?, &params.cursor, None).await }.await {
                Err(error) if error.kind == linkwren_domain::ErrorKind::Invalid => Err(error.message),
                found => Ok(found?),
            };
        Ok(Self { params, path, topics, found })
    }
}

fn label(topic: Topic) -> &'static str {
    match topic {
        Topic::Moderation => "Moderation",
        Topic::SignIn => "Sign-ins",
        Topic::Account => "Accounts",
        Topic::Workspace => "Workspaces",
        Topic::Key => "API keys",
        Topic::Webhook => "Webhooks",
        Topic::Domain => "Domains",
        Topic::Export => "Exports",
        Topic::System => "System",
    }
}

#[component]
pub fn Log(listing: Listing, row: fn(AuditEntry) -> AnyView) -> impl IntoView {
    let Listing { params, path, topics, found } = listing;
    let (fault, page) = (found.as_ref().err().cloned(), found.ok());
    let first = (!params.cursor.is_empty()).then(|| params.href(&path, ""));
    let next = page.as_ref().and_then(|page| page.next_cursor.as_deref()).map(|cursor| params.href(&path, cursor));
    let (file, is_refused) = (params.href(&format!("{path}.csv"), ""), fault.is_some());
    let list = page.map(|page| match page.items.is_empty() {
        true => view! { <Empty title="Nothing here"><a href=path>"Show all entries"</a></Empty> }.into_any(),
        false => view! { <ol class="timeline padded">{page.items.into_iter().map(row).collect_view()}</ol> }.into_any(),
    });
    let options = [(String::new(), "All topics".to_owned())]
        .into_iter()
        .chain(topics.iter().map(|it| (it.to_string(), label(*it).to_owned())));
    view! {
        <section class="card audit" aria-label="Audit log">
            <SearchBar label="Person, code, network or reason" value=params.q fault>
                <Select name="topic" label="Topic" options=options.collect() value=params.topic compact=true />
                <label class="day">"From"<input type="date" name="from" value=params.from /></label>
                <label class="day">"To"<input type="date" name="to" value=params.to /></label>
            </SearchBar>
            {list}
        </section>
        <Pager first next />
        {(!is_refused).then(|| view! { <div><a class="button" href=file download><Icon kind=IconKind::Download />"Export as CSV"</a></div> })}
    }
}

/// With `linked`, its subject leads to the case. The children stand at its right.
#[component]
pub fn Entry(entry: AuditEntry, linked: bool, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    let target = entry.subject.as_deref().filter(|_| linked).map(case_path);
    view! {
        <li class="logged">
            <div>
                <p class="wrap"><strong>{entry.by}</strong>{format!(" {} ", entry.action)}<a href=target>{entry.title}</a></p>
                <p class="lines" dir="auto">{entry.reason}</p>
                <p class="hint wrap">
                    <When at=entry.at />{entry.network.map(|network| format!(" · {network}"))}
                    {entry.destination.map(|url| view! { " · "<code>{url}</code> })}
                </p>
            </div>
            {children.map(|children| children())}
        </li>
    }
}

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(params): Params<AuditParams>) -> PageResult {
    let listing = Listing::load(&services, &actor, params, path_in(&actor, "/audit"), false).await?;
    let section = if actor.workspace.id.is_team() { Section::Workspace } else { Section::Account };
    Ok(Page::new(section, "Audit log", move || {
        view! {
            <header class="heading"><h1>"Audit log"</h1><p class="hint wrap"><bdi>{actor.workspace.name}</bdi></p></header>
            <Log listing row=|entry| view! { <Entry entry linked=false /> }.into_any() />
        }
    }))
}

pub async fn file(
    is_site_wide: bool,
    CurrentUser(services, actor): CurrentUser,
    Params(params): Params<AuditParams>,
) -> Result<Response, Problem> {
    let file = for_spreadsheets(services.audit.export(&actor, params.query(is_site_wide)?).await?);
    Ok(attachment(
        &format!("audit-{}", services.config.today()),
        "csv",
        "text/csv; charset=utf-8",
        Body::from_stream(file),
    ))
}
