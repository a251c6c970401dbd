//! Links: their codes, their fields, and how they answer.

pub mod alias;
#[cfg(feature = "cipher")]
pub mod cipher;
pub mod code;
pub mod counter;
pub mod destination;
mod fields;
mod health;
mod history;
mod model;
mod query;
pub mod replacement;
pub mod routing;
pub mod slips;
mod state;
pub mod utm;
mod view;

pub use self::{
    alias::Alias,
    destination::Destination,
    fields::{
        LinkFields, LinkInput, MAX_TAG, MAX_TAGS, MAX_TITLE, NewLink, leads_back_here, parse_destination, parse_tags,
    },
    health::{Health, HealthState},
    history::{Edit, EditKind, HistoryEntry, edits_between},
    model::Link,
    query::{LinkOrder, LinkQuery, NumberedQuery, Sample, Sort, Tag, TagSet},
    state::{Advisory, LinkState, Status, Threat, Verdict},
    view::LinkView,
};
