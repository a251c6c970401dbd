//! A certificate from files, which are read again when they change.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use parking_lot::RwLock;
use rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};

use super::certificate::Certificate;
use crate::{jobs::Jobs, monitor::CertificateWatch};

const RELOAD_EVERY: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Reloading {
    chain: PathBuf,
    key: PathBuf,
    current: RwLock<Certificate>,
}

fn load(chain: &Path, key: &Path) -> Result<Certificate> {
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
    let certificates = certificates.with_context(|| format!("`tls_cert`: cannot read {}", chain.display()))?;
    let key = PrivateKeyDer::from_pem_file(key).with_context(|| format!("`tls_key`: cannot read {}", key.display()))?;
    Certificate::new(certificates, key).context("`tls_cert` and `tls_key` are not a certificate and its key")
}

pub fn start(chain: &Path, key: &Path, watch: &Arc<CertificateWatch>, jobs: &Jobs) -> Result<Arc<Reloading>> {
    let files =
        Arc::new(Reloading { current: RwLock::new(load(chain, key)?), chain: chain.to_owned(), key: key.to_owned() });
    // A pair that is half written fails to load, and the old one stays until the next try.
    jobs.every("certificate", RELOAD_EVERY, &(files.clone(), watch.clone()), |(files, watch)| async move {
        let reloaded = load(&files.chain, &files.key).map(|fresh| {
            if std::mem::replace(&mut *files.current.write(), fresh.clone()).key.cert != fresh.key.cert {
                tracing::info!("loaded a new certificate");
            }
        });
        let failure = reloaded.as_ref().err().map(|error| format!("{error:#}"));
        watch.report("tls_cert", Some(files.current.read().valid.end), failure.as_deref());
        reloaded
    });
    Ok(files)
}

impl ResolvesServerCert for Reloading {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.current.read().key.clone())
    }
}
