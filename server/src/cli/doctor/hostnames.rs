use anyhow::{Context, Result, bail, ensure};
use axum::http::Method;
use futures_util::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use linkwren_domain::urls::hostname;
use linkwren_services::{
    Services,
    outbound::{Outbound, OutboundError, Target, addresses_of, download, read_any_body},
};
use serde_json::Value;
use url::Url;

use super::report::{Report, in_time};
use crate::{
    http::load_certificate,
    monitor::wildcard_of,
    settings::{Acme, Certificates, Settings},
};

const MOST_HOSTS: usize = 200;
const AT_ONCE: usize = 16;
const UNTRUSTED: &str = "It answers, but this machine does not trust its certificate. Get one from a public authority. \
    For one of your own, name its authority in SSL_CERT_FILE; a self-signed one also needs CA:FALSE.";
const SOON: SignedDuration = SignedDuration::from_hours(14 * 24);

pub async fn check(settings: &Settings, services: &Services, report: &mut Report) {
    if let Err(clash) = services.domains.require_no_clash().await {
        report.fail("Domains", clash, "");
    }
    let (table, urls) = (services.domains.table().await, &settings.urls);
    let short = table.iter().flat_map(|domain| domain.hosts()).filter_map(|host| {
        let mut url = urls.short.clone();
        url.set_host(Some(host)).ok().map(|()| url)
    });
    let api = (urls.api != urls.dashboard).then(|| urls.api.clone());
    let sites: Vec<Url> = [urls.dashboard.clone()].into_iter().chain(api).chain(short).collect();
    match &settings.operations.certificates {
        Some(Certificates::Files(pairs)) => check_files(pairs, &sites, report),
        Some(Certificates::Acme(acme)) => {
            report
                .check("The certificate authority", ask_authority(acme), "Check `acme_directory` and `acme_root`.")
                .await;
        }
        None => {}
    }
    let visits = sites.iter().take(MOST_HOSTS).map(|site| async move {
        let found = in_time(async {
            addresses_of(hostname(site).trim_matches(['[', ']'])).await.map_err(anyhow::Error::from_boxed)
        })
        .await;
        let answer = if found.is_ok() { Some(in_time(ask_health(&services.outbound, site)).await) } else { None };
        (site, found, answer)
    });
    let mut visits = stream::iter(Vec::from_iter(visits)).buffered(AT_ONCE);
    while let Some((site, found, answer)) = visits.next().await {
        let remedy = "Give it an A or AAAA record that points at this server.";
        let found = report.record(&format!("DNS of {}", hostname(site)), found, remedy).unwrap_or_default();
        if let Some(answer) = answer {
            let addresses = Vec::from_iter(found.iter().map(|address| address.ip().to_string())).join(", ");
            let remedy = match &answer {
                Err(cause) if format!("{cause:#}").contains("certificate") => UNTRUSTED.to_owned(),
                _ => {
                    format!("Its name leads to {addresses}. Check that Linkwren is running there, with its port open.")
                }
            };
            if let Some(Some(cause)) = report.record(site.as_str(), answer, &remedy) {
                report.fail(&format!("The health of {site}"), cause, "The System page has more.");
            }
        }
    }
}

/// What ails it, if anything.
async fn ask_health(outbound: &Outbound, site: &Url) -> Result<Option<String>> {
    let request = outbound.request(Target::ConfiguredNoRedirects, Method::GET, site.join("/health")?)?;
    let answer = request.send().await.map_err(OutboundError::from)?;
    let status = answer.status();
    let health: Value = serde_json::from_slice(&read_any_body(answer, 1).await?).unwrap_or_default();
    match health["status"].as_str() {
        Some("ok") => Ok(None),
        Some("degraded" | "down") => Ok(Some(health["cause"].as_str().unwrap_or_default().to_owned())),
        _ => bail!("something other than Linkwren answers there, with {status}"),
    }
}

async fn ask_authority(acme: &Acme) -> Result<()> {
    let root = acme.root.as_ref().map(std::fs::read).transpose().context("cannot read `acme_root`")?;
    let outbound = root.as_deref().map(Outbound::trusting_only).transpose()?.unwrap_or_default();
    let directory = download(outbound.request(Target::Configured, Method::GET, acme.directory.clone())?, 1).await?;
    ensure!(
        serde_json::from_slice::<Value>(&directory).is_ok_and(|it| it["newOrder"].is_string()),
        "it is no ACME directory"
    );
    Ok(())
}

fn check_files(pairs: &[(std::path::PathBuf, std::path::PathBuf)], sites: &[Url], report: &mut Report) {
    let (now, mut covered) = (Timestamp::now(), Some(Vec::new()));
    for (chain, key) in pairs {
        let what = format!("The certificate {}", chain.display());
        let current = load_certificate(chain, key).and_then(|it| {
            ensure!(it.valid.contains(&now), "it is valid from {:.0} until {:.0}", it.valid.start, it.valid.end);
            Ok(it)
        });
        let certificate = report.record(&what, current, "Replace it; a running server picks that up.");
        if let Some(end) = certificate.as_ref().map(|it| it.valid.end).filter(|end| now.duration_until(*end) < SOON) {
            report.note(&what, &format!("it expires at {end:.0}. Renew it."));
        }
        covered = covered.zip(certificate).map(|(hosts, it)| [hosts, it.hosts].concat());
    }
    let Some(covered) = covered else { return };
    for host in sites.iter().filter_map(Url::domain).take(MOST_HOSTS) {
        if !covered.iter().any(|name| name == host || *name == wildcard_of(host)) {
            report.fail(
                "Certificates",
                format!("none is for {host}"),
                "Add one to `tls_cert`, and its key to `tls_key`.",
            );
        }
    }
}
