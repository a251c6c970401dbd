use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::{Actor, Role},
    analytics::{DayCount, DayRange, fill_days},
    ids::LinkId,
    links::{HistoryEntry, Link, LinkQuery, LinkView, Sample, Sort, code},
    paging::Paged,
    text,
};
use linkwren_store::ListingFilter;

use super::{may_edit, visible};
use crate::Services;

const DEFAULT_PAGE: u32 = 50;
const MAX_PAGE: u32 = 1000;
const MAX_SEARCH: usize = 2000;
const MAX_WORDS: usize = 10;
const HISTORY_SHOWN: usize = 100;
const TAGS_OFFERED: usize = 500;
const SPARKLINE_DAYS: i64 = 14;

pub(crate) fn search_words(search: &str) -> Result<Vec<String>> {
    let search = text::line("search", search, MAX_SEARCH).map_err(|error| error.on("q"))?.unwrap_or_default();
    let words: Vec<String> = search.split_whitespace().map(str::to_owned).collect();
    if words.len() > MAX_WORDS {
        return Err(Error::invalid("q", format!("Search for at most {MAX_WORDS} words.")));
    }
    Ok(words)
}

/// A link in a list, with its clicks on each of the last days.
pub struct LinkRow {
    pub link: LinkView,
    pub recent: Vec<DayCount>,
}

pub struct LinkDetail {
    pub link: LinkView,
    pub editable: bool,
    /// Newest first.
    pub history: Vec<HistoryEntry>,
}

pub(crate) fn page_size(limit: Option<u32>) -> Result<usize> {
    match limit.unwrap_or(DEFAULT_PAGE) {
        limit @ 1..=MAX_PAGE => Ok(limit as usize),
        _ => Err(Error::invalid("limit", format!("The limit is between 1 and {MAX_PAGE}."))),
    }
}

fn cursor_after(link: &Link, sort: Sort) -> String {
    let key = match sort {
        Sort::Newest => link.created_at.as_millisecond(),
        Sort::Clicks => link.clicks,
    };
    format!("{sort}.{key}.{}", link.id)
}

fn parse_cursor(cursor: &str, sort: Sort) -> Result<(i64, LinkId)> {
    let parsed = || {
        let (key, id) = cursor.strip_prefix(sort.as_str())?.strip_prefix('.')?.split_once('.')?;
        Some((key.parse().ok()?, id.parse().ok()?))
    };
    parsed().ok_or_else(|| Error::invalid("cursor", "Use a next_cursor that this list gave, with the same sort."))
}

impl Services {
    pub async fn link(&self, actor: &Actor, code: &str) -> Result<LinkView> {
        Ok(self.view(visible(&mut self.store.read().await?, actor, code).await?))
    }

    pub async fn link_detail(&self, actor: &Actor, code: &str) -> Result<LinkDetail> {
        let mut conn = self.store.read().await?;
        let link = visible(&mut conn, actor, code).await?;
        let mut history = conn.history(link.id, HISTORY_SHOWN).await?;
        // An owner learns what was decided and why, but not whom to blame.
        for entry in history.iter_mut().filter(|entry| {
            entry.edit.what.is_moderation() && entry.by != crate::moderation::SCREENING && actor.role < Role::Moderator
        }) {
            entry.by = "A moderator".to_owned();
        }
        Ok(LinkDetail { editable: may_edit(actor, &link), link: self.view(link), history })
    }

    /// The actor's own links, whatever their role.
    pub async fn links(&self, actor: &Actor, query: LinkQuery) -> Result<Paged<LinkView>> {
        let limit = page_size(query.limit)?;
        let words = search_words(&query.search.unwrap_or_default())?;
        let filter = ListingFilter {
            owner: actor.id,
            words: words.into_iter().map(|word| self.without_short_host(word)).collect(),
            tag: text::line("tag", &query.tag.unwrap_or_default(), text::MAX_TAG)?,
            status: query.status,
            sort: query.sort,
            after: query
                .cursor
                .filter(|cursor| !cursor.is_empty())
                .map(|cursor| parse_cursor(&cursor, query.sort))
                .transpose()?,
            limit: limit + 1,
        };

        let links = self.store.read().await?.list_links(&filter, Timestamp::now()).await?;
        Ok(Paged::from_overfetch(links, limit, |last| cursor_after(last, query.sort)).map(|link| self.view(link)))
    }

    /// A pasted short link is a search for its code.
    fn without_short_host(&self, word: String) -> String {
        let short = self.urls().short.as_str();
        let bare = short.split_once("://").map_or(short, |(_, rest)| rest);
        let is_short = word.starts_with(short) || word.starts_with(bare);
        if is_short { code::from_short_url(&word).into_owned() } else { word }
    }

    pub async fn link_rows(&self, actor: &Actor, query: LinkQuery) -> Result<Paged<LinkRow>> {
        let page = self.links(actor, query).await?;
        let range = DayRange::ending(self.today(), SPARKLINE_DAYS);
        let ids: Vec<LinkId> = page.items.iter().map(|link| link.id).collect();
        let counts = self.store.read().await?.day_counts_of(&ids, range).await?;
        Ok(page.map(|link| {
            let own: Vec<DayCount> = counts.iter().filter(|(id, _)| *id == link.id).map(|(_, count)| *count).collect();
            LinkRow { recent: fill_days(range, &own), link }
        }))
    }

    pub async fn sample_links(&self, actor: &Actor, pick: Sample, limit: u32) -> Result<Vec<LinkView>> {
        let links = self.store.read().await?.sample_links(actor.id, pick, limit.min(MAX_PAGE) as usize).await?;
        Ok(links.into_iter().map(|link| self.view(link)).collect())
    }

    /// How many links the actor has, and their clicks.
    pub async fn totals(&self, actor: &Actor) -> Result<(i64, i64)> {
        Ok(self.store.read().await?.totals(actor.id).await?)
    }

    /// The tags on the actor's links, in lower case.
    pub async fn tags(&self, actor: &Actor) -> Result<Vec<String>> {
        Ok(self.store.read().await?.tags(actor.id, TAGS_OFFERED).await?)
    }
}
