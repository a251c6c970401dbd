use std::{collections::HashMap, sync::Arc};

use futures_util::{StreamExt, stream::try_unfold};
use linkwren_domain::{Result, accounts::Actor, ids::AccountId, links::Link};
use linkwren_formats::{ExportFormat, ExportWriter, Exported};

use super::{Imports, files::Download};
use crate::access::{Action, Resource, authorize};

const PAGE: usize = 500;

impl Imports {
    /// An account's links, or everyone's, the deleted among them.
    pub fn export(self: &Arc<Self>, actor: &Actor, owner: Option<AccountId>, format: ExportFormat) -> Result<Download> {
        authorize(actor, Action::ExportLinks, owner.map_or(Resource::Site, Resource::Account))?;
        Ok(self.clone().export_pages(actor.id, owner, format))
    }

    /// No connection is held between pages, so a slow reader costs nothing.
    fn export_pages(self: Arc<Self>, actor: AccountId, owner: Option<AccountId>, format: ExportFormat) -> Download {
        let start: Option<(Arc<Self>, ExportWriter, Option<Link>)> = Some((self, ExportWriter::new(format), None));
        try_unfold(start, move |state| async move {
            let Some((imports, mut writer, last)) = state else { return Ok(None) };
            let links = imports.slow_reads.for_account(actor).await?.links_after(owner, last.as_ref(), PAGE).await?;
            let last = links.last().filter(|_| links.len() == PAGE).cloned();
            let bytes = writer.page(imports.exported(links).await?, last.is_none());
            Ok(Some((bytes, last.is_some().then_some((imports, writer, last)))))
        })
        .boxed()
    }

    async fn exported(&self, links: Vec<Link>) -> Result<Vec<Exported>> {
        let mut owners: HashMap<AccountId, String> = links.iter().map(|link| (link.owner, String::new())).collect();
        let mut conn = self.store.read().await?;
        for (id, email) in &mut owners {
            email.extend(conn.account(*id).await?.map(|account| account.email));
        }
        let exported = |link: Link| Exported {
            owner: owners.get(&link.owner).cloned().unwrap_or_default(),
            link: self.config.view(link),
        };
        Ok(links.into_iter().map(exported).collect())
    }
}
