use leptos::prelude::*;
use linkwren_domain::{
    accounts::{Account, OneTimeLink, Role},
    ids::OneTimeLinkId,
};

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
    Ok(Page::new(Section::People, "People", move || {
        let accounts = if people.accounts.items.is_empty() {
            view! { <Empty title="Nobody matches"><a href="/people">"Show everyone"</a></Empty> }.into_any()
        } else {
            view! { <ul class="rows">{people.accounts.items.into_iter().map(account_row).collect_view()}</ul> }
                .into_any()
        };
        view! {
            <header class="heading"><h1>"People"</h1></header>
            <Revealed action what="Invitation link"
                advice="Send this link yourself. It works once, for 7 days, and will not be shown again." />
            <Panel title="Invite someone" lead="You get a one-time link to pass on. No mail is sent.">
                <Form action class="inline">
                    <Field action name="email" label="Email" kind="email" required=true />
                    <RoleSelect value=action.typed("role").unwrap_or_default() />
                    <button class="button primary">"Invite"</button>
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
            <Panel title=if open { "Sign-up is open" } else { "Sign-up is closed" } lead=sign_up>
                <Form action={FormAction::of::<SetSignUp>()}>
                    <button class="button" name="open" value=(!open).to_string()>
                        {if open { "Close sign-up" } else { "Open sign-up" }}</button>
                </Form>
            </Panel>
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
pub async fn invite(email: String, role: Role) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(FormOutcome::Reveal(services.accounts.invite(&actor, &email, role).await?))
}

#[server(prefix = "/fn", endpoint = "withdraw_invitation")]
pub async fn withdraw_invitation(id: OneTimeLinkId) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.withdraw_invitation(&actor, id).await?;
    Ok(FormOutcome::notice("Invitation withdrawn."))
}

#[server(prefix = "/fn", endpoint = "set_sign_up")]
pub async fn set_sign_up(open: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.set_sign_up_open(&actor, open).await?;
    Ok(FormOutcome::notice(if open { "Sign-up is open." } else { "Sign-up is closed." }))
}
