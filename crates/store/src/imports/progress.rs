//! Which rows of a file are in, so that importing it again, or after it was cut short, adds none twice. A row that
//! names its code needs no record: its link is found by that code.

use std::{borrow::Cow, collections::HashMap, ops::RangeInclusive};

use jiff::Timestamp;
use linkwren_domain::ids::WorkspaceId;

use crate::db::{Conn, Result, Store, Tx, sql::sql};

const FORGOTTEN_AT_ONCE: usize = 200;

/// One file's content, on its way to one workspace.
#[derive(Clone, Copy)]
pub struct ImportFile {
    pub owner: WorkspaceId,
    pub digest: [u8; 32],
}

impl Conn {
    /// The key of the code that was generated for each of these rows that is in, and perhaps for some beside them.
    pub async fn imported_rows(
        &mut self,
        file: &ImportFile,
        rows: RangeInclusive<usize>,
    ) -> Result<HashMap<usize, String>> {
        let query = "SELECT codes FROM imported_ranges WHERE account_id = $1 AND file = $2 AND last_row >= $3 AND first_row <= $4";
        let ranges: Vec<String> =
            sql!(query, file.owner, &file.digest[..], *rows.start(), *rows.end()).scalars(self).await?;
        let pairs = ranges.iter().flat_map(|codes| codes.split(' ')).filter_map(|pair| pair.split_once(':'));
        Ok(pairs.filter_map(|(row, code)| Some((row.parse().ok()?, code.to_owned()))).collect())
    }
}

impl Tx {
    /// The rows come in order.
    pub async fn record_imported_rows(&mut self, file: &ImportFile, rows: &[(usize, Cow<'_, str>)]) -> Result<()> {
        let (Some((first, _)), Some((last, _))) = (rows.first(), rows.last()) else { return Ok(()) };
        let codes = rows.iter().map(|(row, code)| format!("{row}:{code}")).collect::<Vec<String>>().join(" ");
        let insert = "INSERT INTO imported_ranges (account_id, file, first_row, last_row, codes, at) VALUES ($1, $2, $3, $4, $5, $6)";
        sql!(insert, file.owner, &file.digest[..], *first, *last, codes, Timestamp::now()).run(self).await.map(drop)
    }
}

impl Store {
    pub async fn forget_imported_rows(&self, file: &ImportFile) -> Result<()> {
        let delete = "DELETE FROM imported_ranges WHERE id IN (SELECT id FROM imported_ranges WHERE account_id = $1 AND file = $2 LIMIT $3)";
        loop {
            let mut tx = self.begin().await?;
            let deleted = sql!(delete, file.owner, &file.digest[..], FORGOTTEN_AT_ONCE).run(&mut tx).await?;
            tx.commit().await?;
            if deleted < FORGOTTEN_AT_ONCE as u64 {
                return Ok(());
            }
        }
    }
}
