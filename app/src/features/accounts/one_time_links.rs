//! Where a one-time link leads.

use leptos::prelude::*;
use linkwren_domain::accounts::Purpose;
use linkwren_services::accounts::{Credentials, LinkOffer, TeamInvitation};

use super::parts::{Arrival, CodeField, EmailField, NewPassword, ProviderLink};
use crate::{
    ui::{Field, Form, FormAction, Hidden},
    web::{
        FormOutcome, Page, PageResult, Params, Problem, RequestContext, Section, local_path, request_context,
        workspace_path,
    },
};

/// The page's title, its first line and its button.
fn wording(offer: &LinkOffer, has_passwords: bool) -> (&'static str, String, &'static str) {
    let holder = offer.link.email.as_deref().unwrap_or_default();
    let (first, button) = match (has_passwords, &offer.account) {
        (false, _) => (format!("Sign in as {holder}."), ""),
        (true, Some(_)) => (format!("Give the password of {holder}."), "Join"),
        (true, None) => (format!("Choose a password for {holder}."), "Create account"),
    };
    match (offer.link.purpose, &offer.team) {
        (Purpose::Setup, _) => {
            ("Set up Linkwren", "Create the first account. It will be an admin.".to_owned(), "Create account")
        }
        (Purpose::Invite, Some(TeamInvitation { team, role })) => {
            ("You are invited", format!("{first} You will join {team} as {role}."), button)
        }
        (Purpose::Invite, None) => {
            ("You are invited", format!("{first} Your role will be {}.", offer.link.role), button)
        }
        (Purpose::SignUp, _) => ("Create an account", first, button),
        (Purpose::Reset, _) => {
            ("Choose a new password", format!("This signs {holder} out everywhere else."), "Set password")
        }
        (Purpose::SignIn, _) => ("Sign in", format!("This link signs {holder} in once, for a day."), "Sign in"),
    }
}

pub async fn show(context: RequestContext, Params(arrival): Params<Arrival>) -> PageResult {
    let (accounts, config) = (&context.services.accounts, &context.services.config.sign_in);
    let (offer, has_passwords) = (accounts.one_time_link(&arrival.token).await?, !config.refuses_passwords);
    let (purpose, (title, lead, button)) = (offer.link.purpose, wording(&offer, has_passwords));
    if matches!(purpose, Purpose::Reset | Purpose::SignUp) {
        accounts.require_passwords()?;
    }
    let (offers_provider, has_form) =
        (purpose == Purpose::Invite && config.oidc.is_some(), has_passwords || purpose != Purpose::Invite);
    let asks_code = has_form && offer.account.as_ref().is_some_and(|account| account.has_second_factor);
    let next = offer.team.map(|invitation| workspace_path(&invitation.team, "/")).unwrap_or_default();
    let (action, holder, has_account) = (FormAction::of::<Redeem>(), offer.link.email, offer.account.is_some());
    Ok(Page::new(Section::Outside, title, move || {
        let password = match purpose {
            _ if !has_passwords || purpose == Purpose::SignIn => ().into_any(),
            Purpose::Invite if has_account => view! {
                <Field action name="password" label="Password" kind="password" autocomplete="current-password" required=true autofocus=true />
            }
            .into_any(),
            _ => view! { <NewPassword action label="Password" autofocus=holder.is_some() /> }.into_any(),
        };
        let email = match holder {
            // For password managers.
            Some(holder) => view! { <input hidden autocomplete="username" value=holder /> }.into_any(),
            None => view! { <EmailField action /> }.into_any(),
        };
        view! {
            <Form action class="card stack">
                <h1>{title}</h1>
                <p class="hint wrap">{lead}</p>
                <Hidden name="token" value=arrival.token />
                <Hidden name="next" value=next.clone() />
                {email}
                {password}
                {asks_code.then(|| view! { <CodeField action /> })}
                {has_form.then(|| view! { <button class="button primary">{button}</button> })}
                {(offers_provider && has_form).then(|| view! { <p class="hint divider">"or"</p> })}
                {offers_provider.then(|| view! { <ProviderLink label="Continue with single sign-on" next primary=!has_form /> })}
            </Form>
        }
    }))
}

#[server(prefix = "/fn", endpoint = "redeem")]
pub async fn redeem(
    token: String,
    #[server(default)] email: String,
    #[server(default)] password: String,
    #[server(default)] code: String,
    #[server(default)] next: String,
) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    context
        .sign_in(
            context.services.accounts.redeem(&token, Credentials { email, password }, &code, &context.client).await?,
        )
        .await?;
    Ok(FormOutcome::redirect(local_path(&next)))
}
