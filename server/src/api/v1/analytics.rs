use axum::Json;
use linkwren_domain::Result;
use linkwren_services::analytics::Days;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    extract::{Caller, Code, OnDomain, Params, Routes, day},
    wire::Stats,
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(link_stats)).routes(routes!(account_stats))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Range {
    /// The first day; by default, the very first.
    #[param(format = Date)]
    from: Option<String>,
    /// The last day; by default, today.
    #[param(format = Date)]
    to: Option<String>,
}

impl Range {
    fn days(&self) -> Result<Days> {
        Ok((day("from", self.from.as_deref())?, day("to", self.to.as_deref())?))
    }
}

/// Read a link's clicks
///
/// Days are cut in the installation's time zone. A click shows within a few seconds, or about 25 under heavy load.
#[utoipa::path(
    get, path = "/v1/links/{code}/stats", tag = "stats", params(("code" = String, Path), OnDomain, Range),
    responses(
        (status = 200, description = "The figures of the range", body = Stats),
        (status = 404, description = "You have no such link"),
    ),
)]
async fn link_stats(
    Caller(services, actor): Caller,
    Code(code): Code,
    Params(range): Params<Range>,
) -> Reply<Json<Stats>> {
    Ok(Json(services.analytics.link_stats(&actor, &code, range.days()?).await?.into()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Campaign {
    /// Only the links with this tag.
    tag: Option<String>,
}

/// Read the clicks on all your links
///
/// Those of the key's workspace.
#[utoipa::path(
    get, path = "/v1/stats", tag = "stats", params(Campaign, Range),
    responses((status = 200, description = "The figures of the range", body = Stats)),
)]
async fn account_stats(
    Caller(services, actor): Caller,
    Params(campaign): Params<Campaign>,
    Params(range): Params<Range>,
) -> Reply<Json<Stats>> {
    Ok(Json(services.analytics.overview(&actor, campaign.tag.as_deref(), range.days()?).await?.stats.into()))
}
