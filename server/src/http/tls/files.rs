//! Certificates from files, which are read again when they change.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};

use super::{by_host::ByHost, certificate::Certificate};
use crate::{
    jobs::Jobs,
    monitor::{CertificateWatch, wildcard_of},
};

const RELOAD_EVERY: Duration = Duration::from_secs(2);

struct Reloading {
    /// Each chain with its key, and what they held when they were last read whole.
    pairs: Mutex<Vec<(PathBuf, PathBuf, Certificate)>>,
    served: Arc<ByHost>,
    watch: Arc<CertificateWatch>,
}

pub fn load(chain: &Path, key: &Path) -> Result<Certificate> {
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
    let certificates = certificates.with_context(|| format!("`tls_cert`: cannot read {}", chain.display()))?;
    let private =
        PrivateKeyDer::from_pem_file(key).with_context(|| format!("`tls_key`: cannot read {}", key.display()))?;
    Certificate::new(certificates, private).with_context(|| {
        format!("`tls_cert` and `tls_key` are not a certificate and its key: {} and {}", chain.display(), key.display())
    })
}

/// Where several cover a name, the earlier is served. The first stands in if none covers the main domain.
pub(super) fn start(
    pairs: &[(PathBuf, PathBuf)],
    main_host: &str,
    watch: &Arc<CertificateWatch>,
    jobs: &Jobs,
) -> Result<Arc<ByHost>> {
    let loaded = pairs.iter().map(|(chain, key)| Ok((chain.clone(), key.clone(), load(chain, key)?)));
    let served = Arc::new(ByHost { usual: main_host.to_owned(), ..ByHost::default() });
    let files =
        Reloading { pairs: loaded.collect::<Result<Vec<_>>>()?.into(), served: served.clone(), watch: watch.clone() };
    files.reload()?;
    jobs.every("certificate", RELOAD_EVERY, &Arc::new(files), |files| async move { files.reload() });
    Ok(served)
}

impl Reloading {
    /// A pair that is half written fails to load, and the old one stays until the next try.
    fn reload(&self) -> Result<()> {
        let (mut pairs, mut by_host, mut outcome) = (self.pairs.lock(), HashMap::new(), Ok(()));
        for (number, (chain, key, current)) in (1..).zip(pairs.iter_mut()) {
            let reloaded = load(chain, key).map(|fresh| {
                if std::mem::replace(current, fresh).key.cert != current.key.cert {
                    tracing::info!("loaded a new certificate");
                }
            });
            let name = if number == 1 { "tls_cert".to_owned() } else { format!("tls_cert {number}") };
            let failure = reloaded.as_ref().err().map(|error| format!("{error:#}"));
            self.watch.report(&name, &current.hosts, Some(current.valid.end), failure.as_deref());
            current.hosts.iter().for_each(|host| _ = by_host.entry(host.clone()).or_insert(current.key.clone()));
            outcome = outcome.and(reloaded);
        }
        let usual = &self.served.usual;
        let stand_in = by_host.get(&wildcard_of(usual)).or(pairs.first().map(|(.., first)| &first.key)).cloned();
        stand_in.into_iter().for_each(|key| _ = by_host.entry(usual.clone()).or_insert(key));
        *self.served.certificates.write() = by_host;
        outcome
    }
}
