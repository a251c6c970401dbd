//! What is done with an upload once it has arrived.

use leptos::prelude::*;
use linkwren_services::ReadOptions;

use crate::{
    islands::Problem,
    web::{Done, caller},
};

#[server(prefix = "/fn", endpoint = "preview_upload")]
pub async fn preview_upload(id: String, date_order: Option<String>, encoding: Option<String>) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    let chosen = |value: Option<String>| value.filter(|value| !value.is_empty());
    let options = ReadOptions {
        date_order: chosen(date_order).map(|order| order.parse()).transpose()?,
        encoding: chosen(encoding),
    };
    services.preview_upload(&actor, &id, options).await?;
    Ok(Done::go(format!("/import/{id}")))
}

#[server(prefix = "/fn", endpoint = "import_upload")]
pub async fn import_upload(id: String) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.import_upload(&actor, &id).await?;
    Ok(Done::go(format!("/import/{id}")))
}

#[server(prefix = "/fn", endpoint = "discard_upload")]
pub async fn discard_upload(id: String) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.discard_upload(&actor, &id).await?;
    Ok(Done::go_saying("/import", "The file was discarded."))
}
