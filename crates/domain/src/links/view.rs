//! A link as callers see it.

use std::ops::Deref;

use jiff::Timestamp;

use super::{model::Link, state::Status};
use crate::urls::BaseUrls;

/// A link, and what follows from where and when it is looked at. It has every field of [`Link`].
#[derive(Clone, Debug)]
pub struct LinkView {
    link: Link,
    pub short_url: String,
    pub status: Status,
}

impl LinkView {
    pub fn new(link: Link, urls: &BaseUrls, now: Timestamp) -> Self {
        Self { short_url: urls.short_url(&link.code), status: link.state.status(now), link }
    }

    /// Where the link leads now. A deleted one leads nowhere.
    pub fn long_url(&self) -> Option<String> {
        self.destination().map(str::to_owned)
    }
}

impl Deref for LinkView {
    type Target = Link;

    fn deref(&self) -> &Link {
        &self.link
    }
}
