//! A team's people: adding and inviting them, their roles, and what a leaver leaves behind.

use leptos::prelude::*;
use linkwren_domain::{
    accounts::{Actor, OneTimeLink},
    ids::OneTimeLinkId,
    links::LinkView,
    workspaces::{Member, MemberRole},
};
use linkwren_services::workspaces::Added;

use crate::{
    features::analytics::SetShared,
    ui::{Ago, Confirm, CopyButton, Field, ForgetPost, Form, FormAction, Hidden, Panel, Select, When, link_path},
    web::{FormOutcome, Problem, current_user},
};

const ROLES: [(MemberRole, &str, &str); 3] = [
    (MemberRole::Editor, "Editor", "makes and changes links"),
    (MemberRole::Viewer, "Viewer", "reads links and figures"),
    (MemberRole::Owner, "Owner", "also manages people"),
];

/// An address, what became of it, and any invitation link.
type Newcomer = (String, String, Option<String>);

#[component]
pub fn AddPanel(invitations: Vec<OneTimeLink>) -> impl IntoView {
    let action = FormAction::of::<AddMembers>();
    let options = ROLES.map(|(role, name, does)| (role.to_string(), format!("{name}: {does}"))).to_vec();
    let invitation = |link: OneTimeLink| {
        view! {
            <li class="row" id=format!("invitation-{}", link.id)>
                <div class="row-text">
                    <strong class="clip">{link.email}</strong>
                    <span class="hint">"Invited as "{link.team.map(|(_, role)| role.as_str())}", until "<When at=link.expires_at /></span>
                </div>
                <Form action={FormAction::of::<UninviteMember>()}><Hidden name="id" value=link.id /><button class="button">"Withdraw"</button></Form>
            </li>
        }
    };
    let lead = match current_user().is_ok_and(|(services, _)| services.config.mail.is_some()) {
        true => "Those who have an account with a proven address join at once. The others get a one-time link by mail.",
        false => {
            "Those whom an admin has given an account join at once. For each of the others you get a one-time link to pass on."
        }
    };
    view! {
        <Panel title="Add people" lead>
            <Form action class="stack">
                <Field action name="emails" kind="textarea" label="Email addresses" hint="Up to 50, separated by commas or lines." required=true />
                <div class="inline">
                    <Select name="role" label="Role" options value=action.typed("role").unwrap_or_default() />
                    <button class="button primary">"Add people"</button>
                </div>
            </Form>
            {(!invitations.is_empty()).then(|| view! {
                <ul class="rows inset" aria-label="Open invitations">{invitations.into_iter().map(invitation).collect_view()}</ul>
            })}
        </Panel>
    }
}

/// What has just become of each address.
#[component]
pub fn Newcomers() -> impl IntoView {
    let newcomers: Vec<Newcomer> = serde_json::from_str(&FormAction::of::<AddMembers>().posted()?.revealed()?).ok()?;
    let row = |(email, outcome, url): Newcomer| {
        view! {
            <li class="row">
                <div class="row-text">
                    <span class="wrap"><strong>{email.clone()}</strong>" "{outcome}</span>
                    {url.clone().map(|url| view! { <code class="secret">{url}</code> })}
                </div>
                {url.map(|text| view! { <CopyButton text what=format!("the invitation of {email}") prominent=false /> })}
            </li>
        }
    };
    let has_links = newcomers.iter().any(|(.., url)| url.is_some());
    Some(view! {
        <section class="result" role="status" aria-label="New people">
            <div class="grow">
                {has_links.then(|| view! { <p class="hint">"Send each link yourself. It works once, for 7 days, and will not be shown again."</p> })}
                <ul class="rows inset">{newcomers.into_iter().map(row).collect_view()}</ul>
            </div>
            <ForgetPost />
        </section>
    })
}

#[component]
pub fn MemberList(actor: Actor, members: Vec<Member>, manages: bool) -> impl IntoView {
    let row = |member: Member| {
        let is_self = member.account == actor.id;
        member_row(member, manages, is_self)
    };
    view! {
        <section class="card" aria-label="Members">
            <h2 class="toolbar">"Members"</h2>
            <ul class="rows members">{members.into_iter().map(row).collect_view()}</ul>
        </section>
    }
}

fn member_row(
    Member { account, email, role, since, is_active }: Member,
    manages: bool,
    is_self: bool,
) -> impl IntoView {
    let email = StoredValue::new(email);
    let options =
        ROLES.map(|(option, name, _)| view! { <option value=option.as_str() selected=option == role>{name}</option> });
    let standing = match manages {
        true => view! {
            <Form action={FormAction::of::<SetMember>()} class="buttons">
                <Hidden name="email" value=email.get_value() />
                <select name="role" aria-label=format!("Role of {}", email.get_value())>{options}</select>
                <button class="button">"Save"<span class="unseen">{format!(" the role of {}", email.get_value())}</span></button>
            </Form>
        }
        .into_any(),
        false => view! { <span class="badge">{role.as_str()}</span> }.into_any(),
    };
    let (label, question, consequence) = match is_self {
        true => (
            "Leave",
            "Leave this workspace?".to_owned(),
            "Your access and your keys in it end at once. The links that you made stay.",
        ),
        false => (
            "Remove",
            format!("Remove {}?", email.get_value()),
            "Their access and their keys in it end at once. The links that they made stay, and their share links are listed here for review.",
        ),
    };
    view! {
        <li class="row" id=format!("member-{account}-{role}")>
            <div class="row-text">
                <strong class="clip">{email.get_value()}</strong>
                <span class="hint">"Joined "<Ago at=since />{(!is_active).then_some(" · cannot sign in")}</span>
            </div>
            {standing}
            {(manages || is_self).then(|| view! {
                <Form action={FormAction::of::<SetMember>()}>
                    <Hidden name="email" value=email.get_value() />
                    <Confirm id=format!("remove-{account}") label question consequence>
                        <button class="button destroy">{if is_self { "Leave workspace" } else { "Remove member" }}</button>
                    </Confirm>
                </Form>
            })}
        </li>
    }
}

#[component]
pub fn SharesToReview(shares: Vec<(LinkView, String)>) -> impl IntoView {
    let row = |(link, by): (LinkView, String)| {
        let name = link.exact_name();
        view! {
            <li class="row" id=format!("share-{}", link.id)>
                <div class="row-text">
                    <a class="clip strong" href=link_path(&link, "/settings")>{link.label()}</a>
                    <span class="hint clip">{format!("Shared by {by}")}</span>
                </div>
                <Form action={FormAction::of::<SetShared>()} class="buttons">
                    <Hidden name="code" value=name />
                    <button class="button" name="shared" value="true">"Keep"</button>
                    <button class="button danger" name="shared" value="false">"Revoke"</button>
                </Form>
            </li>
        }
    };
    (!shares.is_empty()).then(|| view! {
        <Panel title="Share links to review" lead="Whoever made these has left. Anyone who holds one can still read that link's figures.">
            <ul class="rows inset">{shares.into_iter().map(row).collect_view()}</ul>
        </Panel>
    })
}

#[server(prefix = "/fn", endpoint = "add_members")]
pub async fn add_members(#[server(default)] emails: String, role: MemberRole) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let describe = |(email, added): (String, Added)| match added {
        Added::Member => (email, format!("has joined as {role}."), None),
        Added::Already(role) => (email, format!("is in already, as {role}."), None),
        Added::Expected => {
            (email, "was not added, as an admin has invited them. Add them once they have an account.".to_owned(), None)
        }
        Added::Unvouched(issued) | Added::Invited(issued) if issued.is_mailed => {
            (email, format!("is invited as {role}, by mail."), None)
        }
        Added::Unvouched(issued) => (
            email,
            format!("has an account that no admin has vouched for, and joins as {role} by this link."),
            Some(issued.url),
        ),
        Added::Invited(issued) => (email, format!("is invited as {role}."), Some(issued.url)),
    };
    let newcomers: Vec<Newcomer> =
        services.workspaces.add_people(&actor, &emails, role).await?.into_iter().map(describe).collect();
    Ok(match &newcomers[..] {
        [(email, outcome, None)] => FormOutcome::notice(format!("{email} {outcome}")),
        _ => FormOutcome::Reveal(serde_json::json!(newcomers).to_string()),
    })
}

#[server(prefix = "/fn", endpoint = "uninvite_member")]
pub async fn uninvite_member(id: OneTimeLinkId) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let was_open = services.workspaces.withdraw_invitation(&actor, id).await?;
    Ok(FormOutcome::notice(if was_open {
        "Invitation withdrawn."
    } else {
        "That invitation had been used, withdrawn or replaced."
    }))
}

/// Without a `role`, they are removed.
#[server(prefix = "/fn", endpoint = "set_member")]
pub async fn set_member(email: String, role: Option<MemberRole>) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.workspaces.set_member(&actor, &email, role, false).await?;
    Ok(match role {
        Some(role) => FormOutcome::notice(format!("The role of {email} is now {role}.")),
        None if email == actor.name => {
            FormOutcome::redirect_with_notice("/", format!("You have left {}.", actor.workspace.name))
        }
        None => FormOutcome::notice(format!("Removed {email}, with their keys. Their links stay.")),
    })
}
