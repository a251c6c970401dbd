//! Outside things that can fail, in words.

use linkwren_store::DependencyKind;

pub(super) fn label(kind: DependencyKind) -> &'static str {
    match kind {
        DependencyKind::ThreatFeed => "Threat feed",
        DependencyKind::Google => "Google screening",
        DependencyKind::Webhook => "Moderation webhook",
        DependencyKind::EdgePurge => "Edge purge",
        DependencyKind::Archive => "Click archive",
        DependencyKind::Broker => "Click broker",
        DependencyKind::Certificate => "Certificate",
        DependencyKind::Backups => "Backup",
        DependencyKind::Journal => "Takedown journal",
        DependencyKind::CrawlerRanges => "Crawler list",
        DependencyKind::GeoIp => "GeoIP file",
    }
}
