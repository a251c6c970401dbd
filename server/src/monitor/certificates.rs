//! What is known of the certificates that this process serves.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use linkwren_app::StatusItem;
use linkwren_store::{Dependencies, DependencyKind};
use parking_lot::Mutex;

struct Reported {
    /// The names that it is for, as in a certificate.
    hosts: Vec<String>,
    expires_at: Option<Timestamp>,
    failure: Option<String>,
}

/// Each certificate is under a name: its host, or the setting that it comes from.
pub struct CertificateWatch {
    dependencies: Arc<Dependencies>,
    speaks_tls: bool,
    reported: Mutex<BTreeMap<String, Reported>>,
}

/// The name under which a wildcard certificate would cover a host.
pub fn wildcard_of(host: &str) -> String {
    format!("*.{}", host.split_once('.').map_or("", |(_, parent)| parent))
}

impl CertificateWatch {
    pub fn new(dependencies: Arc<Dependencies>, speaks_tls: bool) -> Self {
        Self { dependencies, speaks_tls, reported: Mutex::default() }
    }

    /// `failure` is why no fresh one could be had. One that has expired is a failure too.
    pub fn report(&self, name: &str, hosts: &[String], expires_at: Option<Timestamp>, failure: Option<&str>) {
        let failure = failure.or(expires_at.filter(|at| *at <= Timestamp::now()).map(|_| "it has expired"));
        let reported = Reported { hosts: hosts.to_vec(), expires_at, failure: failure.map(str::to_owned) };
        self.reported.lock().insert(name.to_owned(), reported);
        let _ = self.dependencies.register(DependencyKind::Certificate, name).record(failure.map_or(Ok(()), Err));
    }

    /// For a hostname that is no longer ours.
    pub fn forget(&self, name: &str) {
        self.reported.lock().remove(name);
        self.dependencies.remove(DependencyKind::Certificate, name);
    }

    pub(super) fn expiries(&self) -> BTreeMap<String, Timestamp> {
        self.reported.lock().iter().filter_map(|(name, it)| Some((name.clone(), it.expires_at?))).collect()
    }

    /// For a domain's page.
    pub fn state_of(&self, host: &str) -> StatusItem {
        let reported = self.reported.lock();
        let covering = |name: &str| reported.values().find(|it| it.hosts.iter().any(|other| other == name));
        let until = |at: Timestamp| format!("Valid until {}", at.strftime("%-d %b %Y"));
        let (value, note, good) = match covering(host).or_else(|| covering(&wildcard_of(host))) {
            _ if !self.speaks_tls => (
                "No TLS here".to_owned(),
                "This server speaks plain HTTP. For https, a proxy in front needs a certificate for this name.",
                true,
            ),
            Some(Reported { expires_at, failure: Some(cause), .. }) => (
                expires_at.filter(|at| *at > Timestamp::now()).map_or("Failed".to_owned(), until),
                cause.as_str(),
                false,
            ),
            Some(Reported { expires_at: Some(at), .. }) => (until(*at), "", true),
            None if reported.contains_key("tls_cert") => {
                ("Missing".to_owned(), "No file in tls_cert covers this name.", false)
            }
            _ => ("On its way".to_owned(), "It is ordered within seconds, and is issued once DNS leads here.", true),
        };
        StatusItem { name: host.to_owned(), value, note: note.to_owned(), good }
    }
}
