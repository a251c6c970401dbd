//! The missing codes that people ask for most, each with the link that it is nearest to.

use leptos::prelude::*;
use linkwren_domain::{accounts::Actor, text::count};
use linkwren_services::{
    access::{Action, Resource, can},
    links::Misprint,
};

use crate::{
    ui::{
        Empty, Form, FormAction, HealthBadge, Hidden, Icon, IconKind, StatusBadge, link_path, scoped, without_scheme,
    },
    web::{CurrentUser, FormOutcome, Page, PageResult, Problem, Section, current_user},
};

pub async fn show(CurrentUser(services, actor): CurrentUser) -> PageResult {
    let misprints = services.links.misprints(&actor).await?;
    Ok(Page::new(Section::Overview, "Misprints", move || {
        let list = match misprints {
            none if none.is_empty() => {
                view! { <Empty title="No misprints">"A missing code shows up here once people have asked for it twice, on a domain that is kept for this workspace. On a shared one, admins see them."</Empty> }.into_any()
            }
            some => view! { <ul class="rows">{some.into_iter().map(|misprint| row(misprint, &actor)).collect_view()}</ul> }.into_any(),
        };
        view! {
            <header class="heading">
                <a class="back" href=scoped("/overview")><Icon kind=IconKind::Back />"Overview"</a>
                <h1>"Misprints"</h1>
                <p class="hint">"Codes that people ask for, and that do not exist. Leading one to a link makes it a link of its own, for good, which follows that one's edits."</p>
            </header>
            <section class="card" aria-label="Misprints">{list}</section>
        }
    }))
}

fn row(Misprint { hostname, spelling, visits, nearest }: Misprint, actor: &Actor) -> impl IntoView + use<> {
    let meant = match &nearest {
        None => view! { "No link is near it." }.into_any(),
        Some(link) => view! {
            "Nearest: "<a href=link_path(link, "")>{link.code.clone()}</a>{link.destination().map(|url| format!(", to {:.120} ", without_scheme(url)))}
            <StatusBadge status=link.status /><HealthBadge health=link.health.clone() />
        }
        .into_any(),
    };
    let mend = nearest.filter(|link| can(actor, Action::EditLink, Resource::Link(link))).map(|link| {
        let (spelling, label) = (spelling.clone(), format!("Lead it there: {spelling} to {}", link.code));
        view! {
            <Form action={FormAction::of::<AdoptMisprint>()}>
                <Hidden name="spelling" value=spelling />
                <Hidden name="code" value=link.exact_name() />
                <button class="button" aria-label=label>"Lead it there"</button>
            </Form>
        }
    });
    view! {
        <li class="row misprint" id=format!("misprint-{hostname}-{spelling}")>
            <div class="row-text">
                <p class="wrap"><span class="hint">{format!("{hostname}/")}</span><bdi><strong>{spelling.clone()}</strong></bdi>" "<span class="badge">{count(visits, "visit")}</span></p>
                <p class="wrap hint">{meant}</p>
            </div>
            {mend}
        </li>
    }
}

#[server(prefix = "/fn", endpoint = "adopt_misprint")]
pub async fn adopt_misprint(spelling: String, code: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let link = services.links.adopt_misprint(&actor, &spelling, &code).await?;
    Ok(FormOutcome::notice(format!("{} now leads to {:.100}.", link.label(), link.destination().unwrap_or_default())))
}
