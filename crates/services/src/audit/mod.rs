//! Writing down who did what and why, and reading that.

mod context;
mod relay;
mod trail;

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use jiff::civil::Date;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    audit::{AuditEntry, Topic},
    ids::WorkspaceId,
    paging::Paged,
};
use linkwren_formats::audit::{HEADER, rows};
use linkwren_store::AuditFilter;

pub use self::relay::Relay;
pub(crate) use self::{
    context::{AuditContext, SCREENING},
    trail::{SOMEONE, Trail},
};
use crate::{
    access::{Action, Resource, authorize, can},
    config::Config,
    files::Download,
    paging::{id_cursor, page_size, search_words},
    slow_reads::SlowReads,
};

/// The rest is for admins.
const MODERATORS_TOPICS: &[Topic] = &[Topic::Moderation, Topic::Workspace, Topic::Domain, Topic::System];
const PERSONAL_TOPICS: &[Topic] =
    &[Topic::SignIn, Topic::Account, Topic::Workspace, Topic::Key, Topic::Webhook, Topic::Domain, Topic::Export];
const TEAM_TOPICS: &[Topic] = &[Topic::Workspace, Topic::Key, Topic::Webhook, Topic::Domain, Topic::Export];
const EXPORT_PAGE: usize = 1000;

#[derive(Clone, Default)]
pub struct AuditQuery {
    /// The whole installation's, and not the actor's workspace's.
    pub is_site_wide: bool,
    pub search: String,
    pub topic: Option<Topic>,
    /// In the actor's time zone, and both included.
    pub from: Option<Date>,
    pub to: Option<Date>,
}

pub struct AuditLog {
    config: Arc<Config>,
    slow_reads: Arc<SlowReads>,
    trail: Arc<Trail>,
}

impl AuditLog {
    pub(crate) fn new(config: Arc<Config>, slow_reads: Arc<SlowReads>, trail: Arc<Trail>) -> Self {
        Self { config, slow_reads, trail }
    }

    /// Those that the actor can read.
    pub fn topics(actor: &Actor, is_site_wide: bool) -> Result<&'static [Topic]> {
        let workspace = actor.workspace.id;
        if is_site_wide || workspace == WorkspaceId::ALL {
            authorize(actor, Action::ReadCases, Resource::Site)?;
            return Ok(if can(actor, Action::ReadAudit, Resource::Site) { Topic::ALL } else { MODERATORS_TOPICS });
        }
        authorize(actor, Action::ReadAudit, Resource::Workspace(workspace))?;
        Ok(if workspace.is_team() { TEAM_TOPICS } else { PERSONAL_TOPICS })
    }

    fn filter(&self, actor: &Actor, query: AuditQuery) -> Result<AuditFilter> {
        let topics = match (Self::topics(actor, query.is_site_wide)?, query.topic) {
            (all, None) => all.to_vec(),
            (all, Some(topic)) if all.contains(&topic) => vec![topic],
            (_, Some(topic)) => {
                return Err(Error::invalid("topic", format!("This log has no {topic} entries for you.")));
            }
        };
        if query.from.zip(query.to).is_some_and(|(from, to)| from > to) {
            return Err(Error::invalid("to", "The last day is before the first."));
        }
        let zone = self.config.zone_of(actor);
        let start = |day: Date| zone.to_timestamp(day.at(0, 0, 0, 0)).ok();
        Ok(AuditFilter {
            words: search_words(&query.search)?,
            topics,
            workspace: Some(actor.workspace.id).filter(|id| !query.is_site_wide && *id != WorkspaceId::ALL),
            from: query.from.and_then(start),
            until: query.to.and_then(|day| start(day.tomorrow().ok()?)),
            ..AuditFilter::default()
        })
    }

    /// Newest first.
    pub async fn list(
        &self,
        actor: &Actor,
        query: AuditQuery,
        cursor: &str,
        limit: Option<u32>,
    ) -> Result<Paged<AuditEntry>> {
        let (filter, limit) = (self.filter(actor, query)?, page_size(limit)?);
        let before = id_cursor(cursor)?;
        let mut conn = self.slow_reads.for_account(actor.share()).await?;
        let entries = conn.audit(&AuditFilter { before, ..filter }, limit + 1).await?;
        Ok(Paged::from_overfetch(entries, limit, |(id, _)| id.to_string()).map(|(_, entry)| entry))
    }

    pub async fn export(&self, actor: &Actor, query: AuditQuery) -> Result<Download> {
        let (filter, account) = (self.filter(actor, query)?, actor.share());
        self.trail.export(actor, "the audit log", filter.workspace).await;
        let pages = stream::try_unfold(Some((filter, self.slow_reads.clone())), move |state| async move {
            let Some((filter, slow_reads)) = state else { return Ok(None) };
            let page = slow_reads.for_account(account).await?.audit(&filter, EXPORT_PAGE).await?;
            let next =
                page.get(EXPORT_PAGE - 1).map(|(id, _)| (AuditFilter { before: Some(*id), ..filter }, slow_reads));
            Ok(Some((rows(page.into_iter().map(|(_, entry)| entry)), next)))
        });
        Ok(stream::iter([Ok(HEADER.into())]).chain(pages).boxed())
    }
}
