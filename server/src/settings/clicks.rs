use std::path::{Path, PathBuf};

use anyhow::Result;
use axum::http::HeaderName;
use linkwren_clicks::ArchiveLocation;

use super::{list_source::ListSource, source::Source};

pub struct ClickSettings {
    pub archive: ArchiveLocation,
    /// 0 keeps every day.
    pub archive_days: u32,
    pub geoip_db: Option<PathBuf>,
    pub country_header: Option<HeaderName>,
    pub crawler_ranges: Vec<ListSource>,
}

impl ClickSettings {
    pub fn read(source: &mut Source, data_dir: &Path) -> Result<Self> {
        Ok(Self {
            archive: source.value("archive_url")?.unwrap_or_else(|| ArchiveLocation::Folder(data_dir.join("clicks"))),
            archive_days: source.number("archive_days", 0..=36_500, 90)?,
            geoip_db: source.value("geoip_db")?,
            country_header: source.value("country_header")?,
            crawler_ranges: source.list("crawler_ranges", ListSource::parse)?,
        })
    }
}
