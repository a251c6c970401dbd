//! Files from the dashboard: received, previewed, imported, and offered back with each row's short link.

use std::{
    io::{Read, Write},
    sync::Arc,
};

use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use futures_util::{StreamExt, TryStreamExt, stream::try_unfold};
use linkwren_domain::{Error, ErrorKind, Result, accounts::Actor, ids::UploadId};
use linkwren_formats::ReadOptions;
use linkwren_store::{Lock, UploadFile};

use super::{
    Imports,
    import::shown_name,
    terms::Choices,
    upload_status::{Stage, Upload, UploadReport},
};
use crate::{
    access::{Action, Resource, authorize, can, find_upload, no_such_upload},
    disk_space::require_space,
    files::{Download, failed, run_blocking},
    secret,
};

pub const MAX_UPLOAD_BYTES: usize = 256 << 20;
const PART_BYTES: usize = 1 << 20;
const KEPT_PER_WORKSPACE: usize = 5;
/// Of all accounts together, as stored. An admin's upload is taken even so.
const MAX_KEPT_UPLOADS: i64 = 1000;
const MAX_KEPT_BYTES: i64 = 4 << 30;

/// An upload that is arriving.
pub struct UploadWriter {
    imports: Arc<Imports>,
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
        self.imports.require_upload_room(&self.actor).await?;
        self.imports.append_part(&self.id, UploadFile::Original, std::mem::take(&mut self.pending)).await
    }

    /// Starts the preview.
    pub async fn finish(&mut self) -> Result<()> {
        self.save().await?;
        self.imports.start_run(&self.actor, &self.id, Stage::Previewing, |_| Ok(Default::default())).await
    }
}

impl Imports {
    /// The oldest of the workspace's uploads make room for it.
    pub async fn begin_upload(self: &Arc<Self>, actor: &Actor, name: &str) -> Result<UploadWriter> {
        authorize(actor, Action::ManageUploads, Resource::Workspace(actor.workspace.id))?;
        self.preview_limit.check_rate(&actor.share()).await?;
        self.require_upload_room(actor).await?;
        let (id, mut tx) = (UploadId(secret::generate()), self.store.begin_with(Lock::Accounts).await?);
        for old in tx.uploads(actor.workspace.id).await?.into_iter().skip(KEPT_PER_WORKSPACE - 1).map(Upload::from) {
            if old.stage == Stage::Importing {
                return Err(Error::conflict(format!("Wait until the import of {} has ended.", old.name)));
            }
            tx.delete_upload(&old.id).await?;
        }
        tx.insert_upload(actor.workspace.id, &id, &shown_name(name), Stage::Receiving.as_str()).await?;
        tx.commit().await?;
        Ok(UploadWriter { imports: self.clone(), actor: actor.clone(), id, pending: Vec::new(), received: 0 })
    }

    pub(super) async fn require_upload_room(&self, actor: &Actor) -> Result<()> {
        require_space(&self.store)?;
        let (uploads, bytes) = self.store.read().await?.upload_totals().await?;
        if !can(actor, Action::ImportWithoutLimits, Resource::Site)
            && (uploads > MAX_KEPT_UPLOADS || bytes > MAX_KEPT_BYTES)
        {
            return Err(Error::unavailable("The server holds too many uploads. Each is removed after a day."));
        }
        Ok(())
    }

    /// Newest first.
    pub async fn uploads(&self, actor: &Actor) -> Result<Vec<Upload>> {
        authorize(actor, Action::ManageUploads, Resource::Workspace(actor.workspace.id))?;
        Ok(self.store.read().await?.uploads(actor.workspace.id).await?.into_iter().map(Upload::from).collect())
    }

    pub async fn upload(&self, actor: &Actor, id: &UploadId) -> Result<Upload> {
        let mut upload: Upload = find_upload(&mut self.store.read().await?, actor, id).await?.into();
        self.redact_report(&mut upload.report).await?;
        Ok(upload)
    }

    /// How many links a day the actor may import, if there is a limit.
    pub fn quota(&self, actor: &Actor) -> Option<u32> {
        (!can(actor, Action::ImportWithoutLimits, Resource::Site)).then_some(self.config.import_rows_per_day)
    }

    /// What is left out stays as it was.
    pub async fn preview_upload(
        self: &Arc<Self>,
        actor: &Actor,
        id: &UploadId,
        options: Option<ReadOptions>,
        choices: Option<Choices>,
    ) -> Result<()> {
        self.preview_limit.check_rate(&actor.share()).await?;
        self.start_run(actor, id, Stage::Previewing, |upload| match upload.stage {
            _ if upload.report.incomplete => Err(Error::conflict("The file did not arrive whole. Upload it again.")),
            Stage::Previewed | Stage::Stopped => {
                Ok((options.unwrap_or(upload.report.options), choices.unwrap_or(upload.report.choices)))
            }
            _ => Err(Error::conflict("This file is being worked on, or has been imported.")),
        })
        .await
    }

    /// Imports it as it was previewed, which must be with the choices that were `shown`. It goes on after this returns.
    pub async fn import_upload(self: &Arc<Self>, actor: &Actor, id: &UploadId, shown: Choices) -> Result<()> {
        let owner = find_upload(&mut self.store.read().await?, actor, id).await?.owner;
        let default_domain = self.links.domains.current().await?.default_for(owner).id;
        self.start_run(actor, id, Stage::Importing, |upload| match upload.stage {
            Stage::Previewed if upload.report.summary.default_domain.is_some_and(|shown| shown != default_domain) => {
                Err(Error::conflict(
                    "The default domain has changed since the preview. Discard this upload, and send the file again.",
                ))
            }
            Stage::Previewed if upload.report.choices != shown => {
                Err(Error::conflict("This file has been previewed with other choices since. Check this preview first."))
            }
            Stage::Previewed => Ok((upload.report.options, shown)),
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
        settle: impl FnOnce(Upload) -> Result<(ReadOptions, Choices)>,
    ) -> Result<()> {
        find_upload(&mut self.store.read().await?, actor, id).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let upload = tx.upload(id).await?.ok_or_else(no_such_upload)?;
        // Its links go where it was uploaded, from whichever workspace its page was opened.
        let actor = actor.within(tx.workspace(upload.owner).await?.ok_or_else(no_such_upload)?);
        let (owner, name, at) = (upload.owner, upload.name.clone(), upload.created_at);
        let (options, choices) = settle(upload.into())?;
        let report = UploadReport { options, choices, is_import: stage == Stage::Importing, ..UploadReport::default() };
        tx.update_upload(id, stage.as_str(), report.to_json()).await?;
        tx.set_upload_links(id, 0).await?;
        tx.delete_upload_file(id, UploadFile::Result).await?;
        tx.commit().await?;
        tokio::spawn(self.clone().run_upload(actor, Upload { id: id.clone(), owner, name, at, stage, report }));
        Ok(())
    }

    /// Also stops any work on it. The links that it has made stay.
    pub async fn discard_upload(&self, actor: &Actor, id: &UploadId) -> Result<()> {
        find_upload(&mut self.store.read().await?, actor, id).await?;
        let mut tx = self.store.begin().await?;
        tx.delete_upload(id).await?;
        Ok(tx.commit().await?)
    }

    /// The sheet as CSV, with what became of each row, or after a preview, would.
    pub async fn result_sheet(self: &Arc<Self>, actor: &Actor, id: &UploadId) -> Result<Download> {
        if self.upload(actor, id).await?.stage.is_under_way() {
            return Err(Error::conflict("The sheet is not ready yet."));
        }
        let imports = self.clone();
        let redact = move |part: Vec<u8>| {
            let imports = imports.clone();
            async move { imports.redact_sheet(part).await }
        };
        Ok(self.clone().read_parts(id.clone(), UploadFile::Result).and_then(redact).boxed())
    }

    pub(super) fn read_parts(self: Arc<Self>, id: UploadId, file: UploadFile) -> Download {
        try_unfold((self, id, 0), move |(imports, id, part)| async move {
            let Some(packed) = imports.store.read().await?.upload_part(&id, file, part).await? else {
                return Ok(None);
            };
            let unpack = move || {
                let mut bytes = Vec::new();
                DeflateDecoder::new(&packed[..]).read_to_end(&mut bytes).map(|_| bytes).map_err(failed)
            };
            Ok(Some((run_blocking(unpack).await?, (imports, id, part + 1))))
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
            return Err(no_such_upload());
        }
        Ok(tx.commit().await?)
    }
}
