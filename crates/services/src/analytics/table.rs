//! A report's figures, link by link.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use linkwren_clicks::LinkCounts;
use linkwren_domain::{
    Error, Result,
    analytics::{Counts, LinkFigures, ReportSort, Stats},
    ids::{LinkId, WorkspaceId},
    paging::Paged,
};
use linkwren_formats::stats::{LINKS_HEADER, link_rows};
use linkwren_store::{LinkSet, Scope};

use super::Report;
use crate::{
    files::Download,
    paging::{bad_cursor, page_size},
};

const TOP_LINKS: usize = 10;
const CSV_PAGE: usize = 500;

#[derive(Clone, Copy, Default)]
pub struct TableOrder {
    pub sort: ReportSort,
    pub ascending: bool,
}

impl TableOrder {
    /// Rows go up by this.
    fn key(self, row: &LinkCounts) -> (i64, LinkId) {
        let value = match self.sort {
            ReportSort::Clicks => row.counts.clicks,
            ReportSort::UniqueVisitors => row.counts.unique_visitors.unwrap_or_default(),
            ReportSort::Bots => row.counts.bots.unwrap_or_default(),
            ReportSort::CreatedAt => row.created_at.as_millisecond(),
        };
        if self.ascending { (value, row.link) } else { (-value, LinkId(-row.link.0)) }
    }
}

pub struct LinkTable {
    pub rows: Paged<LinkFigures>,
    /// The links on the pages before this one, and on all.
    pub before: usize,
    pub total: usize,
}

pub struct TopLinks {
    /// Of their counts, only the clicks are filled in.
    pub rows: Vec<LinkFigures>,
    /// See [`linkwren_clicks::TopLinks::among`].
    pub among: Option<usize>,
}

impl Report {
    fn set(&self) -> Result<&LinkSet> {
        match &self.scope {
            Scope::Links(set) => Ok(set),
            Scope::Link(_) => Err(Error::not_found("These figures are of one link.")),
        }
    }

    /// A link that has left the workspace meanwhile is left out.
    async fn figures(&self, rows: Vec<(LinkId, Counts)>) -> Result<Vec<LinkFigures>> {
        let (ids, owner): (Vec<LinkId>, _) = (rows.iter().map(|(id, _)| *id).collect(), self.set()?.owner);
        let links = self.connect().await?.links_by_id(&ids).await?;
        let own = links.into_iter().filter(|link| link.owner == owner || owner == WorkspaceId::ALL);
        let figures = own.map(|link| self.analytics.config.view(link)).map(|link| LinkFigures {
            counts: rows.iter().find(|(id, _)| *id == link.id).map(|(_, counts)| *counts).unwrap_or_default(),
            code: link.code.clone(),
            name: link.name(),
            label: link.label(),
            title: link.title.clone(),
            long_url: link.long_url().filter(|_| !self.is_for_guest()),
            created_at: link.created_at,
            hostname: link.hostname,
            short_url: link.short_url,
        });
        Ok(figures.collect())
    }

    async fn sorted(&self, order: TableOrder, stats: Option<&Stats>) -> Result<Vec<LinkCounts>> {
        let counted = stats.and_then(|stats| stats.by_link.clone());
        let mut all = linkwren_clicks::link_counts(
            &mut *self.connect().await?,
            self.set()?,
            (self.range, &self.filters),
            counted,
        )
        .await?;
        all.sort_unstable_by_key(|row| order.key(row));
        Ok(all)
    }

    pub async fn top_links(&self) -> Result<TopLinks> {
        let set = self.set()?;
        let top =
            linkwren_clicks::top_links(&mut *self.connect().await?, set, self.range, &self.filters, TOP_LINKS).await?;
        let counted = top.links.into_iter().map(|(link, clicks)| (link, Counts { clicks, ..Counts::default() }));
        Ok(TopLinks { rows: self.figures(counted.collect()).await?, among: top.among })
    }

    /// With this report's `stats`, it may save reading the same again.
    pub async fn table(
        &self,
        order: TableOrder,
        cursor: &str,
        limit: Option<u32>,
        stats: Option<&Stats>,
    ) -> Result<LinkTable> {
        let parse = |(value, link): (&str, &str)| Some((value.parse::<i64>().ok()?, link.parse::<LinkId>().ok()?));
        let after = (!cursor.is_empty()).then(|| cursor.split_once('.').and_then(parse).ok_or_else(bad_cursor));
        let (after, limit) = (after.transpose()?, page_size(limit)?);
        let all = self.sorted(order, stats).await?;
        let before = all.partition_point(|row| Some(order.key(row)) <= after);
        let page = Paged::from_overfetch(all[before..].iter().take(limit + 1).collect(), limit, |last| {
            let (value, link) = order.key(last);
            format!("{value}.{link}")
        });
        let items = self.figures(page.items.iter().map(|row| (row.link, row.counts)).collect()).await?;
        Ok(LinkTable { rows: Paged { items, next_cursor: page.next_cursor }, before, total: all.len() })
    }

    pub async fn table_csv(self, order: TableOrder) -> Result<Download> {
        let turn = self.download_turn().await?;
        let rows = self.sorted(order, None).await?;
        let pages: Vec<Vec<(LinkId, Counts)>> =
            rows.chunks(CSV_PAGE).map(|page| page.iter().map(|row| (row.link, row.counts)).collect()).collect();
        self.note_export("figures, link by link,").await;
        let shared = Arc::new((self.basis(), self, turn));
        let rows = stream::iter(pages).then(move |page| {
            let shared = shared.clone();
            async move { Ok(link_rows(&shared.1.figures(page).await?, &shared.0)) }
        });
        Ok(stream::iter([Ok(LINKS_HEADER.into())]).chain(rows).boxed())
    }
}
