//! What several of the pages for accounts share.

use jiff::Timestamp;
use leptos::prelude::*;
use linkwren_domain::{accounts::PASSWORD_LENGTH, sessions::SignInMethod};
use linkwren_services::accounts::SignIn;
use serde::Deserialize;

use crate::{
    ui::{Field, FormAction, href},
    web::{local_path, request_context},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arrival {
    pub next: String,
    pub token: String,
    /// A form was sent after its session had ended.
    pub ended: bool,
    /// The page's form has been sent, and the rest happens by mail.
    pub sent: bool,
    pub afresh: bool,
}

/// Where the browser goes once its session holds this.
pub fn path_after(sign_in: &SignIn, next: &str) -> String {
    match sign_in {
        SignIn::Done(..) => local_path(next).to_owned(),
        SignIn::NeedsCode(_) => href("/login/code", [("next", next)]),
    }
}

#[component]
pub fn NewPassword(action: FormAction, label: &'static str, #[prop(optional)] autofocus: bool) -> impl IntoView {
    let hint = format!("At least {} characters.", PASSWORD_LENGTH.start());
    view! { <Field action name="password" label kind="password" autocomplete="new-password" hint required=true autofocus /> }
}

#[component]
pub fn EmailField(action: FormAction, #[prop(default = true)] autofocus: bool) -> impl IntoView {
    view! { <Field action name="email" label="Email" kind="email" autocomplete="username" required=true autofocus /> }
}

#[component]
pub fn CodeField(action: FormAction, #[prop(optional)] autofocus: bool) -> impl IntoView {
    view! {
        <Field action name="code" label="Code" autocomplete="one-time-code" required=true autofocus
            hint="The six digits in your authenticator app, or one of your recovery codes." />
    }
}

/// Its target keeps the router from following it to another site.
#[component]
pub fn ProviderLink(
    label: &'static str,
    next: String,
    #[prop(optional)] afresh: bool,
    #[prop(optional)] primary: bool,
) -> impl IntoView {
    let path = href("/auth/oidc/start", [("next", next.as_str()), ("afresh", if afresh { "true" } else { "" })]);
    view! { <a class="button" class:primary=primary href=path target="_self">{label}</a> }
}

/// In a form that needs to know that it is still the same person.
#[component]
pub fn Reconfirm(action: FormAction) -> impl IntoView {
    let context = request_context().ok()?;
    let session = context.enrollee().ok()?.session?;
    match session.method {
        SignInMethod::Password => Some(
            view! { <Field action name="current" label="Your password" kind="password" autocomplete="current-password" required=true /> }.into_any(),
        ),
        _ if session.is_fresh(Timestamp::now()) => None,
        SignInMethod::Oidc | SignInMethod::OidcResumed => Some(
            view! {
                <div class="field">
                    <p class="hint">"First show that it is you."</p>
                    <div><ProviderLink label="Sign in again" next=context.here afresh=true /></div>
                </div>
            }
            .into_any(),
        ),
        SignInMethod::Link => Some(view! { <p class="hint">"This can be done only within ten minutes of signing in."</p> }.into_any()),
    }
}

#[component]
pub fn CheckYourMail(children: Children) -> impl IntoView {
    view! {
        <div class="card stack" role="status">
            <h1>"Check your mail"</h1>
            <p>{children()}</p>
            <p class="hint">"If nothing comes within a few minutes, look among your spam. One address gets only a few of these a day."</p>
        </div>
        <p class="hint"><a href="/login">"Back to the sign-in"</a></p>
    }
}
