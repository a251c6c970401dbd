//! Other people's accounts, for admins.

use leptos::prelude::*;
use linkwren_domain::{account::Role, text::count};

use crate::{
    islands::Problem,
    web::{Done, caller},
};

#[server(prefix = "/fn", endpoint = "invite")]
pub async fn invite(email: String, role: Role) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    Ok(Done::Reveal(services.invite(&actor, &email, role).await?))
}

#[server(prefix = "/fn", endpoint = "withdraw_invitation")]
pub async fn withdraw_invitation(id: i64) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.withdraw_invitation(&actor, id).await?;
    Ok(Done::saying("Invitation withdrawn."))
}

#[server(prefix = "/fn", endpoint = "set_sign_up")]
pub async fn set_sign_up(open: bool) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.set_sign_up_open(&actor, open).await?;
    Ok(Done::saying(if open { "Sign-up is open." } else { "Sign-up is closed." }))
}

#[server(prefix = "/fn", endpoint = "set_role")]
pub async fn set_role(email: String, role: Role) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.set_role(&actor, &email, role).await?;
    let notice = format!("The role of {email} is now {role}.");
    Ok(if email == actor.name && role != Role::Admin { Done::go_saying("/", notice) } else { Done::saying(notice) })
}

#[server(prefix = "/fn", endpoint = "issue_reset_link")]
pub async fn issue_reset_link(email: String) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    Ok(Done::Reveal(services.password_reset_link(&actor, &email).await?))
}

#[server(prefix = "/fn", endpoint = "set_deactivated")]
pub async fn set_deactivated(email: String, deactivated: bool) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.set_deactivated(&actor, &email, deactivated).await?;
    Ok(Done::saying(if deactivated { "Account deactivated. Its links keep working." } else { "Account reactivated." }))
}

#[server(prefix = "/fn", endpoint = "hand_over_links")]
pub async fn hand_over_links(email: String, to: String) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    let moved = services.hand_over_links(&actor, &email, &to).await?;
    Ok(Done::saying(format!("Handed {} to {}.", count(moved, "link"), to.trim())))
}

#[server(prefix = "/fn", endpoint = "resume_aliases")]
pub async fn resume_aliases() -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.resume_aliases(&actor).await?;
    Ok(Done::saying("Aliases can be claimed again."))
}
