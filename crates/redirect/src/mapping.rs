//! What never changes about a link, so it needs no expiry.

use std::{ops::Deref, sync::atomic::AtomicU32};

use compact_str::CompactString;
use jiff::Timestamp;
use linkwren_domain::{
    ids::{DomainId, LinkId},
    links::code,
};
use linkwren_store::Route;
use triomphe::{Arc, HeaderSlice};

pub(crate) struct Fields {
    pub id: LinkId,
    pub domain: DomainId,
    pub code: CompactString,
    pub created_at: Timestamp,
    pub loaded_with_state: bool,
    pub hits: AtomicU32,
}

/// With its destination in the same allocation, which saves a cached redirect one wait for memory.
#[derive(Clone)]
pub(crate) struct Mapping(Arc<HeaderSlice<Fields, str>>);

impl Mapping {
    pub fn of(route: &Route) -> Self {
        let (domain, code) = code::split_key(&route.key);
        let fields = Fields {
            id: route.id,
            domain,
            code: code.into(),
            created_at: route.created_at,
            loaded_with_state: route.state.is_some(),
            hits: AtomicU32::new(0),
        };
        Self(Arc::from_header_and_str(fields, route.original.as_deref().unwrap_or_default()))
    }

    /// `None` once it is erased.
    pub fn original(&self) -> Option<&str> {
        Some(&self.0.slice).filter(|url| !url.is_empty())
    }
}

impl Deref for Mapping {
    type Target = Fields;

    fn deref(&self) -> &Fields {
        &self.0.header
    }
}
