//! Reading click figures. Only rollups are read, never events.

mod sharing;

use jiff::{Timestamp, civil::Date};
use linkwren_clicks::Calendar;
use linkwren_domain::{
    Result,
    accounts::Actor,
    analytics::{DayRange, MAX_DAYS, Stats, shift},
    links::{Link, LinkView},
    text,
};
use linkwren_store::Scope;

pub use self::sharing::SharedStats;
use crate::{Services, links::visible};

const TOP_LINKS: usize = 10;

/// The first and last day. Open ends stand for the day on which the link, or the first link, was made, and for today.
pub type Days = (Option<Date>, Option<Date>);

/// The clicks on all of an account's links, or on those with one tag.
pub struct Overview {
    pub stats: Stats,
    /// With each link's clicks in the range.
    pub top: Vec<(LinkView, i64)>,
}

impl Services {
    pub async fn link_stats(&self, actor: &Actor, code: &str, days: Days) -> Result<Stats> {
        let link = visible(&mut self.store.read().await?, actor, code).await?;
        self.stats_of(&link, days).await
    }

    pub async fn overview(&self, actor: &Actor, tag: Option<&str>, days: Days) -> Result<Overview> {
        let tag = text::line("tag", tag.unwrap_or_default(), text::MAX_TAG)?;
        let scope = tag.map_or(Scope::Account(actor.id), |tag| Scope::Tag(actor.id, tag));
        let first = self.store.read().await?.first_link_at(actor.id).await?;
        let stats = self.stats(&scope, first.unwrap_or_else(Timestamp::now), days).await?;
        let mut conn = self.store.read().await?;
        let mut top = Vec::new();
        for (id, clicks) in conn.top_links(&scope, stats.range(), TOP_LINKS).await? {
            top.extend(conn.link_by_id(id).await?.map(|link| (self.view(link), clicks)));
        }
        Ok(Overview { stats, top })
    }

    async fn stats_of(&self, link: &Link, days: Days) -> Result<Stats> {
        self.stats(&Scope::Link(link.id), link.created_at, days).await
    }

    async fn stats(&self, scope: &Scope, born: Timestamp, (from, to): Days) -> Result<Stats> {
        // An imported link can claim any age.
        let born = self.day_of(born).clamp(shift(self.today(), 1 - MAX_DAYS), self.today());
        let to = to.unwrap_or(self.today().max(from.unwrap_or(born)));
        let range = DayRange::new(from.unwrap_or(born.min(to)), to)?;
        Ok(linkwren_clicks::report(&self.store, &Calendar(self.time_zone().clone()), scope, range, Timestamp::now())
            .await?)
    }
}
