use std::sync::Arc;

use futures_util::{StreamExt, stream::try_unfold};
use linkwren_domain::{
    Result,
    accounts::Actor,
    ids::{AccountId, WorkspaceId},
    links::Link,
};
use linkwren_formats::{ExportFormat, ExportWriter};

use super::Imports;
use crate::{
    access::{Action, Resource, authorize},
    files::Download,
};

const PAGE: usize = 500;

impl Imports {
    /// The links of the actor's workspace, the deleted among them.
    pub async fn export(self: &Arc<Self>, actor: &Actor, format: ExportFormat) -> Result<Download> {
        authorize(actor, Action::ExportLinks, Resource::Workspace(actor.workspace.id))?;
        let owner = Some(actor.workspace.id).filter(|id| *id != WorkspaceId::ALL);
        self.trail.export(actor, &format!("the links of {}", actor.workspace.name), owner).await;
        // Only for whoever can read the database anyway.
        let writer = ExportWriter::new(format, actor.id == Actor::operator().id);
        Ok(self.clone().export_pages(actor.share(), owner, writer))
    }

    /// No connection is held between pages, so a slow reader costs nothing.
    fn export_pages(self: Arc<Self>, actor: AccountId, owner: Option<WorkspaceId>, writer: ExportWriter) -> Download {
        let start: Option<(Arc<Self>, ExportWriter, Option<Link>)> = Some((self, writer, None));
        try_unfold(start, move |state| async move {
            let Some((imports, mut writer, last)) = state else { return Ok(None) };
            let links = imports.slow_reads.for_account(actor).await?.links_after(owner, last.as_ref(), PAGE).await?;
            let last = links.last().filter(|_| links.len() == PAGE).cloned();
            let bytes = writer.page(links.into_iter().map(|link| imports.config.view(link)).collect(), last.is_none());
            Ok(Some((bytes, last.is_some().then_some((imports, writer, last)))))
        })
        .boxed()
    }
}
