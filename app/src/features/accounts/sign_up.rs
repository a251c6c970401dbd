//! Asking for an account, or for a new password.

use leptos::prelude::*;
use linkwren_services::accounts::Credentials;

use super::parts::{Arrival, CheckYourMail, EmailField, NewPassword};
use crate::{
    ui::{Form, FormAction},
    web::{FormOutcome, Page, PageResult, Params, Problem, RequestContext, Section, request_context},
};

pub async fn sign_up_page(context: RequestContext, Params(arrival): Params<Arrival>) -> PageResult {
    context.services.accounts.require_open_sign_up().await?;
    let (action, has_mail) = (FormAction::of::<SignUp>(), context.services.config.mail.is_some());
    if arrival.sent && has_mail {
        return Ok(Page::new(
            Section::Outside,
            "Check your mail",
            || view! { <CheckYourMail>"It says how to go on."</CheckYourMail> },
        ));
    }
    Ok(Page::new(Section::Outside, "Create an account", move || {
        view! {
            <Form action class="card stack">
                <h1>"Create an account"</h1>
                {has_mail.then(|| view! { <p class="hint">"You get a link by mail, and then choose a password."</p> })}
                <EmailField action />
                {(!has_mail).then(|| view! { <NewPassword action label="Password" /> })}
                <button class="button primary">{if has_mail { "Send the link" } else { "Create account" }}</button>
            </Form>
            <p class="hint">"Have one already? "<a href="/login">"Sign in"</a></p>
        }
    }))
}

pub async fn forgot_page(context: RequestContext, Params(arrival): Params<Arrival>) -> PageResult {
    context.services.accounts.require_mailed_resets()?;
    if arrival.sent {
        let sent = || view! { <CheckYourMail>"If that address has an account, a link is on its way. It works for an hour."</CheckYourMail> };
        return Ok(Page::new(Section::Outside, "Check your mail", sent));
    }
    let action = FormAction::of::<RequestReset>();
    Ok(Page::new(Section::Outside, "Reset your password", move || {
        view! {
            <Form action class="card stack">
                <h1>"Reset your password"</h1>
                <EmailField action />
                <button class="button primary">"Send a reset link"</button>
            </Form>
            <p class="hint"><a href="/login">"Back to the sign-in"</a></p>
        }
    }))
}

#[server(prefix = "/fn", endpoint = "sign_up")]
pub async fn sign_up(email: String, #[server(default)] password: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    let sign_in = context.services.accounts.sign_up(Credentials { email, password }, &context.client).await?;
    let next = if sign_in.is_some() { "/" } else { "/signup?sent=true" };
    Ok(context.sign_in(sign_in).await.map(|()| FormOutcome::redirect(next))?)
}

#[server(prefix = "/fn", endpoint = "request_reset")]
pub async fn request_reset(email: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    context.services.accounts.request_reset(&email, &context.client).await?;
    Ok(FormOutcome::redirect("/forgot?sent=true"))
}
