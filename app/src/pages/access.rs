//! The pages for someone who is not signed in yet.

use axum::response::{IntoResponse, Redirect, Response};
use leptos::prelude::*;
use linkwren_domain::{
    Error,
    account::{PASSWORD_LENGTH, Purpose},
};
use serde::Deserialize;

use super::Page;
use crate::{
    actions::access::{Redeem, SignIn, SignUp, local_path},
    components::{Action, Field, Form, Hidden},
    islands::Problem,
    web::{Params, Screen, Section, Visit},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arrival {
    next: String,
    token: String,
}

pub async fn sign_in(visit: Visit, Params(arrival): Params<Arrival>) -> Result<Response, Problem> {
    if visit.actor().is_ok() {
        return Ok(Redirect::to(local_path(&arrival.next)).into_response());
    }
    let (fresh, open) = (visit.services.needs_set_up().await?, visit.services.sign_up_is_open().await?);
    let action = Action::of::<SignIn>();
    let screen = Screen::new(Section::Outside, "Sign in", move || {
        view! {
            {fresh.then(|| view! {
                <p class="banner">"There is no account yet. Open the set-up link that the server printed when it started."</p>
            })}
            <Form action class="card stack">
                <h1>"Sign in"</h1>
                <Hidden name="next" value=arrival.next />
                <Field action name="email" label="Email" kind="email" autocomplete="username" required=true
                    autofocus=true />
                <Field action name="password" label="Password" kind="password" autocomplete="current-password"
                    required=true autofocus=true />
                <button class="button primary">"Sign in"</button>
            </Form>
            <p class="hint">
                "Forgot your password? An admin can give you a reset link."
                {open.then(|| view! { <br />"New here? "<a href="/signup">"Create an account"</a> })}
            </p>
        }
    });
    Ok(screen.into_response())
}

#[component]
pub fn NewPassword(action: Action, label: &'static str, #[prop(optional)] autofocus: bool) -> impl IntoView {
    let hint = format!("At least {} characters.", PASSWORD_LENGTH.start());
    view! { <Field action name="password" label kind="password" autocomplete="new-password" hint
    required=true autofocus /> }
}

pub async fn sign_up(visit: Visit) -> Page {
    if !visit.services.sign_up_is_open().await? {
        return Err(Error::forbidden("Sign-up is closed. Ask an admin for an invitation.").into());
    }
    let action = Action::of::<SignUp>();
    Ok(Screen::new(Section::Outside, "Create an account", move || {
        view! {
            <Form action class="card stack">
                <h1>"Create an account"</h1>
                <Field action name="email" label="Email" kind="email" autocomplete="username" required=true
                    autofocus=true />
                <NewPassword action label="Password" />
                <button class="button primary">"Create account"</button>
            </Form>
            <p class="hint">"Have one already? "<a href="/login">"Sign in"</a></p>
        }
    }))
}

/// Where a one-time link leads.
pub async fn redeem(visit: Visit, Params(arrival): Params<Arrival>) -> Page {
    let pass = visit.services.pass(&arrival.token).await?;
    let holder = pass.email.unwrap_or_default();
    let (title, lead, button) = match pass.purpose {
        Purpose::SetUp => {
            ("Set up Linkwren", "Create the first account. It will be an admin.".to_owned(), "Create account")
        }
        Purpose::Invite => (
            "You are invited",
            format!("Choose a password for {holder}. Your role will be {}.", pass.role),
            "Create account",
        ),
        Purpose::Reset => {
            ("Choose a new password", format!("This signs {holder} out everywhere else."), "Set password")
        }
    };
    let (action, asks_email) = (Action::of::<Redeem>(), holder.is_empty());
    Ok(Screen::new(Section::Outside, title, move || {
        view! {
            <Form action class="card stack">
                <h1>{title}</h1>
                <p class="hint wrap">{lead}</p>
                <Hidden name="token" value=arrival.token />
                {if asks_email {
                    view! { <Field action name="email" label="Email" kind="email" autocomplete="username" required=true
                        autofocus=true /> }.into_any()
                } else {
                    // For password managers.
                    view! { <input hidden autocomplete="username" value=holder /> }.into_any()
                }}
                <NewPassword action label="Password" autofocus=!asks_email />
                <button class="button primary">{button}</button>
            </Form>
        }
    }))
}
