//! How this node is doing, at a glance.

use std::sync::Arc;

use axum::extract::State;
use leptos::prelude::*;
use linkwren_services::access::{Action, Resource, authorize};

use crate::{
    ui::{Form, FormAction, Live},
    web::{AppState, CurrentUser, FormOutcome, Page, PageResult, Problem, Section, StatusItem, current_user},
};

pub async fn show(State(state): State<Arc<AppState>>, CurrentUser(services, actor): CurrentUser) -> PageResult {
    authorize(&actor, Action::ManageSystem, Resource::Site)?;
    let paused = services.links.aliases_paused(&actor).await?;
    let clock_is_in_doubt = services.system.clock_is_in_doubt(&actor).await?;
    let status_items = (state.status_items)().await;
    let troubles = status_items.iter().filter(|item| !item.good).count();
    let tile = |StatusItem { name, value, note, good }: StatusItem| {
        view! {
            <div class="card">
                <dt>{name}{(!good).then(|| view! { " "<span class="badge" data-severity="medium">"check"</span> })}</dt>
                <dd><strong>{value}</strong><span class="hint wrap">{note}</span></dd>
            </div>
        }
    };
    Ok(Page::new(Section::System, "System", move || {
        let summary = if troubles == 0 {
            "All is well on this node.".to_owned()
        } else {
            format!("{} to check.", linkwren_domain::text::count(troubles as u64, "thing"))
        };
        view! {
            <header class="heading"><h1>"System"</h1><p class="hint" id="summary" data-live="">{summary}</p></header>
            {paused.then(|| view! {
                <Form action={FormAction::of::<ResumeAliases>()} class="banner caution stack">
                    <p>
                        <strong>"New aliases are paused, because this database was restored."</strong>
                        " An alias made after the copy was taken is lost, and may be in print. Reserve any that you know of under "
                        <a href="/moderation/aliases">"Aliases"
                            </a>" and grant each to its owner. The audit log shows, as by Restore, which later takedowns were repeated from the journal."
                    </p>
                    <div><button class="button">"Resume alias claims"</button></div>
                </Form>
            })}
            {clock_is_in_doubt.then(|| view! {
                <Form action={FormAction::of::<ConfirmClock>()} class="banner caution stack">
                    <p>
                        <strong>"The clock has leapt, or the server was off for over a week."</strong>
                        {format!(" It now says {}.", jiff::Timestamp::now().strftime("%-d %B %Y, %H:%M UTC"))}
                        " If that is wrong, set it right. Until you confirm it, no old clicks are removed on account of the leap."
                    </p>
                    <div><button class="button">"The clock is right"</button></div>
                </Form>
            })}
            <dl class="vitals" id="vitals" data-live="">{status_items.into_iter().map(tile).collect_view()}</dl>
            <p class="hint">"Short links can have more than one hostname. Add them under "<a href="/domains">"Domains"</a>"."</p>
            <Live />
        }
    }))
}

#[server(prefix = "/fn", endpoint = "resume_aliases")]
pub async fn resume_aliases() -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.links.resume_aliases(&actor).await?;
    Ok(FormOutcome::notice("Aliases can be claimed again."))
}

#[server(prefix = "/fn", endpoint = "confirm_clock")]
pub async fn confirm_clock() -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.system.confirm_clock(&actor).await?;
    Ok(FormOutcome::notice("The clock is taken to be right."))
}
