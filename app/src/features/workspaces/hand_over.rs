//! Moving all of a workspace's links, or one tag's.

use leptos::prelude::*;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    text::{count, grouped},
};
use linkwren_services::{Services, workspaces::HandOver};

use crate::{
    ui::Live,
    web::{FormOutcome, Problem, current_user},
};

fn describe(HandOver { to, moved, total, finished, stopped }: &HandOver) -> String {
    match stopped {
        Some(cause) => {
            format!("The hand-over to {to} stopped after {} of {}. {cause}", grouped(*moved), count(*total, "link"))
        }
        None if *finished => format!("Handed {} to {to}.", count(*moved, "link")),
        None => format!(
            "Handing links to {to}: {} of {} so far. You can leave this page.",
            grouped(*moved),
            grouped(*total)
        ),
    }
}

#[component]
pub fn HandOverStatus(latest: Option<HandOver>) -> impl IntoView {
    let latest = latest?;
    let is_under_way = !latest.finished;
    Some(view! {
        <div id="hand-over" class="stack" data-live="">
            <p class=if latest.stopped.is_some() { "banner caution wrap" } else { "hint wrap" }>{describe(&latest)}</p>
            {is_under_way.then(|| view! { <progress aria-label="Hand-over" max=latest.total.to_string() value=latest.moved.to_string()></progress> })}
        </div>
        {is_under_way.then(|| view! { <Live /> })}
    })
}

/// From the actor's workspace. Until it is `confirmed`, the answer is the question.
pub async fn ask_or_hand_over(
    services: &Services,
    actor: &Actor,
    (to, tag): (&str, &str),
    confirmed: bool,
) -> Result<FormOutcome> {
    if to.trim().is_empty() {
        return Err(Error::invalid("to", "Choose where the links are to go."));
    }
    if !confirmed {
        return Ok(FormOutcome::Reveal(services.workspaces.hand_over_impact(actor, to, tag).await?));
    }
    let hand_over = services.workspaces.hand_over_links(actor, to, tag).await?;
    Ok(FormOutcome::notice(if hand_over.finished {
        describe(&hand_over)
    } else {
        "The hand-over has begun.".to_owned()
    }))
}

#[server(prefix = "/fn", endpoint = "move_links")]
pub async fn move_links(
    #[server(default)] to: String,
    #[server(default)] tag: String,
    #[server(default)] confirmed: bool,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(ask_or_hand_over(&services, &actor, (&to, &tag), confirmed).await?)
}
