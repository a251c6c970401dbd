//! A link as callers see it.

use std::ops::Deref;

use jiff::Timestamp;

use super::{code, model::Link, state::Status};
use crate::urls::BaseUrls;

/// A link, and what follows from where and when it is looked at. It has every field of [`Link`].
#[derive(Clone, Debug)]
pub struct LinkView {
    link: Link,
    pub short_url: String,
    /// Its domain's, the main one's too.
    pub hostname: String,
    pub status: Status,
}

impl LinkView {
    pub fn new(link: Link, urls: &BaseUrls, now: Timestamp) -> Self {
        Self {
            short_url: urls.short_url(link.host.as_deref(), &link.code),
            hostname: link.host.as_deref().unwrap_or(urls.main_host()).to_owned(),
            status: link.state.status(now),
            link,
        }
    }

    /// For a form. A code alone could have come to mean another domain's link by the time that it is posted.
    pub fn exact_name(&self) -> String {
        code::name(&self.code, &self.hostname)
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
