use std::net::IpAddr;

use jiff::Timestamp;
use linkwren_domain::link::LinkId;
use parking_lot::Mutex;

const CAPACITY: usize = 100_000;

/// A request that was just answered with a redirect.
pub struct Visit<'a> {
    pub link: LinkId,
    pub at: Timestamp,
    pub request: &'a http::request::Parts,
    pub client: IpAddr,
}

/// Where redirects leave their clicks. When it is full, clicks are dropped: a redirect never waits.
#[derive(Default)]
pub struct Buffer(Mutex<Vec<(LinkId, Timestamp)>>);

impl Buffer {
    pub fn record(&self, visit: Visit<'_>) {
        let mut hits = self.0.lock();
        if hits.len() < CAPACITY {
            hits.push((visit.link, visit.at));
        }
    }

    pub(crate) fn drain(&self) -> Vec<(LinkId, Timestamp)> {
        std::mem::take(&mut self.0.lock())
    }
}
