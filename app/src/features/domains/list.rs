use leptos::prelude::*;
use linkwren_domain::domains::Domain;
use linkwren_services::access::{Action, Resource, authorize};

use super::edits::AddDomain;
use crate::{
    ui::{Empty, Field, Form, FormAction, Pager, Panel, Search, SearchBar, or_fault, scoped},
    web::{CurrentUser, Page, PageResult, Params, Section, path_in},
};

/// Fewer than this need no search.
const MANY: usize = 10;

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(search): Params<Search>) -> PageResult {
    authorize(&actor, Action::ManageDomains, Resource::Site)?;
    let (domains, fault) = or_fault(services.domains.list(&actor, &search.q, &search.cursor, None).await)?;
    let (first, next) = search.pages(&path_in(&actor, "/domains"), domains.next_cursor.as_deref());
    let (action, has_teams) = (FormAction::of::<AddDomain>(), services.workspaces.has_teams().await?);
    Ok(Page::new(Section::Domains, "Domains", move || {
        let is_searched = domains.items.len() >= MANY || !search.q.is_empty() || first.is_some();
        let list = match domains.items {
            none if none.is_empty() => {
                view! { <Empty title="No domain matches"><a href=scoped("/domains")>"Show them all"</a></Empty> }
                    .into_any()
            }
            some => view! { <ul class="rows">{some.into_iter().map(row).collect_view()}</ul> }.into_any(),
        };
        view! {
            <header class="heading"><h1>"Domains"</h1></header>
            <Panel title="Add a domain"
                lead="It gets aliases and links of its own. For a hostname that should answer to the main domain's links, open that domain and add it there instead.">
                <Form action class="inline">
                    <Field action name="host" label="Hostname" placeholder="go.example.com" required=true />
                    {has_teams.then(|| view! { <Field action name="workspaces" label="Only for these workspaces" placeholder="Everyone" /> })}
                    <button class="button primary">"Add domain"</button>
                </Form>
            </Panel>
            <section class="card" aria-label="Domains">
                {is_searched.then(|| view! { <SearchBar label="Search by hostname" value=search.q fault /> })}
                {list}
            </section>
            <Pager first next />
        }
    }))
}

fn row(domain: Domain) -> impl IntoView {
    let names: Vec<&str> = domain.workspaces.iter().map(|(_, name)| name.as_str()).collect();
    let users = if names.is_empty() { "For everyone".to_owned() } else { format!("For {}", names.join(", ")) };
    let also = (!domain.also.is_empty()).then(|| format!(" · also {}", domain.also.join(", ")));
    view! {
        <li class="row" id=format!("domain-{}", domain.id)>
            <div class="row-text">
                <a class="clip strong" href=scoped(&format!("/domains/{}", domain.host))>{domain.host.clone()}</a>
                <span class="hint clip">{users}{also}</span>
            </div>
            {domain.is_main().then(|| view! { <span class="badge">"Main"</span> })}
            {domain.closed.then(|| view! { <span class="badge" data-status="disabled">"Closed"</span> })}
        </li>
    }
}
