//! An upload is kept for a day. What it says of a link that has been deleted since is left out.

use std::{borrow::Cow, collections::HashSet};

use linkwren_domain::{Result, urls::decode_path};
use linkwren_formats::ResultRow;

use super::{Imports, upload_status::UploadReport};

impl Imports {
    /// For each row's short links, whether it has some and all are deleted.
    async fn are_deleted(&self, rows: Vec<&str>) -> Result<Vec<bool>> {
        let codes_of = |row: &str| -> Vec<String> {
            let paths = row.split(' ').filter_map(|url| url.splitn(4, '/').nth(3));
            paths.filter_map(decode_path).map(Cow::into_owned).collect()
        };
        let rows: Vec<Vec<String>> = rows.into_iter().map(codes_of).collect();
        let codes: Vec<&str> = rows.iter().flatten().map(String::as_str).collect();
        let deleted: HashSet<&str> = self.store.read().await?.deleted_among(&codes).await?.into_iter().collect();
        Ok(rows
            .iter()
            .map(|codes| !codes.is_empty() && codes.iter().all(|code| deleted.contains(code.as_str())))
            .collect())
    }

    pub(super) async fn redact_report(&self, report: &mut UploadReport) -> Result<()> {
        for rows in [&mut report.accepted, &mut report.refused, &mut report.already] {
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
