use std::{collections::HashMap, sync::Arc};

use futures_util::{StreamExt, stream::try_unfold};
use jiff::Timestamp;
use linkwren_domain::{
    Result,
    accounts::{Actor, Role},
    ids::AccountId,
    links::Link,
};
use linkwren_formats::{ExportFormat, ExportWriter, Exported};

use super::Download;
use crate::Services;

const PAGE: usize = 500;

impl Services {
    /// The actor's own links, the deleted among them.
    pub fn export(self: &Arc<Self>, actor: &Actor, format: ExportFormat) -> Download {
        self.clone().export_pages(Some(actor.id), format)
    }

    pub fn export_all(self: &Arc<Self>, actor: &Actor, format: ExportFormat) -> Result<Download> {
        actor.require(Role::Admin)?;
        Ok(self.clone().export_pages(None, format))
    }

    /// No connection is held between pages, so a slow reader costs nothing.
    fn export_pages(self: Arc<Self>, owner: Option<AccountId>, format: ExportFormat) -> Download {
        let start: Option<(Arc<Self>, ExportWriter, Option<Link>)> = Some((self, ExportWriter::new(format), None));
        try_unfold(start, move |state| async move {
            let Some((services, mut writer, last)) = state else { return Ok(None) };
            let links = services.store.read().await?.links_after(owner, last.as_ref(), PAGE).await?;
            let last = links.last().filter(|_| links.len() == PAGE).cloned();
            let bytes = writer.page(services.exported(links).await?, last.is_none());
            Ok(Some((bytes, last.is_some().then_some((services, writer, last)))))
        })
        .boxed()
    }

    async fn exported(&self, links: Vec<Link>) -> Result<Vec<Exported>> {
        let mut owners: HashMap<AccountId, String> = links.iter().map(|link| (link.owner, String::new())).collect();
        let (mut conn, now) = (self.store.read().await?, Timestamp::now());
        for (id, email) in &mut owners {
            email.extend(conn.account(*id).await?.map(|account| account.email));
        }
        let exported = |link: Link| Exported {
            short_url: self.urls().short_url(&link.code),
            long_url: link.destination().map(str::to_owned),
            owner: owners.get(&link.owner).cloned().unwrap_or_default(),
            code: link.code,
            title: link.title,
            tags: link.tags,
            created_at: link.created_at,
            expires_at: link.state.expires_at,
            status: link.state.status(now),
            clicks: link.clicks,
            ignores_case: link.is_alias,
            disabled: link.state.disabled,
            moderation: link.state.verdict.max(link.state.hold),
        };
        Ok(links.into_iter().map(exported).collect())
    }
}
