//! An upload whose file is fetched from a running shortener. The key is held only while that lasts.

use std::sync::Arc;

use futures_util::{TryStreamExt, stream::BoxStream};
use linkwren_domain::{Result, accounts::Actor, ids::UploadId};
use parking_lot::Mutex;

use super::{
    Imports,
    servers::{Fetched, Server},
    upload_status::{Stage, UploadReport},
    uploads::UploadWriter,
};

async fn copy(
    mut pieces: BoxStream<'static, Result<Fetched>>,
    upload: &mut UploadWriter,
    report: &Mutex<UploadReport>,
) -> Result<()> {
    while let Some(Fetched { bytes, links, total }) = pieces.try_next().await? {
        upload.write(&bytes).await?;
        let summary = &mut report.lock().summary;
        (summary.rows_done, summary.rows) = (links, total);
    }
    Ok(())
}

impl Imports {
    /// It goes on after this returns, and ends in a preview.
    pub async fn fetch_upload(self: &Arc<Self>, actor: &Actor, server: Server) -> Result<UploadId> {
        let (name, pieces) = self.fetch(actor, server).await?;
        let mut upload = self.begin_upload(actor, &name).await?;
        let (imports, id) = (self.clone(), upload.id.clone());
        tokio::spawn(async move {
            let (id, report) =
                (upload.id.clone(), Mutex::new(UploadReport { incomplete: true, ..UploadReport::default() }));
            let copied = tokio::select! {
                copied = copy(pieces, &mut upload, &report) => copied,
                () = imports.report_until_discarded(&id, Stage::Receiving, &report) => return,
            };
            if let Err(error) = async { copied.and(Ok(upload))?.finish().await }.await {
                report.lock().error = Some(error);
                // If this fails, the upload shows as interrupted.
                let _ = imports.save_report(&id, Stage::Stopped, &report).await;
            }
        });
        Ok(id)
    }
}
