//! Moderators' block and allow rules.

use axum::{Json, http::StatusCode};
use jiff::Timestamp;
use linkwren_domain::{moderation, paging};
use linkwren_services::moderation::{Decided, RuleKind};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    extract::{Body, Caller, Params, Routes},
    wire::Paged,
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(add_rule, list_rules, remove_rule))
}

#[derive(Serialize, ToSchema)]
struct ModerationRule {
    /// A domain with all under it, or the start of a URL.
    pattern: String,
    /// It blocks otherwise.
    allows: bool,
    reason: String,
    by: String,
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
}

impl From<moderation::Rule> for ModerationRule {
    fn from(moderation::Rule { pattern, allows, reason, by, at, .. }: moderation::Rule) -> Self {
        Self { pattern, allows, reason, by, at }
    }
}

#[derive(Serialize, ToSchema)]
struct RuleDecision {
    /// By which it can be undone.
    decision: i64,
    /// What is true now, for people to read.
    message: String,
}

fn decided(Decided { id, message }: Decided) -> Json<RuleDecision> {
    Json(RuleDecision { decision: id.0, message })
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewRule {
    /// A domain, which takes in all under it, or the start of a URL.
    pattern: String,
    /// It blocks by default, which stops the links that it matches.
    allows: Option<bool>,
    /// With `allows`, it also releases the links that wider rules and screening hold.
    releases: Option<bool>,
    reason: String,
}

/// Add a block or allow rule
///
/// For moderators.
#[utoipa::path(
    post, path = "/v1/moderation/rules", tag = "moderation",
    request_body(content = NewRule, example = json!({"pattern": "spring-sale.example.net", "reason": "Fake prize draws"})),
    responses((status = 201, description = "It is in force", body = RuleDecision),
        (status = 409, description = "There is a rule for the pattern already")),
)]
async fn add_rule(
    Caller(services, actor): Caller,
    Body(body): Body<NewRule>,
) -> Reply<(StatusCode, Json<RuleDecision>)> {
    let kind = match (body.allows, body.releases) {
        (Some(true), Some(true)) => RuleKind::AllowAndRelease,
        (Some(true), _) => RuleKind::Allow,
        _ => RuleKind::Block,
    };
    Ok((StatusCode::CREATED, decided(services.moderation.add_rule(&actor, &body.pattern, kind, &body.reason).await?)))
}

/// List the block and allow rules
///
/// For moderators.
#[utoipa::path(get, path = "/v1/moderation/rules", tag = "moderation",
    responses((status = 200, description = "All of them", body = Paged<ModerationRule>)))]
async fn list_rules(Caller(services, actor): Caller) -> Reply<Json<Paged<ModerationRule>>> {
    Ok(Json(paging::Paged::whole(services.moderation.rules(&actor).await?).into()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Removal {
    #[param(example = "spring-sale.example.net")]
    pattern: String,
    /// For the audit log.
    reason: Option<String>,
}

/// Remove a block or allow rule
///
/// For moderators. A block rule's links are released from it, and an allow rule's are screened again.
#[utoipa::path(delete, path = "/v1/moderation/rules", tag = "moderation", params(Removal),
    responses((status = 200, description = "It is gone", body = RuleDecision), (status = 404, description = "There is no such rule")))]
async fn remove_rule(Caller(services, actor): Caller, Params(removal): Params<Removal>) -> Reply<Json<RuleDecision>> {
    let reason = removal.reason.as_deref().unwrap_or("Removed through the API.");
    Ok(decided(services.moderation.remove_rule(&actor, &removal.pattern, None, reason).await?))
}
