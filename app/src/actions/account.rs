//! One's own account.

use leptos::prelude::*;

use crate::{
    islands::Problem,
    web::{Done, caller, visit},
};

#[server(prefix = "/fn", endpoint = "change_password")]
pub async fn change_password(current: String, password: String) -> Result<Done, Problem> {
    let visit = visit()?;
    visit.sign_in(&visit.services.change_password(&visit.actor()?, &current, &password).await?).await?;
    Ok(Done::saying("Password changed. Your other sessions have ended."))
}

#[server(prefix = "/fn", endpoint = "create_key")]
pub async fn create_key(name: String) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    Ok(Done::Reveal(services.create_key(&actor, &name).await?))
}

#[server(prefix = "/fn", endpoint = "revoke_key")]
pub async fn revoke_key(id: i64) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.revoke_key(&actor, id).await?;
    Ok(Done::saying("Key revoked."))
}

#[server(prefix = "/fn", endpoint = "configure_sharex")]
pub async fn configure_sharex() -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    Ok(Done::Reveal(services.create_key(&actor, "ShareX").await?))
}
