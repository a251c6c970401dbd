//! Files that were uploaded for import. To the store, a report is text and a part is bytes.

use jiff::Timestamp;
use linkwren_domain::ids::{UploadId, WorkspaceId};

use crate::db::{Conn, Result, Row, Tx, sql::sql};

pub struct StoredUpload {
    pub id: UploadId,
    pub owner: WorkspaceId,
    pub name: String,
    pub bytes: i64,
    pub stage: String,
    pub report: String,
    /// By its latest import, counted in the transactions that add them.
    pub links_added: i64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UploadFile {
    Original,
    Result,
}

fn upload(row: &Row) -> Result<StoredUpload> {
    Ok(StoredUpload {
        id: row.get("id")?,
        owner: row.get("account_id")?,
        name: row.get("name")?,
        bytes: row.get("bytes")?,
        stage: row.get("stage")?,
        report: row.get("report")?,
        links_added: row.get("links_added")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
    })
}

impl Conn {
    pub async fn upload(&mut self, id: &UploadId) -> Result<Option<StoredUpload>> {
        // No id holds one, and Postgres would refuse the question.
        if id.0.contains('\0') {
            return Ok(None);
        }
        sql!("SELECT * FROM uploads WHERE id = $1", id).optional(self, upload).await
    }

    /// Newest first.
    pub async fn uploads(&mut self, owner: WorkspaceId) -> Result<Vec<StoredUpload>> {
        sql!("SELECT * FROM uploads WHERE account_id = $1 ORDER BY created_at DESC", owner).all(self, upload).await
    }

    /// How many uploads all workspaces have, and their bytes.
    pub async fn upload_totals(&mut self) -> Result<(i64, i64)> {
        sql!("SELECT COUNT(*) AS uploads, CAST(COALESCE(SUM(bytes), 0) AS BIGINT) AS bytes FROM uploads")
            .one(self, |row| Ok((row.get("uploads")?, row.get("bytes")?)))
            .await
    }

    pub async fn upload_part(&mut self, id: &UploadId, file: UploadFile, part: i64) -> Result<Option<Vec<u8>>> {
        let query = "SELECT content FROM upload_parts WHERE upload_id = $1 AND is_result = $2 AND part = $3";
        sql!(query, id, file == UploadFile::Result, part).optional_scalar(self).await
    }
}

impl Tx {
    pub async fn insert_upload(&mut self, owner: WorkspaceId, id: &UploadId, name: &str, stage: &str) -> Result<()> {
        let insert = "INSERT INTO uploads (id, account_id, name, bytes, stage, report, created_at, updated_at)
            VALUES ($1, $2, $3, 0, $4, '', $5, $5)";
        sql!(insert, id, owner, name, stage, Timestamp::now()).run(self).await.map(drop)
    }

    /// Returns false if the upload has been discarded.
    pub async fn update_upload(&mut self, id: &UploadId, stage: &str, report: String) -> Result<bool> {
        let update = "UPDATE uploads SET stage = $2, report = $3, updated_at = $4 WHERE id = $1";
        Ok(sql!(update, id, stage, report, Timestamp::now()).run(self).await? == 1)
    }

    /// Returns false if the upload has been discarded.
    pub async fn set_upload_links(&mut self, id: &UploadId, links_added: usize) -> Result<bool> {
        Ok(sql!("UPDATE uploads SET links_added = $2 WHERE id = $1", id, links_added).run(self).await? == 1)
    }

    /// Returns false if the upload has been discarded.
    pub async fn append_upload_part(&mut self, id: &UploadId, file: UploadFile, content: Vec<u8>) -> Result<bool> {
        let grow = "UPDATE uploads SET bytes = bytes + $2, updated_at = $3 WHERE id = $1";
        let append = "INSERT INTO upload_parts (upload_id, is_result, part, content)
            SELECT $1, $2, COALESCE(MAX(part) + 1, 0), $3 FROM upload_parts WHERE upload_id = $1 AND is_result = $2";
        Ok(sql!(grow, id, content.len(), Timestamp::now()).run(self).await? == 1
            && sql!(append, id, file == UploadFile::Result, content).run(self).await? == 1)
    }

    pub async fn delete_upload_file(&mut self, id: &UploadId, file: UploadFile) -> Result<()> {
        let delete = "DELETE FROM upload_parts WHERE upload_id = $1 AND is_result = $2";
        sql!(delete, id, file == UploadFile::Result).run(self).await?;
        let weigh = "UPDATE uploads SET bytes = (SELECT COALESCE(SUM(LENGTH(content)), 0) FROM upload_parts WHERE upload_id = $1)
            WHERE id = $1";
        sql!(weigh, id).run(self).await.map(drop)
    }

    pub async fn delete_upload(&mut self, id: &UploadId) -> Result<()> {
        sql!("DELETE FROM uploads WHERE id = $1", id).run(self).await.map(drop)
    }
}
