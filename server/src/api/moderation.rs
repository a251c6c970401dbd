use axum::Json;
use linkwren_domain::views::LinkView;
use linkwren_services::Decision;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Reply, Routes,
    extract::{Body, Caller, Code},
};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(take_down)).routes(routes!(reinstate))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reason {
    /// Why, in at most 1,000 characters. The link's owner can read this.
    reason: String,
}

/// The decisions differ only in name.
macro_rules! decision {
    ($(#[$doc:meta])* $name:ident, $path:literal, $decision:expr) => {
        $(#[$doc])*
        #[utoipa::path(
            post, path = $path, tag = "moderation", params(("code" = String, Path)),
            request_body(content = Reason, example = json!({"reason": "Checked the destination"})),
            responses(
                (status = 200, description = "The link as it is now", body = LinkView),
                (status = 403, description = "You are not a moderator"),
                (status = 404, description = "There is no such link"),
            ),
        )]
        async fn $name(Caller(services, actor): Caller, Code(code): Code, Body(body): Body<Reason>) -> Reply<Json<LinkView>> {
            Ok(Json(services.decide(&actor, &code, $decision, &body.reason).await?))
        }
    };
}

decision! {
    /// Take a link down
    ///
    /// For moderators. The link answers 410 from the next click, on every node.
    take_down, "/v1/links/{code}/takedown", Decision::TakeDown
}

decision! {
    /// Reinstate a link
    ///
    /// For moderators. Lifts a takedown or a warning.
    reinstate, "/v1/links/{code}/reinstate", Decision::Reinstate
}
