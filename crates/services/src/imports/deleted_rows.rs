//! An upload is kept for a day. What it says of a link that has been deleted since is left out.

use std::collections::HashSet;

use linkwren_domain::{
    Result,
    ids::DomainId,
    urls::{decode_path, name_in_host_header},
};
use linkwren_formats::ResultRow;

use super::{Imports, upload_status::UploadReport};

impl Imports {
    /// For each row's short links, whether it has some and all are deleted.
    async fn are_deleted(&self, rows: Vec<&str>) -> Result<Vec<bool>> {
        let table = self.links.domains.current().await?;
        let code_in = |url: &str| -> Option<(DomainId, String)> {
            let (host, path) = url.split_once("://")?.1.split_once('/')?;
            Some((table.reached_by(name_in_host_header(host)).id, decode_path(path)?.into_owned()))
        };
        let rows: Vec<Vec<(DomainId, String)>> =
            rows.iter().map(|row| row.split(' ').filter_map(code_in).collect()).collect();
        let codes: Vec<(DomainId, &str)> =
            rows.iter().flatten().map(|(domain, code)| (*domain, code.as_str())).collect();
        let deleted: HashSet<(DomainId, &str)> =
            self.store.read().await?.deleted_among(&codes).await?.into_iter().collect();
        let is_deleted = |(domain, code): &(DomainId, String)| deleted.contains(&(*domain, code.as_str()));
        Ok(rows.iter().map(|codes| !codes.is_empty() && codes.iter().all(is_deleted)).collect())
    }

    pub(super) async fn redact_report(&self, report: &mut UploadReport) -> Result<()> {
        for rows in [&mut report.accepted, &mut report.refused, &mut report.already, &mut report.updated] {
            let deleted = self.are_deleted(rows.iter().map(|row| row.short_links.as_str()).collect()).await?;
            std::iter::zip(rows, deleted).filter(|(_, deleted)| *deleted).for_each(|(row, _)| row.redact());
        }
        Ok(())
    }

    pub(super) async fn redact_sheet(&self, part: Vec<u8>) -> Result<Vec<u8>> {
        let (rows, mut redacted) = (ResultRow::split(&part), Vec::with_capacity(part.len()));
        let deleted = self.are_deleted(rows.iter().map(ResultRow::short_links).collect()).await?;
        std::iter::zip(rows, deleted).for_each(|(row, deleted)| row.write(deleted, &mut redacted));
        Ok(redacted)
    }
}
