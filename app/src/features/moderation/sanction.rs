//! What an owner is told of a decision against their link, and their way to appeal.

use leptos::prelude::*;
use linkwren_domain::links::Status;
use linkwren_services::moderation::Sanction;

use crate::{
    ui::{Field, Form, FormAction, Hidden},
    web::{FormOutcome, Problem, current_user},
};

#[component]
pub fn SanctionBanner(code: String, status: Status, falls_back: bool, sanction: Sanction) -> impl IntoView {
    let action = FormAction::of::<Appeal>();
    let (look, verdict) = match status {
        Status::TakenDown => ("banner bad stack", "This link was taken down."),
        _ if status == Status::Warned || falls_back => {
            ("banner caution stack", "Visitors to this link see a warning first.")
        }
        _ => {
            ("banner caution stack", "This link is closed now. Once it is open, its visitors will see a warning first.")
        }
    };
    let appeal = match (sanction.appeal_pending, sanction.may_appeal) {
        (true, _) => view! { <p>"Your appeal is waiting for a moderator."</p> }.into_any(),
        (false, true) => view! {
            <details class="fold" open=action.posted().is_some()>
                <summary>"Appeal"</summary>
                <Form action class="stack">
                    <Hidden name="code" value=code />
                    <Field action name="details" kind="textarea" label="Why should it be reinstated?" required=true />
                    <div><button class="button">"Send appeal"</button></div>
                </Form>
            </details>
        }
        .into_any(),
        (false, false) => ().into_any(),
    };
    let mut reasons = sanction.causes.into_iter().map(|cause| cause.reason);
    let (gravest, others) = (
        reasons.next(),
        reasons.map(|reason| view! { <p class="lines">"Also: "<bdi>{reason}</bdi></p> }).collect_view(),
    );
    view! {
        <section class=look aria-label="Moderation">
            <p class="lines"><strong>{verdict}</strong>" Reason: "<bdi>{gravest}</bdi></p>
            {others}
            {sanction.upheld.map(|reason| view! { <p class="lines">"Your appeal was turned down: "<bdi>{reason}</bdi>
                </p> })}
            {appeal}
        </section>
    }
}

#[server(prefix = "/fn", endpoint = "appeal")]
pub async fn appeal(code: String, #[server(default)] details: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.moderation.appeal(&actor, &code, &details).await?;
    Ok(FormOutcome::notice("Appeal sent."))
}
