//! The browsers in which one is signed in.

use leptos::prelude::*;
use linkwren_domain::{sessions::Session, text::count};
use linkwren_services::accounts::ListedSession;

use crate::{
    ui::{Ago, Form, FormAction, Hidden, Panel},
    web::{FormOutcome, Problem, request_context},
};

#[component]
pub fn Sessions(sessions: Vec<ListedSession>) -> impl IntoView {
    let (action, has_several_others) = (FormAction::of::<EndSessions>(), sessions.len() > 2);
    let row = move |ListedSession { handle, session, is_current }: ListedSession| {
        let Session { method, since, network, browser, .. } = session;
        let browser = browser.unwrap_or_else(|| "A browser".to_owned());
        let label = format!("End the session in {browser}");
        view! {
            <li class="row">
                <div class="row-text">
                    <strong class="clip">{browser}</strong>
                    <span class="hint wrap">
                        {format!("Signed in with {}", method.in_words())}{since.map(|at| view! { " "<Ago at /> })}
                        {network.map(|network| format!(" · {network}"))}
                    </span>
                </div>
                {match is_current {
                    true => view! { <span class="badge">"this one"</span> }.into_any(),
                    false => view! { <Form action><Hidden name="handle" value=handle /><button class="button" aria-label=label>"End"</button></Form> }.into_any(),
                }}
            </li>
        }
    };
    view! {
        <Panel title="Sessions">
            <ul class="rows inset" aria-label="Sessions">{sessions.into_iter().map(row).collect_view()}</ul>
            <div class="buttons">
                {has_several_others.then(|| view! { <Form action><button class="button">"End all the others"</button></Form> })}
                <a class="button" href="/audit">"Your audit log"</a>
            </div>
        </Panel>
    }
}

#[server(prefix = "/fn", endpoint = "end_sessions")]
pub async fn end_sessions(#[server(default)] handle: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    Ok(FormOutcome::notice(
        match context.services.accounts.end_sessions(&context.actor()?, &context.session_key(), &handle).await? {
            0 => "That had ended already.".to_owned(),
            ended => format!("Ended {}.", count(ended as u64, "session")),
        },
    ))
}
