use axum::Json;
use linkwren_domain::stats::Stats;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    Reply, Routes,
    extract::{Caller, Code, Params, day},
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(link_stats))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Days {
    /// The first day; by default, the day the link was made.
    #[param(format = Date)]
    from: Option<String>,
    /// The last day; by default, today.
    #[param(format = Date)]
    to: Option<String>,
}

/// Read a link's clicks
///
/// Days are cut in the installation's time zone. A click shows within about 5 seconds.
#[utoipa::path(
    get, path = "/v1/links/{code}/stats", tag = "stats", params(("code" = String, Path), Days),
    responses((status = 200, description = "The figures of the range", body = Stats), (status = 404, description = "You have no such link")),
)]
async fn link_stats(
    Caller(services, actor): Caller,
    Code(code): Code,
    Params(days): Params<Days>,
) -> Reply<Json<Stats>> {
    Ok(Json(
        services.link_stats(&actor, &code, day("from", days.from.as_deref())?, day("to", days.to.as_deref())?).await?,
    ))
}
