//! The preview or import of an upload, in the background, with its progress written where every node can read it.

use std::{fs::File, sync::Arc, time::Duration};

use futures_util::TryStreamExt;
use linkwren_domain::{Error, ErrorKind, Result, accounts::Actor, ids::UploadId, text::grouped};
use linkwren_formats::ResultSheet;
use linkwren_store::UploadFile;
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;

use super::{
    Imports,
    import::ImportRequest,
    upload_status::{Stage, Upload, UploadReport},
};
use crate::files::failed;

const MAX_ROWS: u64 = 5_000_000;
const SAVE_PROGRESS_EVERY: Duration = Duration::from_secs(1);

impl Imports {
    pub(super) async fn run_upload(self: Arc<Self>, actor: Actor, upload: Upload) {
        let (id, stage, report) = (&upload.id, upload.stage, Mutex::new(upload.report));
        let outcome = tokio::select! {
            outcome = self.work_through(&actor, (id, upload.name), &report) => outcome,
            () = self.report_until_discarded(id, stage, &report) => return,
        };
        let ending = match (&outcome, stage) {
            (Err(_), _) => Stage::Stopped,
            (Ok(()), Stage::Importing) => Stage::Imported,
            (Ok(()), _) => Stage::Previewed,
        };
        report.lock().error = outcome.err();
        // If this fails, the upload shows as interrupted.
        let _ = self.save_report(id, ending, &report).await;
    }

    pub(super) async fn report_until_discarded(&self, id: &UploadId, stage: Stage, report: &Mutex<UploadReport>) {
        while self.save_report(id, stage, report).await != Ok(false) {
            tokio::time::sleep(SAVE_PROGRESS_EVERY).await;
        }
    }

    pub(super) async fn save_report(&self, id: &UploadId, stage: Stage, report: &Mutex<UploadReport>) -> Result<bool> {
        let json = report.lock().to_json();
        let mut tx = self.store.begin().await?;
        let exists = tx.update_upload(id, stage.as_str(), json).await?;
        if stage == Stage::Imported {
            tx.delete_upload_file(id, UploadFile::Original).await?;
        }
        tx.commit().await?;
        Ok(exists)
    }

    async fn work_through(
        self: &Arc<Self>,
        actor: &Actor,
        (id, name): (&UploadId, String),
        report: &Mutex<UploadReport>,
    ) -> Result<()> {
        let _own_turn = self.own_upload_turns.turn(actor.share()).await?;
        let _turn = self.upload_turns.acquire().await.map_err(failed)?;
        let UploadReport { options, choices, is_import, .. } = report.lock().clone();
        let request = ImportRequest { name, options, choices, dry_run: !is_import };
        let mut import = self.open(actor, self.unpack(id).await?, request).await?;
        import.count_on(id);
        if import.summary.rows > MAX_ROWS {
            let limit =
                format!("An upload has at most {} rows. Split it, or use `linkwren import`.", grouped(MAX_ROWS));
            return Err(Error::new(ErrorKind::TooLarge, limit));
        }
        let mut sheet = ResultSheet::new(&import.header);
        while let Some(outcomes) = import.next_batch().await? {
            for outcome in outcomes {
                sheet.add(&outcome.cells, &outcome.short_links(), &outcome.result(!is_import));
                report.lock().note(outcome);
            }
            report.lock().summary = import.summary.clone();
            self.append_part(id, UploadFile::Result, sheet.take()).await?;
            // The sheet can be far larger than the file: a workbook names a long text once for many rows.
            if import.summary.rows_done < import.summary.rows {
                self.require_upload_room(actor).await?;
            }
        }
        report.lock().summary = import.summary.clone();
        Ok(())
    }

    /// Into a temporary file that has no name, so that nothing is left behind.
    async fn unpack(self: &Arc<Self>, id: &UploadId) -> Result<File> {
        let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(failed)?);
        let mut parts = self.clone().read_parts(id.clone(), UploadFile::Original);
        while let Some(part) = parts.try_next().await? {
            file.write_all(&part).await.map_err(failed)?;
        }
        file.flush().await.map_err(failed)?;
        Ok(file.into_std().await)
    }
}
