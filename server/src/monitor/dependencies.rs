//! Outside things that can fail, in words, and the ends of certificates.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use linkwren_store::{Dependencies, DependencyKind};
use parking_lot::Mutex;

pub(super) fn label(kind: DependencyKind) -> &'static str {
    match kind {
        DependencyKind::ThreatFeed => "Threat feed",
        DependencyKind::Google => "Google screening",
        DependencyKind::Webhook => "Moderation webhook",
        DependencyKind::EdgePurge => "Edge purge",
        DependencyKind::Archive => "Click archive",
        DependencyKind::Broker => "Click broker",
        DependencyKind::Certificate => "Certificate",
        DependencyKind::Backups => "Backup",
        DependencyKind::Journal => "Takedown journal",
        DependencyKind::CrawlerRanges => "Crawler list",
        DependencyKind::GeoIp => "GeoIP file",
    }
}

/// What is known of the certificates that this process serves, each under a name.
pub struct CertificateWatch {
    dependencies: Arc<Dependencies>,
    expiries: Mutex<BTreeMap<String, Timestamp>>,
}

impl CertificateWatch {
    pub fn new(dependencies: Arc<Dependencies>) -> Self {
        Self { dependencies, expiries: Mutex::default() }
    }

    /// `failure` is why no fresh one could be had. One that has expired is a failure too.
    pub fn report(&self, name: &str, expires_at: Option<Timestamp>, failure: Option<&str>) {
        self.expiries.lock().extend(expires_at.map(|at| (name.to_owned(), at)));
        let failure = failure.or(expires_at.filter(|at| *at <= Timestamp::now()).map(|_| "it has expired"));
        let _ = self.dependencies.register(DependencyKind::Certificate, name).record(failure.map_or(Ok(()), Err));
    }

    pub(super) fn expiries(&self) -> BTreeMap<String, Timestamp> {
        self.expiries.lock().clone()
    }
}
