//! Reading click figures. Only rollups are read, never events.

use jiff::civil::Date;
use linkwren_domain::{
    Result,
    account::Actor,
    stats::{DayCount, DayRange, Stats, fill_days},
    text,
    views::LinkView,
};
use linkwren_store::Scope;

use crate::{Services, links::visible};

const TOP_LINKS: usize = 10;

/// The clicks on all of an account's links, or on those with one tag.
pub struct Overview {
    pub stats: Stats,
    /// With each link's clicks in the range.
    pub top: Vec<(LinkView, i64)>,
}

impl Services {
    /// Open ends stand for the day the link was made, and for today.
    pub async fn link_stats(&self, actor: &Actor, code: &str, from: Option<Date>, to: Option<Date>) -> Result<Stats> {
        let link = visible(&mut self.store.read().await?, actor, code).await?;
        self.stats(&Scope::Link(link.id), self.range(self.day_of(link.created_at), from, to)?).await
    }

    pub async fn overview(
        &self,
        actor: &Actor,
        tag: Option<&str>,
        from: Option<Date>,
        to: Option<Date>,
    ) -> Result<Overview> {
        let tag = text::line("tag", tag.unwrap_or_default(), text::MAX_TAG)?;
        let scope = tag.map_or(Scope::Account(actor.id), |tag| Scope::Tag(actor.id, tag));
        let first = self.store.read().await?.first_link_at(actor.id).await?;
        let range = self.range(first.map_or(self.today(), |at| self.day_of(at)), from, to)?;
        let stats = self.stats(&scope, range).await?;
        let mut conn = self.store.read().await?;
        let mut top = Vec::new();
        for (id, clicks) in conn.top_links(&scope, range, TOP_LINKS).await? {
            top.extend(conn.link_by_id(id).await?.map(|link| (self.view(link), clicks)));
        }
        Ok(Overview { stats, top })
    }

    fn range(&self, born: Date, from: Option<Date>, to: Option<Date>) -> Result<DayRange> {
        let to = to.unwrap_or(self.today().max(from.unwrap_or(born)));
        DayRange::new(from.unwrap_or(born.min(to)), to)
    }

    async fn stats(&self, scope: &Scope, range: DayRange) -> Result<Stats> {
        let counted = self.store.read().await?.day_counts(scope, range).await?;
        let total = |part: fn(&DayCount) -> i64| counted.iter().map(part).sum();
        Ok(Stats { clicks: total(|day| day.clicks), bots: total(|day| day.bots), days: fill_days(range, &counted) })
    }
}
