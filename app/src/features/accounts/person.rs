//! One account, as an admin sees it.

use leptos::prelude::*;
use linkwren_domain::{accounts::Role, moderation::Subject};
use serde::Deserialize;

use super::{parts::Reconfirm, people::RoleSelect};
use crate::{
    features::workspaces::{HandOverStatus, ask_or_hand_over},
    ui::{Ago, AskFirst, Confirm, Field, Form, FormAction, Hidden, Icon, IconKind, Panel, Revealed, case_path},
    web::{
        CurrentUser, FormOutcome, Page, PageResult, Params, Problem, Section, current_user, request_context,
        workspace_path,
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Who {
    email: String,
}

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(who): Params<Who>) -> PageResult {
    let account = services.accounts.get(&actor, &who.email).await?;
    let latest = services.workspaces.hand_over(&actor.within(account.workspace())).await?;
    let (reset, hand_over) = (FormAction::of::<IssueResetLink>(), FormAction::asking::<HandOverLinks>());
    let (clear, release) = (FormAction::of::<ClearSecondFactor>(), FormAction::of::<ReleaseAccount>());
    let (has_passwords, may_release) =
        (!services.config.sign_in.refuses_passwords, services.config.sign_in.oidc.is_some() && account.id != actor.id);
    let (is_trusted, from_groups) = (account.has_trusted_address(), account.own_role.is_some());
    Ok(Page::new(Section::People, account.email.clone(), move || {
        let email = StoredValue::new(account.email);
        let whose = move || view! { <Hidden name="email" value=email.get_value() /> };
        let access = if account.deactivated {
            view! { <button class="button" name="deactivated" value="false">"Reactivate"</button> }.into_any()
        } else {
            view! {
                <Confirm id="deactivate" label="Deactivate" question=format!("Deactivate {}?", email.get_value())
                    consequence="Their sessions end and their API keys and invitations stop. Their links keep working. You can undo this.">
                    <button class="button destroy" name="deactivated" value="true">"Deactivate account"</button>
                </Confirm>
            }
            .into_any()
        };
        view! {
            <header class="heading">
                <a class="back" href="/people"><Icon kind=IconKind::Back />"People"</a>
                <h1 class="wrap">{email.get_value()}</h1>
                <p class="hint">"Joined "<Ago at=account.created_at />{account.deactivated.then_some(" · deactivated")}
                    {(!is_trusted).then_some(" · address not proven")}</p>
            </header>
            {account.suspended.then(|| view! {
                <p class="banner bad">
                    <strong>"This account is suspended."</strong>
                    " It cannot sign in, and its links answer 410. "
                    <a href=case_path(&Subject::Account(account.id).to_string())>"See why, or reinstate it"</a>"."
                </p>
            })}
            <AskFirst action=hand_over question="Hand over?" />
            <Revealed action=reset what="Reset link"
                advice="Send this link yourself. It works once, for 24 hours, and will not be shown again." />
            <Panel title="Role">
                <Form action={FormAction::of::<SetRole>()} class="inline">
                    {whose()}
                    <RoleSelect value=account.role.as_str() />
                    <button class="button">"Save role"</button>
                </Form>
                {from_groups.then(|| view! { <p class="hint">"Their groups at the provider give them this role, and would again at their next sign-in."</p> })}
            </Panel>
            {has_passwords.then(|| view! {
                <Panel title="Password" lead=if account.has_password { "Their password works until they use the link to choose a new one." }
                    else { "They have none. With one, they could still sign in after leaving the provider." }>
                    <Form action=reset>{whose()}<button class="button">"Make a reset link"</button></Form>
                </Panel>
            })}
            {account.has_second_factor.then(|| view! {
                <Panel title="Second factor" lead="If they have lost their app and their recovery codes, make sure that it is they who ask. Their sessions will end.">
                    <Form action=clear class="inline">{whose()}<Reconfirm action=clear /><button class="button danger">"Clear second factor"</button></Form>
                </Panel>
            })}
            {may_release.then(|| view! {
                <Panel title="Release to single sign-on" lead="For an account that someone else made with this address, or whose holder has changed. \
                    Its password, second factor, sessions, keys and personal webhooks go, and whoever the provider next verifies at this address gets it, with its role and links.">
                    <Form action=release class="inline">
                        {whose()}
                        <Reconfirm action=release />
                        <Confirm id="release" label="Release" question=format!("Release {}?", email.get_value())
                            consequence="Its password, second factor, sessions, API keys and personal webhooks are removed. This cannot be undone.">
                            <button class="button destroy">"Release account"</button>
                        </Confirm>
                    </Form>
                </Panel>
            })}
            <Panel title="Links" lead="Give all their personal links, with their tags and clicks, to another account. Visitors notice nothing.">
                <Form action=hand_over class="inline">
                    {whose()}
                    <Field action=hand_over name="to" label="New owner's email" kind="email" required=true />
                    <button class="button">"Hand over links"</button>
                </Form>
                <HandOverStatus latest />
                <p class="hint"><a href=workspace_path(&email.get_value(), "/")>"See their links"</a></p>
            </Panel>
            <Panel title="Access" lead="A deactivated account cannot sign in or use its keys. Its links keep working.">
                <Form action={FormAction::of::<SetDeactivated>()}>{whose()}{access}</Form>
            </Panel>
        }
    }))
}

#[server(prefix = "/fn", endpoint = "set_role")]
pub async fn set_role(email: String, role: Role) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.set_role(&actor, &email, role).await?;
    let notice = format!("The role of {email} is now {role}.");
    Ok(if email == actor.name && role != Role::Admin {
        FormOutcome::redirect_with_notice("/", notice)
    } else {
        FormOutcome::notice(notice)
    })
}

#[server(prefix = "/fn", endpoint = "issue_reset_link")]
pub async fn issue_reset_link(email: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(FormOutcome::Reveal(services.accounts.password_reset_link(&actor, &email).await?))
}

#[server(prefix = "/fn", endpoint = "set_deactivated")]
pub async fn set_deactivated(email: String, deactivated: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.set_deactivated(&actor, &email, deactivated).await?;
    Ok(FormOutcome::notice(if deactivated {
        "Account deactivated. Its links keep working."
    } else {
        "Account reactivated."
    }))
}

#[server(prefix = "/fn", endpoint = "hand_over_links")]
pub async fn hand_over_links(
    email: String,
    to: String,
    #[server(default)] confirmed: bool,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let from = services.accounts.get(&actor, &email).await?.workspace();
    Ok(ask_or_hand_over(&services, &actor.within(from), (&to, ""), confirmed).await?)
}

#[server(prefix = "/fn", endpoint = "clear_second_factor")]
pub async fn clear_second_factor(email: String, #[server(default)] current: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    context.sign_in(context.services.accounts.clear_second_factor(&context.actor()?, &email, &current).await?).await?;
    Ok(FormOutcome::notice(format!("{email} has no second factor now.")))
}

#[server(prefix = "/fn", endpoint = "release_account")]
pub async fn release_account(email: String, #[server(default)] current: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.release_to_provider(&actor, &email, &current).await?;
    Ok(FormOutcome::notice(format!("Only single sign-on opens the account of {email} now.")))
}
