//! Google Safe Browsing v5 and Web Risk. Any failure means "unknown", never "clean".

mod call;
mod safe_browsing;
mod web_risk;

use std::sync::Arc;

use linkwren_domain::{Result, links::Advisory};
use linkwren_store::{Dependencies, Dependency, DependencyKind};
use tokio::sync::Semaphore;

use self::call::{BackOff, Call, Unknown};
pub use self::call::{GoogleApi, GoogleService};
use crate::outbound::Outbound;

const CACHED: usize = 100_000;
const MAX_IN_FLIGHT: usize = 64;

pub(crate) struct Google {
    services: Vec<(GoogleService, BackOff, Dependency)>,
    outbound: Arc<Outbound>,
    in_flight: Semaphore,
    prefixes: safe_browsing::PrefixCache,
    uris: web_risk::HitCache,
}

impl Google {
    pub fn new(services: Vec<GoogleService>, outbound: Arc<Outbound>, dependencies: &Arc<Dependencies>) -> Self {
        let watched = |service: GoogleService| {
            let dependency = dependencies.register(DependencyKind::Google, service.kind.name());
            (service, BackOff::default(), dependency)
        };
        Self {
            services: services.into_iter().map(watched).collect(),
            outbound,
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
            prefixes: safe_browsing::PrefixCache::new(CACHED),
            uris: web_risk::HitCache::new(CACHED),
        }
    }

    pub fn is_configured(&self) -> bool {
        !self.services.is_empty()
    }

    /// A hit from one service stands even if the other fails.
    pub async fn check(&self, url: &str) -> Result<Option<Advisory>, Unknown> {
        let mut outcome = Ok(None);
        for (service, back_off, dependency) in &self.services {
            let call = Call { outbound: &self.outbound, in_flight: &self.in_flight, service, back_off, dependency };
            let answer = match service.kind {
                GoogleApi::SafeBrowsing => safe_browsing::check(&call, &self.prefixes, url).await,
                GoogleApi::WebRisk => web_risk::check(&call, &self.uris, url).await,
            };
            match answer {
                Ok(Some(advisory)) => return Ok(Some(advisory)),
                Ok(None) => {}
                Err(unknown) => outcome = Err(unknown),
            }
        }
        outcome
    }
}
