//! The pages for someone who is not signed in yet.

use axum::response::{IntoResponse, Redirect, Response};
use leptos::prelude::*;
use linkwren_domain::{
    Error,
    accounts::{PASSWORD_LENGTH, Purpose},
};
use linkwren_services::accounts::{Credentials, TeamInvitation};
use serde::Deserialize;

use crate::{
    ui::{Field, Form, FormAction, Hidden},
    web::{
        FormOutcome, Page, PageResult, Params, Problem, RequestContext, Section, local_path, request_context,
        workspace_path,
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arrival {
    next: String,
    token: String,
    /// A form was sent after its session had ended.
    ended: bool,
}

pub async fn sign_in_page(context: RequestContext, Params(arrival): Params<Arrival>) -> Result<Response, Problem> {
    if context.actor().is_ok() {
        return Ok(Redirect::to(local_path(&arrival.next)).into_response());
    }
    let (fresh, open) =
        (context.services.accounts.needs_setup().await?, context.services.accounts.sign_up_is_open().await?);
    let action = FormAction::of::<SignIn>();
    let page = Page::new(Section::Outside, "Sign in", move || {
        view! {
            {fresh.then(|| view! {
                <p class="banner">"There is no account yet. Open the set-up link that the server printed when it started."</p>
            })}
            {arrival.ended.then(|| view! {
                <p class="banner caution" role="status">"Your session had ended, so nothing was done. Sign in, and send the form again."</p>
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
    Ok(page.into_response())
}

#[component]
pub fn NewPassword(action: FormAction, label: &'static str, #[prop(optional)] autofocus: bool) -> impl IntoView {
    let hint = format!("At least {} characters.", PASSWORD_LENGTH.start());
    view! { <Field action name="password" label kind="password" autocomplete="new-password" hint
    required=true autofocus /> }
}

pub async fn sign_up_page(context: RequestContext) -> PageResult {
    if !context.services.accounts.sign_up_is_open().await? {
        return Err(Error::forbidden("Sign-up is closed. Ask an admin for an invitation.").into());
    }
    let action = FormAction::of::<SignUp>();
    Ok(Page::new(Section::Outside, "Create an account", move || {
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
pub async fn redeem_page(context: RequestContext, Params(arrival): Params<Arrival>) -> PageResult {
    let link = context.services.accounts.one_time_link(&arrival.token).await?;
    let team = context.services.accounts.team_invitation(&link).await?;
    let has_account = team.as_ref().is_some_and(|invitation| invitation.has_account);
    let holder = link.email.unwrap_or_default();
    let (title, lead, button) = match link.purpose {
        Purpose::Setup => {
            ("Set up Linkwren", "Create the first account. It will be an admin.".to_owned(), "Create account")
        }
        Purpose::Invite => (
            "You are invited",
            match &team {
                Some(TeamInvitation { team, role, .. }) if has_account => {
                    format!("Give the password of {holder}, to join {team} as {role}.")
                }
                Some(TeamInvitation { team, role, .. }) => {
                    format!("Choose a password for {holder}. You will join {team} as {role}.")
                }
                None => format!("Choose a password for {holder}. Your role will be {}.", link.role),
            },
            if has_account { "Join" } else { "Create account" },
        ),
        Purpose::Reset => {
            ("Choose a new password", format!("This signs {holder} out everywhere else."), "Set password")
        }
    };
    let (action, asks_email) = (FormAction::of::<Redeem>(), holder.is_empty());
    Ok(Page::new(Section::Outside, title, move || {
        view! {
            <Form action class="card stack">
                <h1>{title}</h1>
                <p class="hint wrap">{lead}</p>
                <Hidden name="token" value=arrival.token />
                {team.map(|invitation| view! { <Hidden name="next" value=workspace_path(&invitation.team, "/") /> })}
                {if asks_email {
                    view! { <Field action name="email" label="Email" kind="email" autocomplete="username" required=true
                        autofocus=true /> }.into_any()
                } else {
                    // For password managers.
                    view! { <input hidden autocomplete="username" value=holder /> }.into_any()
                }}
                {match has_account {
                    true => view! { <Field action name="password" label="Password" kind="password" autocomplete="current-password"
                        required=true autofocus=true /> }.into_any(),
                    false => view! { <NewPassword action label="Password" autofocus=!asks_email /> }.into_any(),
                }}
                <button class="button primary">{button}</button>
            </Form>
        }
    }))
}

#[server(prefix = "/fn", endpoint = "sign_in")]
pub async fn sign_in(email: String, password: String, #[server(default)] next: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    context.sign_in(&context.services.accounts.sign_in(Credentials { email, password }, context.client).await?).await?;
    Ok(FormOutcome::redirect(local_path(&next)))
}

#[server(prefix = "/fn", endpoint = "sign_up")]
pub async fn sign_up(email: String, password: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    context.sign_in(&context.services.accounts.sign_up(Credentials { email, password }, context.client).await?).await?;
    Ok(FormOutcome::redirect("/"))
}

#[server(prefix = "/fn", endpoint = "redeem")]
pub async fn redeem(
    token: String,
    #[server(default)] email: String,
    password: String,
    #[server(default)] next: String,
) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    context.sign_in(&context.services.accounts.redeem(&token, Credentials { email, password }).await?).await?;
    Ok(FormOutcome::redirect(local_path(&next)))
}

#[server(prefix = "/fn", endpoint = "sign_out")]
pub async fn sign_out() -> Result<FormOutcome, Problem> {
    request_context()?.sign_out().await?;
    Ok(FormOutcome::redirect("/login"))
}
