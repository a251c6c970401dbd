use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use linkwren_clicks::{Archive, ArchiveLocation, ClickLog, Countries, CrawlerRanges};
use linkwren_domain::accounts::Actor;
use linkwren_services::Services;
use linkwren_store::{DependencyKind, Store};
use tokio::net::TcpStream;
use url::Url;

use super::report::Report;
use crate::{jobs::lists::List, settings::Settings};

/// For those that act on any request.
async fn connect(url: &str) -> Result<()> {
    let url: Url = url.parse()?;
    let address = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    TcpStream::connect(&address).await.map(drop).with_context(|| format!("cannot connect to {address}"))
}

pub async fn check(settings: &Settings, services: &Arc<Services>, store: &Store, report: &mut Report) {
    for (at, feed) in List::threat_feeds(settings, services).iter().enumerate() {
        report.check(&format!("The threat feed {}", feed.name(at)), feed.try_source(), "Check `threat_feeds`.").await;
    }
    for (at, source) in settings.clicks.crawler_ranges.iter().enumerate() {
        let load = |json: &[u8]| CrawlerRanges::default().load(0, json);
        let list = List::new(source.clone(), &settings.data_dir, services.outbound.clone(), load);
        report
            .check(&format!("The crawler ranges {}", list.name(at)), list.try_source(), "Check `crawler_ranges`.")
            .await;
    }
    services.screening.try_services().await;
    for service in store.dependencies.statuses().into_iter().filter(|it| it.kind == DependencyKind::Google) {
        let outcome = service.failure.map_or(Ok(()), |cause| Err(anyhow!(cause)));
        report.record(&service.name, outcome, "Check its key, and that its API is switched on for the key's project.");
    }
    if let Some(file) = &settings.clicks.geoip_db {
        report.record("The GeoIP file", Countries::default().load(file).map_err(Into::into), "Check `geoip_db`.");
    }
    if services.config.mail.is_some() {
        report.check("Mail", services.mail.try_server(), "Check `smtp_url`.").await;
    }
    if services.config.sign_in.oidc.is_some() {
        let remedy = "Check `oidc_issuer`, `oidc_client_id` and `oidc_client_secret`.";
        report.check("Single sign-on", services.accounts.test_oidc(&Actor::operator()), remedy).await;
    }
    if !settings.cluster.nats_urls.is_empty() {
        let ask = async { ClickLog::connect(&settings.cluster.nats_urls).await?.backlog().await };
        report.check("NATS", ask, "Check `nats_url`, and that JetStream is on.").await;
    }
    if let location @ ArchiveLocation::S3(_) = &settings.clicks.archive {
        let list = async { Archive::open(location)?.days().await };
        report.check("The click archive", list, "Check `archive_url` and the AWS_ variables.").await;
    }
    for url in &settings.cluster.purge.urls {
        report
            .check(
                "A cache to purge",
                connect(url),
                "Check `edge_purge_url`. Until then, it may answer for links that are taken down.",
            )
            .await;
    }
    if let Some(url) = &settings.screening.webhook {
        report.check("The moderation webhook", connect(url.as_str()), "Check `moderation_webhook`.").await;
    }
}
