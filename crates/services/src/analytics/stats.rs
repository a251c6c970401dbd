//! Clicks over a range of days. Only rollups are read, never events.

use jiff::{Timestamp, civil::Date};
use linkwren_clicks::Calendar;
use linkwren_domain::{
    Result,
    accounts::Actor,
    analytics::{DayRange, MAX_DAYS, Stats, shift},
    links::{Link, LinkView, MAX_TAG},
    text,
};
use linkwren_store::{Conn, Scope};

use super::Analytics;
use crate::{
    access::{Action, Resource, authorize, find_link},
    slow_reads::Reader,
};

const TOP_LINKS: usize = 10;

/// The first and last day. Open ends stand for the day on which the link, or the first link, was made, and for today.
pub type Days = (Option<Date>, Option<Date>);

/// The clicks on all of a workspace's links, or on those with one tag.
pub struct Overview {
    pub stats: Stats,
    /// With each link's clicks in the range.
    pub top: Vec<(LinkView, i64)>,
}

impl Analytics {
    pub async fn link_stats(&self, actor: &Actor, code: &str, days: Days) -> Result<Stats> {
        let link = find_link(&mut self.store.read().await?, &self.config, actor, Action::ReadLink, code).await?;
        self.stats_of(Reader::Account(actor.share()), &link, days).await
    }

    pub async fn overview(&self, actor: &Actor, tag: Option<&str>, days: Days) -> Result<Overview> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        let tag = text::line("tag", tag.unwrap_or_default(), MAX_TAG)?;
        let workspace = actor.workspace.id;
        let scope = tag.map_or(Scope::Workspace(workspace), |tag| Scope::Tag(workspace, tag));
        let mut conn = self.slow_reads.for_account(actor.share()).await?;
        let first = if days.0.is_none() { conn.first_link_at(workspace).await? } else { None };
        let stats = self.stats(&mut conn, &scope, first.unwrap_or_else(Timestamp::now), days).await?;
        let mut top = Vec::new();
        for (id, clicks) in conn.top_links(&scope, stats.range(), TOP_LINKS).await? {
            top.extend(conn.link_by_id(id).await?.map(|link| (self.config.view(link), clicks)));
        }
        Ok(Overview { stats, top })
    }

    pub(super) async fn stats_of(&self, reader: Reader, link: &Link, days: Days) -> Result<Stats> {
        self.stats(&mut *self.slow_reads.connect(reader).await?, &Scope::Link(link.id), link.created_at, days).await
    }

    async fn stats(&self, conn: &mut Conn, scope: &Scope, created: Timestamp, (from, to): Days) -> Result<Stats> {
        // An imported link can claim any age.
        let created = self.config.day_of(created).clamp(shift(self.config.today(), 1 - MAX_DAYS), self.config.today());
        let to = to.unwrap_or(self.config.today().max(from.unwrap_or(created)));
        let range = DayRange::new(from.unwrap_or(created.min(to)), to)?;
        Ok(linkwren_clicks::report(conn, &Calendar(self.config.time_zone.clone()), scope, range, Timestamp::now())
            .await?)
    }
}
