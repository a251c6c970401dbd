//! The short host: a headless router over a few caches. It knows nothing of Leptos or sessions, and never writes
//! while answering.

mod caches;
mod contact;
mod edge;
mod flights;
mod follower;
mod inspect;
mod lookalikes;
mod meters;
mod pages;
mod resolver;
mod router;
mod scanner;
mod source;
mod warm;

pub use edge::purge_key;
pub use follower::{follow, report, report_position};
pub use meters::Meters;
pub use resolver::Resolver;
pub use router::{Options, Router};
pub use warm::keep_warm;
