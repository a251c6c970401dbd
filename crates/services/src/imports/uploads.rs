//! Files from the dashboard: received, previewed, imported, and offered back with each row's short link.

use std::{
    io::{Read, Write},
    sync::Arc,
};

use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use futures_util::{StreamExt, stream::try_unfold};
use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Actor, Role},
    ids::UploadId,
};
use linkwren_formats::ReadOptions;
use linkwren_store::{Conn, Lock, StoredUpload, UploadFile};

use super::{Download, failed, run_blocking, upload_run::UploadReport};
use crate::{Services, secret};

pub const MAX_UPLOAD_BYTES: usize = 256 << 20;
const PART_BYTES: usize = 1 << 20;
const KEPT_PER_ACCOUNT: usize = 5;
/// Of all accounts together, as stored. An admin's upload is taken even so.
const MAX_KEPT: (i64, i64) = (1000, 4 << 30);
/// A node reports on its work every second.
const INTERRUPTED_AFTER: SignedDuration = SignedDuration::from_secs(30);

linkwren_domain::named_enum! {
    pub enum Stage {
        Receiving = "receiving",
        Previewing = "previewing",
        Previewed = "previewed",
        Importing = "importing",
        Imported = "imported",
        /// The report says why. Another preview starts it over.
        Stopped = "stopped",
    }
}

impl Stage {
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Receiving | Self::Previewing | Self::Importing)
    }
}

pub struct Upload {
    pub id: UploadId,
    pub name: String,
    pub at: Timestamp,
    pub stage: Stage,
    pub report: UploadReport,
}

impl From<StoredUpload> for Upload {
    fn from(stored: StoredUpload) -> Self {
        let mut report: UploadReport = serde_json::from_str(&stored.report).unwrap_or_default();
        let mut stage = stored.stage.parse().unwrap_or(Stage::Stopped);
        if stage.is_under_way() && stored.updated_at.duration_until(Timestamp::now()) > INTERRUPTED_AFTER {
            (report.incomplete, stage) = (stage == Stage::Receiving, Stage::Stopped);
            report.error = Some(Error::unavailable("This was interrupted, probably by a restart of the server."));
        }

        Self { id: stored.id, name: stored.name, at: stored.created_at, stage, report }
    }
}

pub(super) fn gone() -> Error {
    Error::not_found("You have no such upload. One is kept for a day.")
}

async fn own(conn: &mut Conn, actor: &Actor, id: &UploadId) -> Result<Upload> {
    conn.uploads(actor.id).await?.into_iter().find(|upload| upload.id == *id).map(Upload::from).ok_or_else(gone)
}

/// An upload that is arriving.
pub struct UploadWriter {
    services: Arc<Services>,
    actor: Actor,
    pub id: UploadId,
    pending: Vec<u8>,
    received: usize,
}

impl UploadWriter {
    pub fn too_large() -> Error {
        Error::new(ErrorKind::TooLarge, "An upload is at most 256 MiB. Split the file, or use `linkwren import`.")
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.received += bytes.len();
        if self.received > MAX_UPLOAD_BYTES {
            return Err(Self::too_large());
        }
        self.pending.extend(bytes);
        if self.pending.len() >= PART_BYTES { self.save().await } else { Ok(()) }
    }

    async fn save(&mut self) -> Result<()> {
        self.services.require_upload_room(&self.actor).await?;
        self.services.append_part(&self.id, UploadFile::Original, std::mem::take(&mut self.pending)).await
    }

    /// Starts the preview.
    pub async fn finish(&mut self) -> Result<()> {
        self.save().await?;
        self.services.start_run(&self.actor, &self.id, Stage::Previewing, |_| Ok(ReadOptions::default())).await
    }
}

impl Services {
    /// The oldest of the account's uploads make room for it.
    pub async fn begin_upload(self: &Arc<Self>, actor: &Actor, name: &str) -> Result<UploadWriter> {
        self.limits.previews.check_rate(&actor.id)?;
        self.require_upload_room(actor).await?;
        let (id, mut tx) = (UploadId(secret::generate()), self.store.begin_with(Lock::Accounts).await?);
        for old in tx.uploads(actor.id).await?.into_iter().skip(KEPT_PER_ACCOUNT - 1).map(Upload::from) {
            if old.stage == Stage::Importing {
                return Err(Error::conflict(format!("Wait until the import of {} has ended.", old.name)));
            }
            tx.delete_upload(&old.id).await?;
        }
        let name: String = name.chars().filter(|c| !c.is_control()).take(200).collect();
        tx.insert_upload(actor.id, &id, &name, Stage::Receiving.as_str()).await?;
        tx.commit().await?;
        Ok(UploadWriter { services: self.clone(), actor: actor.clone(), id, pending: Vec::new(), received: 0 })
    }

    pub(super) async fn require_upload_room(&self, actor: &Actor) -> Result<()> {
        self.require_space()?;
        let (uploads, bytes) = self.store.read().await?.upload_totals().await?;
        if actor.role < Role::Admin && (uploads > MAX_KEPT.0 || bytes > MAX_KEPT.1) {
            return Err(Error::unavailable("The server holds too many uploads. Each is removed after a day."));
        }
        Ok(())
    }

    /// Newest first.
    pub async fn uploads(&self, actor: &Actor) -> Result<Vec<Upload>> {
        Ok(self.store.read().await?.uploads(actor.id).await?.into_iter().map(Upload::from).collect())
    }

    pub async fn upload(&self, actor: &Actor, id: &UploadId) -> Result<Upload> {
        own(&mut self.store.read().await?, actor, id).await
    }

    /// How many links a day the actor may import, if there is a limit.
    pub fn import_quota(&self, actor: &Actor) -> Option<u32> {
        (actor.role < Role::Admin).then_some(self.policy.import_rows_per_day)
    }

    pub async fn preview_upload(self: &Arc<Self>, actor: &Actor, id: &UploadId, options: ReadOptions) -> Result<()> {
        self.limits.previews.check_rate(&actor.id)?;
        self.start_run(actor, id, Stage::Previewing, |upload| match upload.stage {
            _ if upload.report.incomplete => Err(Error::conflict("The file did not arrive whole. Upload it again.")),
            Stage::Previewed | Stage::Stopped => Ok(options),
            _ => Err(Error::conflict("This file is being worked on, or has been imported.")),
        })
        .await
    }

    /// Imports it as it was previewed. It goes on after this returns.
    pub async fn import_upload(self: &Arc<Self>, actor: &Actor, id: &UploadId) -> Result<()> {
        self.start_run(actor, id, Stage::Importing, |upload| match upload.stage {
            Stage::Previewed => Ok(upload.report.options),
            Stage::Importing | Stage::Imported => Err(Error::conflict("This import has been started already.")),
            _ => Err(Error::conflict("Preview this file first.")),
        })
        .await
    }

    /// Under a lock, so that two clicks start one run.
    async fn start_run(
        self: &Arc<Self>,
        actor: &Actor,
        id: &UploadId,
        stage: Stage,
        options: impl FnOnce(Upload) -> Result<ReadOptions>,
    ) -> Result<()> {
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let report = UploadReport { options: options(own(&mut tx, actor, id).await?)?, ..UploadReport::default() };
        tx.update_upload(id, stage.as_str(), report.to_json()).await?;
        tx.delete_upload_file(id, UploadFile::Result).await?;
        tx.commit().await?;
        tokio::spawn(self.clone().run_upload(actor.clone(), id.clone(), stage, report));
        Ok(())
    }

    /// Also stops any work on it. The links that it has made stay.
    pub async fn discard_upload(&self, actor: &Actor, id: &UploadId) -> Result<()> {
        let mut tx = self.store.begin().await?;
        own(&mut tx, actor, id).await?;
        tx.delete_upload(id).await?;
        Ok(tx.commit().await?)
    }

    /// The sheet as CSV, with what became of each row, or after a preview, would.
    pub async fn result_sheet(self: &Arc<Self>, actor: &Actor, id: &UploadId) -> Result<Download> {
        if self.upload(actor, id).await?.stage.is_under_way() {
            return Err(Error::conflict("The sheet is not ready yet."));
        }
        Ok(self.clone().read_parts(id.clone(), UploadFile::Result))
    }

    pub(super) fn read_parts(self: Arc<Self>, id: UploadId, file: UploadFile) -> Download {
        try_unfold((self, id, 0), move |(services, id, part)| async move {
            let Some(packed) = services.store.read().await?.upload_part(&id, file, part).await? else {
                return Ok(None);
            };
            let unpack = move || {
                let mut bytes = Vec::new();
                DeflateDecoder::new(&packed[..]).read_to_end(&mut bytes).map(|_| bytes).map_err(failed)
            };
            Ok(Some((run_blocking(unpack).await?, (services, id, part + 1))))
        })
        .boxed()
    }

    pub(super) async fn append_part(&self, id: &UploadId, file: UploadFile, bytes: Vec<u8>) -> Result<()> {
        let pack = move || {
            let mut packer = DeflateEncoder::new(Vec::new(), Compression::fast());
            packer.write_all(&bytes).and_then(|()| packer.finish()).map_err(failed)
        };
        let (packed, mut tx) = (run_blocking(pack).await?, self.store.begin().await?);
        if !tx.append_upload_part(id, file, packed).await? {
            return Err(gone());
        }
        Ok(tx.commit().await?)
    }
}
