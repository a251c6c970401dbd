use leptos::prelude::*;
use linkwren_domain::{
    accounts::{Account, OneTimeLink, Role},
    ids::OneTimeLinkId,
};

use super::parts::Reconfirm;
use crate::{
    ui::{Ago, Empty, Field, Form, FormAction, Hidden, Pager, Panel, Revealed, Search, SearchBar, Select, When, href},
    web::{CurrentUser, FormOutcome, Page, PageResult, Params, Problem, Section, current_user},
};

#[component]
pub fn RoleSelect(#[prop(into)] value: String) -> impl IntoView {
    let label = |role: Role| match role {
        Role::Creator => "Creator: makes links",
        Role::Moderator => "Moderator: also handles abuse",
        Role::Admin => "Admin: also manages people",
    };
    let options = Role::ALL.iter().map(|role| (role.to_string(), label(*role).to_owned())).collect();
    view! { <Select name="role" label="Role" options value /> }
}

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(search): Params<Search>) -> PageResult {
    let people = services.accounts.people(&actor, &search.q, &search.cursor).await?;
    let (first, next) = search.pages("/people", people.accounts.next_cursor.as_deref());
    let (action, open) = (FormAction::of::<Invite>(), people.sign_up_open);
    let sign_up = if open {
        "Anyone who can reach this dashboard can make a creator's account."
    } else {
        "Only people who are invited can get an account."
    };
    let (config, require) = (&services.config, FormAction::of::<RequireSecondFactor>());
    let (has_mail, has_passwords, is_fixed) =
        (config.mail.is_some(), !config.sign_in.refuses_passwords, config.sign_in.requires_second_factor);
    let provider = config.sign_in.oidc.as_ref().map(|oidc| {
        format!(
            "The provider is {}. It must allow the redirect URI {}.",
            oidc.issuer,
            config.urls.dashboard_url("/auth/oidc/callback")
        )
    });
    let (factor_title, factor_lead) = match people.requires_second_factor {
        true if is_fixed => ("A second factor is required", "The installation's settings say so."),
        true => (
            "A second factor is required",
            "Whoever has none must set one up before doing anything else. API keys keep working.",
        ),
        false => (
            "A second factor is optional",
            "If you require one, whoever has none must set it up at once, you too. API keys keep working.",
        ),
    };
    Ok(Page::new(Section::People, "People", move || {
        let is_by_hand = action.posted().is_some_and(|posted| posted.typed().any(|(name, _)| name == "by_hand"));
        let advice = match has_mail && !is_by_hand {
            true => {
                "It was not mailed, as the address cannot take mail or has had too much. Send this link yourself. It works once, for 7 days."
            }
            false => "Send this link yourself. It works once, for 7 days, and will not be shown again.",
        };
        let accounts = if people.accounts.items.is_empty() {
            view! { <Empty title="Nobody matches"><a href="/people">"Show everyone"</a></Empty> }.into_any()
        } else {
            view! { <ul class="rows">{people.accounts.items.into_iter().map(account_row).collect_view()}</ul> }
                .into_any()
        };
        view! {
            <header class="heading"><h1>"People"</h1><p class="hint">"Sign-ins and changes are in the "<a href="/moderation/audit">"audit log"</a>"."</p></header>
            <Revealed action what="Invitation link" advice />
            <Panel title="Invite someone" lead=if has_mail { "They get a one-time link by mail." } else { "You get a one-time link to pass on. No mail is sent." }>
                <Form action class="inline">
                    <Field action name="email" label="Email" kind="email" required=true />
                    <RoleSelect value=action.typed("role").unwrap_or_default() />
                    <button class="button primary">"Invite"</button>
                    {has_mail.then(|| view! { <button class="button" name="by_hand" value="true">"Get a link instead"</button> })}
                </Form>
                {(!people.invitations.is_empty()).then(|| view! {
                    <ul class="rows inset" aria-label="Open invitations">
                        {people.invitations.into_iter().map(invitation_row).collect_view()}</ul>
                })}
            </Panel>
            <section class="card" aria-label="Accounts">
                <SearchBar label="Search by email" value=search.q />
                {accounts}
            </section>
            <Pager first next />
            {has_passwords.then(|| view! {
                <Panel title=if open { "Sign-up is open" } else { "Sign-up is closed" } lead=sign_up>
                    <Form action={FormAction::of::<SetSignUp>()}>
                        <button class="button" name="open" value=(!open).to_string()>
                            {if open { "Close sign-up" } else { "Open sign-up" }}</button>
                    </Form>
                </Panel>
            })}
            <Panel title=factor_title lead=factor_lead>
                {(!is_fixed).then(|| view! {
                    <Form action=require class="inline">
                        <Hidden name="on" value=!people.requires_second_factor />
                        <Reconfirm action=require />
                        <button class="button">{if people.requires_second_factor { "Make it optional" } else { "Require it" }}</button>
                    </Form>
                })}
            </Panel>
            {provider.map(|lead| view! {
                <Panel title="Single sign-on" lead>
                    <Form action={FormAction::of::<TestOidc>()}><button class="button">"Test"<span class="unseen">" single sign-on"</span></button></Form>
                </Panel>
            })}
            {has_mail.then(|| view! {
                <Panel title="Mail">
                    <Form action={FormAction::of::<TestMail>()}><button class="button">"Send me a test mail"</button></Form>
                </Panel>
            })}
        }
    }))
}

fn account_row(account: Account) -> impl IntoView {
    view! {
        <li class="row">
            <div class="row-text">
                <a class="clip strong" href=href("/people/account", [("email", account.email.as_str())])>
                    {account.email.clone()}</a>
                <span class="hint">"Joined "<Ago at=account.created_at /></span>
            </div>
            {account.suspended.then(|| view! { <span class="badge" data-status="taken_down">"Suspended"</span> })}
            {account.deactivated.then(|| view! { <span class="badge" data-status="taken_down">"Deactivated"</span> })}
            {account.has_second_factor.then(|| view! { <span class="badge">"second factor"</span> })}
            <span class="badge">{account.role.as_str()}</span>
        </li>
    }
}

fn invitation_row(invitation: OneTimeLink) -> impl IntoView {
    view! {
        <li class="row">
            <div class="row-text">
                <strong class="clip">{invitation.email}</strong>
                <span class="hint">{format!("Invited as {}, until ", invitation.role)}<When at=invitation.expires_at />
                    {invitation.is_paused.then_some(" · paused while its sender cannot sign in")}
                    </span>
            </div>
            <Form action={FormAction::of::<WithdrawInvitation>()}>
                <Hidden name="id" value=invitation.id />
                <button class="button">"Withdraw"</button>
            </Form>
        </li>
    }
}

#[server(prefix = "/fn", endpoint = "invite")]
pub async fn invite(email: String, role: Role, #[server(default)] by_hand: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let issued = services.accounts.invite(&actor, &email, role, by_hand).await?;
    Ok(match issued.is_mailed {
        true => FormOutcome::notice(format!("An invitation is on its way to {}.", email.trim())),
        false => FormOutcome::Reveal(issued.url),
    })
}

#[server(prefix = "/fn", endpoint = "withdraw_invitation")]
pub async fn withdraw_invitation(id: OneTimeLinkId) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(FormOutcome::notice(match services.accounts.withdraw_invitation(&actor, id).await? {
        true => "Invitation withdrawn.",
        false => "That invitation had been used or withdrawn already.",
    }))
}

#[server(prefix = "/fn", endpoint = "set_sign_up")]
pub async fn set_sign_up(open: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.set_sign_up_open(&actor, open).await?;
    Ok(FormOutcome::notice(if open { "Sign-up is open." } else { "Sign-up is closed." }))
}

#[server(prefix = "/fn", endpoint = "require_second_factor")]
pub async fn require_second_factor(on: bool, #[server(default)] current: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.require_second_factor(&actor, on, &current).await?;
    Ok(FormOutcome::notice(if on { "A second factor is required." } else { "A second factor is optional." }))
}

#[server(prefix = "/fn", endpoint = "test_oidc")]
pub async fn test_oidc() -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.test_oidc(&actor).await?;
    Ok(FormOutcome::notice(
        "The provider answers, and has no complaint about this client. Only a sign-in can test the rest.",
    ))
}

#[server(prefix = "/fn", endpoint = "test_mail")]
pub async fn test_mail() -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.mail.send_test(&actor).await?;
    Ok(FormOutcome::notice(format!("The mail server has taken a mail for {}.", actor.name)))
}
