//! A certificate for each hostname, got and renewed by ACME, with the TLS-ALPN-01 challenge.

mod authority;
mod folder;
mod retry;

use std::{cell::LazyCell, collections::BTreeSet, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use jiff::Timestamp;
use linkwren_domain::urls::hostname;
use linkwren_services::domains::Domains;
use rustls::sign::CertifiedKey;

use self::{authority::Authority, folder::Folder, retry::Retry};
use super::{by_host::ByHost, certificate::Certificate};
use crate::{
    jobs::Jobs,
    monitor::{CertificateWatch, wildcard_of},
    settings::{Acme, Settings},
};

pub(super) const CHALLENGE_PROTOCOL: &[u8] = b"acme-tls/1";
const CHECK_EVERY: Duration = Duration::from_secs(5);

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
    /// Those that the settings name. The domains have the others.
    named: Vec<String>,
    domains: Arc<Domains>,
    authority: Authority,
    folder: Folder,
    served: Arc<ByHost>,
    challenges: Arc<ByHost>,
    watch: Arc<CertificateWatch>,
}

/// Returns what gives visitors their certificates, and what answers challenges.
pub(super) async fn start(
    acme: &Acme,
    settings: &Settings,
    domains: &Arc<Domains>,
    watch: &Arc<CertificateWatch>,
    jobs: &Jobs,
) -> Result<[Arc<ByHost>; 2]> {
    let urls = [&settings.urls.short, &settings.urls.dashboard, &settings.urls.api];
    ensure!(
        urls.iter().all(|url| url.scheme() == "https" && url.domain().is_some_and(|name| name.contains('.'))),
        "`acme` needs `dashboard_url`, `short_url` and any `api_url` to be https:// with public hostnames",
    );
    let folder = Folder::new(settings.data_dir.join("certificates"), acme.directory.as_str())?;
    let renewer = Renewer {
        hosts: tokio::sync::Mutex::default(),
        named: urls.map(|url| hostname(url).to_owned()).into(),
        domains: domains.clone(),
        authority: Authority::new(acme)?,
        folder,
        served: Arc::new(ByHost { usual: hostname(&settings.urls.short).to_owned(), ..ByHost::default() }),
        challenges: Arc::default(),
        watch: watch.clone(),
    };
    renewer.follow_domains(&mut *renewer.hosts.lock().await).await;
    let resolvers = [renewer.served.clone(), renewer.challenges.clone()];
    jobs.every("acme", CHECK_EVERY, &Arc::new(renewer), Renewer::run);
    Ok(resolvers)
}

impl Renewer {
    /// Takes on the hostnames that have been added, and drops those that have been removed.
    async fn follow_domains(&self, hosts: &mut Vec<Host>) {
        let table = self.domains.table().await;
        let names: Vec<&String> = self.named.iter().chain(table.iter().flat_map(|domain| domain.hosts())).collect();
        let mut wanted: BTreeSet<&String> = names.iter().copied().collect();
        for gone in hosts.extract_if(.., |host| !wanted.remove(&host.name)) {
            self.served.certificates.write().remove(&gone.name);
            self.watch.forget(&gone.name);
        }
        let kept = LazyCell::new(|| self.folder.certificates());
        let stand_in = |name: &String| {
            let covers = |it: &&Certificate| it.hosts.contains(name) || it.hosts.contains(&wildcard_of(name));
            kept.iter().filter(covers).max_by_key(|it| it.valid.end).cloned()
        };
        for name in names.into_iter().filter(|name| wanted.remove(name)) {
            let own = self.folder.certificate(name);
            let (is_own, certificate) = (own.is_some(), own.or_else(|| stand_in(name)));
            let host = Host { name: name.clone(), certificate, is_own, retry: self.folder.retry(name) };
            self.publish(&host);
            hosts.push(host);
        }
    }

    fn publish(&self, Host { name, certificate, retry, .. }: &Host) {
        self.served.certificates.write().extend(certificate.as_ref().map(|it| (name.clone(), it.key.clone())));
        self.watch.report(
            name,
            std::slice::from_ref(name),
            certificate.as_ref().map(|it| it.valid.end),
            retry.as_ref().map(|retry| retry.cause.as_str()),
        );
    }

    async fn run(self: Arc<Self>) -> Result<()> {
        // A failure of the authority as a whole is every due host's, without its being asked again.
        let (mut general_failure, mut saved) = (None, Ok(()));
        let mut hosts = self.hosts.lock().await;
        self.follow_domains(&mut hosts).await;
        for host in hosts.iter_mut() {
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
