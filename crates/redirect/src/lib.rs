//! The short host: a headless router over a few caches. It knows nothing of Leptos or sessions, and writes
//! while answering only for a link that has a click limit.

mod answer;
mod caches;
mod domains;
mod edge;
mod feed_health;
mod follower;
mod gate;
mod inspect;
mod lookalikes;
mod mapping;
mod metrics;
mod misprints;
mod pages;
mod remembered;
mod resolver;
mod routed;
mod router;
mod scanner;
mod single_flight;
mod source;
mod warm;

pub use answer::{Answer, PlainRedirect};
pub use edge::{link_of_purge_keys, purge_key};
pub use follower::{follow, report, report_position};
pub use gate::{CheckPassword, Guess, PostedForm};
pub use metrics::Metrics;
pub use misprints::Misprints;
pub use remembered::Visit;
pub use resolver::Resolver;
pub use router::{Options, Router};
pub use warm::keep_warm;
