use jiff::Timestamp;
use linkwren_domain::links::{self, LinkView, routing};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    enums::{HealthState, Status},
    routing::{Rule, Side},
};

#[derive(Serialize, ToSchema)]
pub struct Link {
    /// The path of the short link.
    code: String,
    /// The hostname of its domain.
    domain: String,
    short_url: String,
    /// Where the link leads now. Null once it is deleted.
    long_url: Option<String>,
    title: Option<String>,
    tags: Vec<String>,
    status: Status,
    /// The owner's own switch, whatever else holds the link.
    disabled: bool,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
    /// Clicks by people, over the link's whole life.
    clicks: i64,
    /// The part of `clicks` that was counted before the link was imported. It is in no day's figures.
    imported_clicks: i64,
    /// Requests by machines, likewise. They are not in `clicks`.
    imported_bots: i64,
    /// The workspace that owns it. A personal one is named by its account's address.
    workspace: String,
    /// An account's address, the name of a service key, or `command line`.
    created_by: String,
    #[schema(value_type = Vec<Rule>)]
    rules: Vec<routing::Rule>,
    #[schema(value_type = Vec<Side>)]
    split: Vec<routing::Side>,
    forward_query: bool,
    #[schema(value_type = Option<String>, format = DateTime)]
    starts_at: Option<Timestamp>,
    max_clicks: Option<i64>,
    /// Of `max_clicks`, exactly.
    clicks_left: Option<i64>,
    has_password: bool,
    fallback_url: Option<String>,
    locked: bool,
    /// Null until its present destinations have been checked. A broken link goes on redirecting.
    health: Option<Health>,
}

#[derive(Serialize, ToSchema)]
pub struct Health {
    state: HealthState,
    detail: String,
    #[schema(value_type = String, format = DateTime)]
    checked_at: Timestamp,
}

impl From<links::Health> for Health {
    fn from(health: links::Health) -> Self {
        Self { state: health.state.into(), detail: health.detail, checked_at: health.checked_at }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Misprint {
    domain: String,
    spelling: String,
    /// By people. There may have been a few more.
    visits: i64,
    /// The code of the link that was probably meant.
    nearest: Option<String>,
}

impl From<linkwren_services::links::Misprint> for Misprint {
    fn from(misprint: linkwren_services::links::Misprint) -> Self {
        let nearest = misprint.nearest.map(|link| link.code.clone());
        Self { domain: misprint.hostname, spelling: misprint.spelling, visits: misprint.visits, nearest }
    }
}

impl From<LinkView> for Link {
    fn from(link: LinkView) -> Self {
        let routing = link.state.routing().clone();
        Self {
            rules: routing.rules,
            split: routing.split,
            forward_query: routing.forward_query,
            starts_at: routing.starts_at,
            max_clicks: routing.max_clicks,
            clicks_left: link.state.clicks_left(),
            has_password: routing.password_hash.is_some(),
            fallback_url: routing.fallback_url,
            locked: link.state.locked,
            health: link.health.clone().map(Health::from),
            code: link.code.clone(),
            domain: link.hostname.clone(),
            short_url: link.short_url.clone(),
            long_url: link.long_url(),
            title: link.title.clone(),
            tags: link.tags.clone(),
            status: link.status.into(),
            disabled: link.state.disabled,
            created_at: link.created_at,
            expires_at: link.state.expires_at,
            clicks: link.clicks,
            imported_clicks: link.imported_clicks,
            imported_bots: link.imported_bots,
            workspace: link.workspace.clone(),
            created_by: link.created_by.clone(),
        }
    }
}
