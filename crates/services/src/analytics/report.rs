//! Which clicks are asked about: whose, on which days, and with which filters.

use std::sync::Arc;

use jiff::{Timestamp, civil::Date};
use linkwren_clicks::Calendar;
use linkwren_domain::{
    Result,
    accounts::Actor,
    analytics::{DayRange, Filters, MAX_DAYS, Stats, shift},
    links::{Link, MAX_TAG},
    text,
};
use linkwren_formats::stats::{Basis, summary};
use linkwren_store::{LinkSet, Scope};
use tokio::sync::OwnedSemaphorePermit;

use super::Analytics;
use crate::{
    access::{Action, Resource, authorize, find_link},
    domains::known_domain,
    slow_reads::{Reader, SlowConn},
};

#[derive(Clone, Copy)]
pub enum Days {
    /// So many, up to today.
    Last(i64),
    /// Open ends stand for the day on which the link, or the first link, was made, and for today.
    Between(Option<Date>, Option<Date>),
}

pub struct ReportQuery {
    pub days: Days,
    pub filters: Filters,
}

/// Which of a workspace's links. What is blank does not narrow them.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    pub tag: &'a str,
    pub domain: &'a str,
}

/// Whoever has one has been authorized to read it.
pub struct Report {
    pub(super) analytics: Arc<Analytics>,
    pub(super) reader: Reader,
    /// `None` for a guest.
    actor: Option<Actor>,
    pub(super) scope: Scope,
    /// The link, if it is of one.
    pub(super) link: Option<Link>,
    pub(super) filters: Filters,
    pub range: DayRange,
}

impl Analytics {
    pub async fn of_link(self: &Arc<Self>, actor: &Actor, code: &str, query: ReportQuery) -> Result<Report> {
        let link = find_link(&mut self.store.read().await?, &self.config, actor, Action::ReadLink, code).await?;
        self.report(Reader::Account(actor.share()), Scope::Link(link.id), Some(link), query)
            .await
            .map(|report| report.read_by(actor))
    }

    pub async fn of_links(
        self: &Arc<Self>,
        actor: &Actor,
        selection: Selection<'_>,
        query: ReportQuery,
    ) -> Result<Report> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        let domain = match selection.domain.trim() {
            "" => None,
            host => Some(known_domain(&*self.domains.current().await?, host)?.id),
        };
        let set = LinkSet { owner: actor.workspace.id, tag: text::line("tag", selection.tag, MAX_TAG)?, domain };
        self.report(Reader::Account(actor.share()), Scope::Links(set), None, query)
            .await
            .map(|report| report.read_by(actor))
    }

    pub(super) async fn report(
        self: &Arc<Self>,
        reader: Reader,
        scope: Scope,
        link: Option<Link>,
        ReportQuery { days, filters }: ReportQuery,
    ) -> Result<Report> {
        let mut conn = self.slow_reads.connect(reader).await?;
        let latest = conn.latest_day(self.config.today()).await?;
        let range = match days {
            Days::Last(length) => DayRange::ending(latest, length),
            Days::Between(Some(from), to) => DayRange::new(from, to.unwrap_or(latest.max(from)))?,
            Days::Between(None, to) => {
                let made = match &scope {
                    Scope::Links(set) => conn.first_link_at(set.owner).await?,
                    Scope::Link(_) => link.as_ref().map(|link| link.created_at),
                };
                // In another time zone, a click may have been counted on a day before that.
                let first =
                    made.map(|at| self.config.day_of(at)).into_iter().chain(conn.first_click_day(&scope).await?);
                // An imported link can claim any age.
                let first = first.fold(self.config.today(), Date::min).max(shift(latest, 1 - MAX_DAYS));
                let to = to.unwrap_or(latest);
                DayRange::new(first.min(to), to)?
            }
        };
        Ok(Report { analytics: self.clone(), reader, actor: None, scope, link, filters, range })
    }
}

impl Report {
    fn read_by(self, actor: &Actor) -> Self {
        Self { actor: Some(actor.clone()), ..self }
    }

    pub(super) async fn note_export(&self, what: &str) {
        let Some(actor) = &self.actor else { return };
        let (name, owner) = self
            .link
            .as_ref()
            .map_or((actor.workspace.name.clone(), actor.workspace.id), |link| (link.label(), link.owner));
        self.analytics.trail.export(actor, &format!("the {what} of {name}"), Some(owner)).await;
    }

    pub async fn stats(&self) -> Result<Stats> {
        let (calendar, asked) = (Calendar(self.analytics.config.time_zone.clone()), (self.range, &self.filters));
        linkwren_clicks::report(&mut *self.connect().await?, &calendar, &self.scope, asked, Timestamp::now()).await
    }

    pub async fn stats_csv(&self) -> Result<Vec<u8>> {
        let file = summary(&self.stats().await?, &self.basis());
        self.note_export("figures").await;
        Ok(file)
    }

    pub(super) async fn connect(&self) -> Result<SlowConn> {
        self.analytics.slow_reads.connect(self.reader).await
    }

    pub(super) fn is_for_guest(&self) -> bool {
        matches!(self.reader, Reader::GuestOf(_))
    }

    pub(super) async fn download_turn(&self) -> Result<OwnedSemaphorePermit> {
        let (Reader::Account(account) | Reader::GuestOf(account)) = self.reader;
        self.analytics.downloads.turn((account, self.is_for_guest())).await
    }

    pub(super) fn basis(&self) -> Basis {
        let (mut filters, domains) = (Vec::new(), self.analytics.domains.last_known());
        if let Scope::Links(set) = &self.scope {
            filters.extend(set.tag.as_ref().map(|tag| format!("tag={tag}")));
            filters.extend(set.domain.and_then(|id| domains.get(id)).map(|domain| format!("domain={}", domain.host)));
        }
        filters.extend(self.filters.iter().map(|(dimension, name)| format!("{dimension}={name}")));
        let time_zone = self.analytics.config.time_zone.iana_name().unwrap_or("UTC").to_owned();
        Basis { range: self.range, time_zone, filters }
    }
}
