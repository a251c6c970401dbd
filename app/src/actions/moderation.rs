use leptos::prelude::*;
use linkwren_services::Decision;

use crate::{
    islands::Problem,
    web::{Done, caller},
};

#[server(prefix = "/fn", endpoint = "decide")]
pub async fn decide(code: String, take_down: bool, reason: String) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.decide(&actor, &code, if take_down { Decision::TakeDown } else { Decision::Reinstate }, &reason).await?;
    Ok(Done::saying(if take_down { "Link taken down." } else { "Link reinstated." }))
}
