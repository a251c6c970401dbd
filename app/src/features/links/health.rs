//! Whether a link's destinations still answer.

use leptos::prelude::*;
use linkwren_domain::links::{Health, HealthState, LinkView};

use crate::{
    ui::{Ago, Form, FormAction, Hidden, Panel},
    web::{FormOutcome, Problem, current_user},
};

fn verdict(health: &Health) -> &'static str {
    match health.state {
        HealthState::Ok => "It works.",
        HealthState::Unknown => "It could not be told whether it works.",
        HealthState::Broken => "It is broken. That does not stop the link.",
    }
}

#[component]
pub fn HealthPanel(link: LinkView) -> impl IntoView {
    let (code, is_checked) = (link.exact_name(), link.why_unchecked().is_none());
    let found = link.health.clone().map(|health| {
        view! { <p><strong>{verdict(&health)}</strong></p><p class="hint wrap">{health.detail}" Checked "<Ago at=health.checked_at />"."</p> }
    });
    is_checked.then(|| {
        view! {
            <Panel title="Destination">
                {found.map_or_else(|| view! { <p class="hint">"Find out whether it still answers."</p> }.into_any(), IntoAny::into_any)}
                <Form action={FormAction::of::<CheckLink>()}>
                    <Hidden name="code" value=code />
                    <button class="button">"Check now"</button>
                </Form>
            </Panel>
        }
    })
}

#[server(prefix = "/fn", endpoint = "check_link")]
pub async fn check_link(code: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let health = services.health.check_now(&actor, &code).await?;
    Ok(FormOutcome::notice(match health.state {
        HealthState::Ok => "The destination works.".to_owned(),
        HealthState::Broken => "The destination is broken.".to_owned(),
        HealthState::Unknown => health.detail,
    }))
}
