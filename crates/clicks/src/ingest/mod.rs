//! From a redirect to a batch of events without addresses. Nothing here touches storage.

mod anonymise;
mod buffer;
mod request;

pub use self::{
    anonymise::{Anonymiser, Countries, CrawlerRanges, Profiler},
    buffer::{Buffer, Origin, RawClick},
    request::RequestHead,
};
