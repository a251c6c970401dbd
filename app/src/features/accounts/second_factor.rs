//! Setting up a second factor, and looking after it.

use leptos::prelude::*;
use linkwren_domain::text::count;
use linkwren_services::accounts::{Enrolment, Profile};

use super::{
    parts::{Arrival, Reconfirm},
    sign_in::SignOut,
};
use crate::{
    ui::{CopyButton, Field, ForgetPost, Form, FormAction, Hidden, Icon, IconKind, Panel},
    web::{
        FormOutcome, Page, PageResult, Params, Problem, RequestContext, Section, current_user, local_path,
        request_context,
    },
};

pub async fn show(context: RequestContext, Params(arrival): Params<Arrival>) -> PageResult {
    let (actor, is_forced) = (context.enrollee()?, context.must_enrol());
    let Profile { account, recovery_codes, requires_second_factor, .. } =
        context.services.accounts.profile(&actor).await?;
    let next = if is_forced || !arrival.next.is_empty() {
        local_path(&arrival.next).to_owned()
    } else {
        "/account".to_owned()
    };
    Ok(Page::new(if is_forced { Section::Outside } else { Section::Account }, "Second factor", move || {
        let (enable, renew) = (FormAction::of::<EnableSecondFactor>(), FormAction::of::<ReplaceRecoveryCodes>());
        let content = match [enable, renew].into_iter().find_map(|action| action.posted()?.revealed()) {
            Some(codes) => view! { <RecoveryCodes codes next /> }.into_any(),
            None if account.has_second_factor => {
                view! { <Upkeep recovery_codes is_required=requires_second_factor /> }.into_any()
            }
            None => {
                match context.services.accounts.offer_second_factor(&actor, &enable.typed("secret").unwrap_or_default())
                {
                    Ok(enrolment) => view! { <Enrol enrolment is_forced /> }.into_any(),
                    Err(error) => view! { <p class="banner bad">{error.message}</p> }.into_any(),
                }
            }
        };
        view! {
            <header class="heading">
                {(!is_forced).then(|| view! { <a class="back" href="/account"><Icon kind=IconKind::Back />"Account"</a> })}
                <h1>"Second factor"</h1>
            </header>
            {content}
        }
    }))
}

#[component]
fn Enrol(enrolment: Enrolment, is_forced: bool) -> impl IntoView {
    let action = FormAction::of::<EnableSecondFactor>();
    let lead = match is_forced {
        true => "One is required here. Scan this with an authenticator app, and type the code that it shows.",
        false => "Scan this with an authenticator app, and type the code that it shows. Your other sessions will end.",
    };
    view! {
        <Panel title="Set it up" lead>
            <Form action class="stack narrow">
                <div class="enrolment" role="img" aria-label="QR code for an authenticator app" inner_html=enrolment.qr_code></div>
                <p class="hint">"Or type this key into the app:"<br /><code class="secret">{enrolment.secret.clone()}</code></p>
                <Hidden name="secret" value=enrolment.secret />
                <Field action name="code" label="Code" autocomplete="one-time-code" required=true />
                <Reconfirm action />
                <div><button class="button primary">"Turn on"</button></div>
            </Form>
        </Panel>
        {is_forced.then(|| view! { <Form action={FormAction::of::<SignOut>()}><button class="button">"Sign out"</button></Form> })}
    }
}

#[component]
fn RecoveryCodes(codes: String, next: String) -> impl IntoView {
    view! {
        <Panel title="Your recovery codes"
            lead="The second factor is on. If you lose the app, each of these signs you in once. Keep them somewhere safe now: they will not be shown again.">
            <pre class="recovery-codes" role="status" aria-label="Recovery codes"><code>{codes.clone()}</code></pre>
            <div class="buttons">
                <CopyButton text=codes what="the recovery codes".to_owned() prominent=true />
                <a class="button" href=next>"I have saved them"</a>
            </div>
            <ForgetPost />
        </Panel>
    }
}

#[component]
fn Upkeep(recovery_codes: i64, is_required: bool) -> impl IntoView {
    let (renew, disable) = (FormAction::of::<ReplaceRecoveryCodes>(), FormAction::of::<DisableSecondFactor>());
    let (title, lead, button) = match is_required {
        true => (
            "Move to another app",
            "One is required here, so you set it up again at once. Your other sessions will end.",
            "Start again",
        ),
        false => ("Turn it off", "No code is then asked for. Your other sessions will end.", "Turn off"),
    };
    view! {
        <Panel title="Recovery codes" lead=format!("You have {} left. New ones take their place.", count(recovery_codes, "code"))>
            <Form action=renew class="inline"><Reconfirm action=renew /><button class="button">"Make new codes"</button></Form>
        </Panel>
        <Panel title lead>
            <Form action=disable class="inline"><Reconfirm action=disable /><button class="button danger">{button}</button></Form>
        </Panel>
    }
}

#[server(prefix = "/fn", endpoint = "enable_second_factor")]
pub async fn enable_second_factor(
    secret: String,
    code: String,
    #[server(default)] current: String,
) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    let (codes, session) =
        context.services.accounts.enable_second_factor(&context.enrollee()?, &secret, &code, &current).await?;
    Ok(context.sign_in(session).await.map(|()| FormOutcome::Reveal(codes.join("\n")))?)
}

#[server(prefix = "/fn", endpoint = "replace_recovery_codes")]
pub async fn replace_recovery_codes(#[server(default)] current: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(FormOutcome::Reveal(services.accounts.replace_recovery_codes(&actor, &current).await?.join("\n")))
}

#[server(prefix = "/fn", endpoint = "disable_second_factor")]
pub async fn disable_second_factor(#[server(default)] current: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    let actor = context.actor()?;
    context.sign_in(context.services.accounts.clear_second_factor(&actor, &actor.name, &current).await?).await?;
    Ok(FormOutcome::redirect_with_notice("/account", "You have no second factor now."))
}
