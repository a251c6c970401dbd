//! The files that a page of figures offers. Each has the page's own days and filters.

use axum::{body::Body, response::Response};
use linkwren_domain::Result;
use linkwren_services::{analytics::Report, files::for_spreadsheets};

use super::params::ReportParams;
use crate::web::attachment;

#[derive(Clone, Copy)]
pub enum ReportFile {
    Summary,
    Links,
    Clicks,
}

impl ReportFile {
    /// After the page's own path.
    pub(super) fn path(self) -> &'static str {
        match self {
            Self::Summary => "/stats.csv",
            Self::Links => "/links.csv",
            Self::Clicks => "/clicks.csv",
        }
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Summary => "Days and breakdowns",
            Self::Links => "A row for each link",
            Self::Clicks => "Single clicks",
        }
    }

    pub async fn download(self, subject: &str, report: Report, params: &ReportParams) -> Result<Response> {
        let mut range = report.range;
        let (kind, file) = match self {
            Self::Summary => ("clicks", Body::from(report.stats_csv().await?)),
            Self::Links => ("links", Body::from_stream(for_spreadsheets(report.table_csv(params.order()).await?))),
            Self::Clicks => {
                let file;
                (file, range) = report.clicks_csv().await?;
                ("single-clicks", Body::from_stream(for_spreadsheets(file)))
            }
        };
        let name = format!("{kind}-{subject:.64}-{}-to-{}", range.from, range.to);
        Ok(attachment(&name, "csv", "text/csv; charset=utf-8", file))
    }
}
