//! One certificate for all the hostnames, got and renewed by ACME, with the TLS-ALPN-01 challenge.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::{Context, Result, ensure};
use futures_util::StreamExt;
use linkwren_domain::urls::hostname;
use rustls::{
    ClientConfig, RootCertStore, ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, pem::PemObject},
    server::ResolvesServerCert,
};
use rustls_acme::{AcmeConfig, caches::DirCache};
use tokio::sync::Mutex;

use crate::{
    jobs::Jobs,
    settings::{Acme, Settings},
};

/// Returns what gives visitors the certificate, and the configuration that answers challenges.
pub fn start(
    acme: &Acme,
    settings: &Settings,
    jobs: &Jobs,
) -> Result<(Arc<dyn ResolvesServerCert>, Arc<ServerConfig>)> {
    let urls = [&settings.urls.dashboard, &settings.urls.api, &settings.urls.short];
    ensure!(
        urls.iter().all(|url| url.scheme() == "https" && url.domain().is_some_and(|name| name.contains('.'))),
        "`acme` needs `dashboard_url`, `short_url` and any `api_url` to be https:// with public hostnames",
    );
    let provider = Arc::new(aws_lc_rs::default_provider());
    let mut config =
        AcmeConfig::new_with_provider(urls.map(hostname).into_iter().collect::<BTreeSet<&str>>(), provider.clone())
            .directory(&acme.directory)
            .contact(acme.email.iter().map(|email| format!("mailto:{email}")));
    if let Some(root) = &acme.root {
        let mut roots = RootCertStore::empty();
        roots.add(
            CertificateDer::from_pem_file(root)
                .with_context(|| format!("`acme_root`: cannot read {}", root.display()))?,
        )?;
        let client = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
        config = config.client_tls_config(Arc::new(client.with_root_certificates(roots).with_no_client_auth()));
    }
    let state = config.cache(DirCache::new(settings.data_dir.join("certificates"))).state();
    let answers =
        (state.resolver() as Arc<dyn ResolvesServerCert>, state.challenge_rustls_config_with_provider(provider));

    let state = Arc::new(Mutex::new(state));
    jobs.always("acme", move || {
        let state = state.clone();
        async move {
            let mut state = state.lock().await;
            while let Some(event) = state.next().await {
                match event {
                    Ok(event) => tracing::info!(?event, "certificate"),
                    Err(error) => tracing::error!(%error, "cannot get a certificate; each hostname must reach this server on port 443"),
                }
            }
        }
    });
    Ok(answers)
}
