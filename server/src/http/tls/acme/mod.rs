//! A certificate for each hostname, got and renewed by ACME, with the TLS-ALPN-01 challenge.

mod authority;
mod folder;
mod retry;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, ensure};
use jiff::Timestamp;
use linkwren_domain::urls::hostname;
use parking_lot::RwLock;
use rustls::{
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};

use self::{authority::Authority, folder::Folder, retry::Retry};
use super::certificate::Certificate;
use crate::{
    jobs::Jobs,
    monitor::CertificateWatch,
    settings::{Acme, Settings},
};

pub(super) const CHALLENGE_PROTOCOL: &[u8] = b"acme-tls/1";
const CHECK_EVERY: Duration = Duration::from_secs(5);

/// Certificates by hostname.
#[derive(Debug, Default)]
pub(super) struct ByHost {
    certificates: RwLock<HashMap<String, Arc<CertifiedKey>>>,
    /// Whose a client gets that names no host, or an unknown one.
    usual: String,
}

impl ResolvesServerCert for ByHost {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let certificates = self.certificates.read();
        hello.server_name().and_then(|name| certificates.get(name)).or_else(|| certificates.get(&self.usual)).cloned()
    }
}

struct Host {
    name: String,
    certificate: Option<Certificate>,
    /// False for one that covers other names too, and only stands in.
    is_own: bool,
    retry: Option<Retry>,
}

impl Host {
    /// Once two thirds of its life are over.
    fn is_due(&self, now: Timestamp) -> bool {
        let is_fresh =
            self.certificate.as_ref().filter(|_| self.is_own).is_some_and(|Certificate { valid, .. }| {
                now.duration_until(valid.end) * 3 > valid.start.duration_until(valid.end)
            });
        !is_fresh && self.retry.as_ref().is_none_or(|retry| retry.is_due(now))
    }
}

struct Renewer {
    hosts: tokio::sync::Mutex<Vec<Host>>,
    authority: Authority,
    folder: Folder,
    served: Arc<ByHost>,
    challenges: Arc<ByHost>,
    watch: Arc<CertificateWatch>,
}

/// Returns what gives visitors their certificates, and what answers challenges.
pub(super) fn start(
    acme: &Acme,
    settings: &Settings,
    watch: &Arc<CertificateWatch>,
    jobs: &Jobs,
) -> Result<[Arc<ByHost>; 2]> {
    let urls = [&settings.urls.short, &settings.urls.dashboard, &settings.urls.api];
    ensure!(
        urls.iter().all(|url| url.scheme() == "https" && url.domain().is_some_and(|name| name.contains('.'))),
        "`acme` needs `dashboard_url`, `short_url` and any `api_url` to be https:// with public hostnames",
    );
    let folder = Folder::new(settings.data_dir.join("certificates"), acme.directory.as_str())?;
    let host = |name: &str| {
        let own = folder.certificate(name);
        Host {
            name: name.to_owned(),
            is_own: own.is_some(),
            certificate: own.or_else(|| folder.stand_in(name)),
            retry: folder.retry(name),
        }
    };
    let mut seen = BTreeSet::new();
    let hosts: Vec<Host> = urls.into_iter().map(hostname).filter(|name| seen.insert(*name)).map(host).collect();
    let renewer = Renewer {
        hosts: tokio::sync::Mutex::default(),
        authority: Authority::new(acme)?,
        folder,
        served: Arc::new(ByHost { usual: hostname(&settings.urls.short).to_owned(), ..ByHost::default() }),
        challenges: Arc::default(),
        watch: watch.clone(),
    };
    hosts.iter().for_each(|host| renewer.publish(host));
    let resolvers = [renewer.served.clone(), renewer.challenges.clone()];
    jobs.every("acme", CHECK_EVERY, &Arc::new(Renewer { hosts: hosts.into(), ..renewer }), Renewer::run);
    Ok(resolvers)
}

impl Renewer {
    fn publish(&self, Host { name, certificate, retry, .. }: &Host) {
        self.served.certificates.write().extend(certificate.as_ref().map(|it| (name.clone(), it.key.clone())));
        self.watch.report(
            name,
            certificate.as_ref().map(|it| it.valid.end),
            retry.as_ref().map(|retry| retry.cause.as_str()),
        );
    }

    async fn run(self: Arc<Self>) -> Result<()> {
        // A failure of the authority as a whole is every due host's, without its being asked again.
        let (mut general_failure, mut saved) = (None, Ok(()));
        for host in self.hosts.lock().await.iter_mut() {
            if host.is_due(Timestamp::now()) {
                let outcome = match general_failure.clone() {
                    Some(failure) => Err(failure),
                    None => self.order(&host.name).await,
                };
                match outcome {
                    Ok((certificate, pem)) => {
                        tracing::info!(host = host.name, until = %certificate.valid.end, "got a certificate");
                        (host.certificate, host.is_own) = (Some(certificate), true);
                        // If the clock is ahead, even a new one looks due.
                        host.retry = None;
                        if host.is_due(Timestamp::now()) {
                            host.retry = Some(Retry::after_stale_certificate());
                        }
                        saved = saved.and(self.folder.save_certificate(&host.name, &pem));
                    }
                    Err(failure) => {
                        let retry = Retry::after(host.retry.as_ref(), &failure.cause, failure.retry_after);
                        tracing::error!(
                            host = host.name,
                            error = failure.cause,
                            retry_in_secs = retry.wait_secs,
                            "cannot get a certificate; the hostname must reach this server on port 443"
                        );
                        host.retry = Some(retry);
                        general_failure = Some(failure).filter(|failure| failure.is_general);
                    }
                }
                saved = saved.and(self.folder.save_retry(&host.name, host.retry.as_ref()));
            }
            self.publish(host);
        }
        saved
    }

    async fn order(&self, host: &str) -> Result<(Certificate, String), authority::Failure> {
        let offer =
            |answer: CertifiedKey| _ = self.challenges.certificates.write().insert(host.to_owned(), answer.into());
        let outcome = self.authority.order(host, &self.folder, offer).await;
        self.challenges.certificates.write().remove(host);
        outcome
    }
}
