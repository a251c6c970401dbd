//! `linkwren doctor`: every check goes on whatever the others found.

mod hostnames;
mod outside;
mod report;
mod storage;

use std::sync::Arc;

use anyhow::Result;
use linkwren_store::{Location, Store};

use self::report::Report;
use crate::settings::{Certificates, Settings};

pub async fn run(settings: &Settings) -> Result<()> {
    let mut report = Report::default();
    review_settings(settings, &mut report);
    storage::check_folders(settings, &mut report);
    // The other checks need services, and those need a database.
    let scratch = tempfile::tempdir()?;
    let store = match storage::check_databases(settings, &mut report).await {
        Some(store) => store,
        None => Store::open(&Location::Sqlite(scratch.path().join("scratch.db")), scratch.path()).await?,
    };
    let services = Arc::new(settings.services(store.clone()).await?);
    hostnames::check(settings, &services, &mut report).await;
    outside::check(settings, &services, &store, &mut report).await;
    store.close().await;
    report.conclude()
}

fn review_settings(settings: &Settings, report: &mut Report) {
    report.record("Settings", Ok(()), "");
    let (operations, is_public) = (&settings.operations, !settings.is_local());
    let (is_https, is_proxied) = (settings.urls.short.scheme() == "https", !settings.trusted_proxies.is_empty());
    let is_behind_proxy =
        is_public && (settings.listen.ip().is_loopback() || (is_https && operations.certificates.is_none()));
    let doubts = [
        (
            is_behind_proxy && !is_proxied,
            "trusted_proxies",
            "a proxy must be in front. Name it here, or all visitors count as one",
        ),
        (
            is_public && !is_https,
            "short_url",
            "passwords and visits travel unencrypted. Set `acme = true`, and give https URLs",
        ),
        (
            matches!(operations.certificates, Some(Certificates::Acme(_))) && settings.listen.port() != 443,
            "listen",
            "the certificate authority comes to port 443. Forward that here, or listen on it",
        ),
        (
            settings.screening.feeds.is_empty() && settings.screening.config.google.is_empty(),
            "threat_feeds",
            "known phishing pages can be shortened. Add a feed, or `safe_browsing_key`",
        ),
        (
            matches!(settings.database, Location::Sqlite(_)) && operations.backup_every.is_zero(),
            "backup_every_secs",
            "no backups are made. Make sure that something else makes them",
        ),
    ];
    for (_, setting, advice) in doubts.into_iter().filter(|(holds, ..)| *holds) {
        report.note(&format!("`{setting}`"), &format!("{advice}."));
    }
}
