//! Choosing a certificate by the name that the client asks for.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;
use rustls::{
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};

use crate::monitor::wildcard_of;

#[derive(Debug, Default)]
pub(super) struct ByHost {
    /// A name may be a wildcard.
    pub certificates: RwLock<HashMap<String, Arc<CertifiedKey>>>,
    /// Whose a client gets that names no host, or an unknown one.
    pub usual: String,
}

impl ResolvesServerCert for ByHost {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let certificates = self.certificates.read();
        let named = |name: &str| certificates.get(name).or_else(|| certificates.get(&wildcard_of(name)));
        let asked = hello.server_name().and_then(|name| named(name.trim_end_matches('.')));
        asked.or_else(|| certificates.get(&self.usual)).cloned()
    }
}
