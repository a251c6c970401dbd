//! Webhooks, the events that are written for them along with their causes, and the deliveries of those.

mod deliveries;
mod endpoints;
mod events;

pub use self::{
    endpoints::Endpoint,
    events::{ClickOwner, WEBHOOKS_KNOWN_FOR},
};
