//! The bodies of the API's replies, and the names that its requests share with them. Programs rely on every spelling
//! here, so these types are copies of the domain's, which can then change freely. Their comments are the OpenAPI text.

mod analytics;
mod domains;
mod enums;
mod links;
mod moderation;
mod paging;
mod replacements;
mod routing;

pub use self::{
    analytics::{LinkFigures, Order, Stats},
    domains::{AppLinks, Domain},
    enums::{Category, DeliveryState, HealthState, KeyScope, MemberRole, ReportSort, Sort, Status, Topic},
    links::{Health, Link, Misprint},
    moderation::{Case, Decision},
    paging::Paged,
    replacements::{ReplacedLink, Replacement},
    routing::{Rule, Side},
};
