//! Outside things that can fail, in words.

use linkwren_store::{DependencyKind, DependencyStatus};

pub(super) fn label(kind: DependencyKind) -> &'static str {
    match kind {
        DependencyKind::ThreatFeed => "Threat feed",
        DependencyKind::Google => "Google screening",
        DependencyKind::Webhook => "Moderation webhook",
        DependencyKind::EdgePurge => "Edge purge",
        DependencyKind::Archive => "Click archive",
        DependencyKind::Broker => "Click broker",
        DependencyKind::ClickHouse => "ClickHouse server",
        DependencyKind::Partition => "Partition",
        DependencyKind::Mail => "Mail server",
        DependencyKind::Certificate => "Certificate",
        DependencyKind::Backups => "Backup",
        DependencyKind::Journal => "Takedown journal",
        DependencyKind::CrawlerRanges => "Crawler list",
        DependencyKind::GeoIp => "GeoIP file",
    }
}

/// For `/health`.
pub(super) fn complaint(status: &DependencyStatus) -> String {
    match status.kind {
        DependencyKind::ClickHouse => "ClickHouse is failing, so figures are unavailable".to_owned(),
        DependencyKind::Partition => format!("partition {} is failing, so its uncached links answer 503", status.name),
        kind => format!("the {} is failing", label(kind).to_lowercase()),
    }
}
