//! Signing in, in one step or two, and out.

use axum::response::{IntoResponse, Redirect, Response};
use leptos::prelude::*;
use linkwren_services::accounts::Credentials;

use super::parts::{Arrival, CodeField, EmailField, ProviderLink, path_after};
use crate::{
    ui::{Field, Form, FormAction, Hidden, href},
    web::{FormOutcome, Page, Params, Problem, RequestContext, Section, local_path, request_context},
};

pub async fn sign_in_page(context: RequestContext, Params(arrival): Params<Arrival>) -> Result<Response, Problem> {
    if context.must_enrol() {
        return Ok(Redirect::to(&href("/second-factor", [("next", arrival.next.as_str())])).into_response());
    }
    if context.actor().is_ok() {
        return Ok(Redirect::to(local_path(&arrival.next)).into_response());
    }
    let (accounts, config) = (&context.services.accounts, &context.services.config);
    let (fresh, open) = (accounts.needs_setup().await?, accounts.sign_up_is_open().await?);
    let (has_provider, has_passwords, has_mail) =
        (config.sign_in.oidc.is_some(), !config.sign_in.refuses_passwords, config.mail.is_some());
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
                <Hidden name="next" value=arrival.next.clone() />
                {has_provider.then(|| view! { <ProviderLink label="Continue with single sign-on" next=arrival.next primary=true /> })}
                {(has_provider && has_passwords).then(|| view! { <p class="hint divider">"or with a password"</p> })}
                {has_passwords.then(|| view! {
                    <EmailField action autofocus=!has_provider />
                    <Field action name="password" label="Password" kind="password" autocomplete="current-password"
                        required=true autofocus=!has_provider />
                    <button class="button" class:primary=!has_provider>"Sign in"</button>
                })}
            </Form>
            {has_passwords.then(|| view! {
                <p class="hint">
                    {match has_mail {
                        true => view! { <a href="/forgot">"Forgot your password?"</a> }.into_any(),
                        false => "Forgot your password? An admin can give you a reset link.".into_any(),
                    }}
                    {open.then(|| view! { <br />"New here? "<a href="/signup">"Create an account"</a> })}
                </p>
            })}
        }
    });
    Ok(page.into_response())
}

pub async fn code_page(context: RequestContext, Params(arrival): Params<Arrival>) -> Result<Response, Problem> {
    if context.pending_sign_in().await?.is_none() {
        return Ok(Redirect::to(&href("/login", [("next", arrival.next.as_str())])).into_response());
    }
    let action = FormAction::of::<GiveCode>();
    let page = Page::new(Section::Outside, "Second factor", move || {
        view! {
            <Form action class="card stack">
                <h1>"Second factor"</h1>
                <Hidden name="next" value=arrival.next />
                <CodeField action autofocus=true />
                <button class="button primary">"Sign in"</button>
            </Form>
            <p class="hint">"Lost both? An admin can clear your second factor."<br /><a href="/login">"Start again"</a></p>
        }
    });
    Ok(page.into_response())
}

#[server(prefix = "/fn", endpoint = "sign_in")]
pub async fn sign_in(email: String, password: String, #[server(default)] next: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    let sign_in = context.services.accounts.sign_in(Credentials { email, password }, &context.client).await?;
    let next = path_after(&sign_in, &next);
    Ok(context.sign_in(sign_in).await.map(|()| FormOutcome::redirect(next))?)
}

#[server(prefix = "/fn", endpoint = "give_code")]
pub async fn give_code(code: String, #[server(default)] next: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    let pending = context.pending_sign_in().await?;
    context.sign_in(context.services.accounts.complete_sign_in(pending, &code, &context.client).await?).await?;
    Ok(FormOutcome::redirect(local_path(&next)))
}

#[server(prefix = "/fn", endpoint = "sign_out")]
pub async fn sign_out() -> Result<FormOutcome, Problem> {
    request_context()?.sign_out().await?;
    Ok(FormOutcome::redirect("/login"))
}
