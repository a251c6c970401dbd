use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    analytics::{DayCount, DayRange, fill_days},
    domains::{Domain, DomainTable},
    ids::LinkId,
    links::{HistoryEntry, Link, LinkQuery, LinkView, MAX_TAG, NumberedQuery, Sample, Sort, code, parse_tags},
    moderation::Finding,
    paging::Paged,
    text,
};
use linkwren_store::ListingFilter;

use super::Links;
use crate::{
    access::{Action, Resource, authorize, can, find_link, name_of_short_url},
    analytics::if_available,
    audit::SCREENING,
    domains::known_domain,
    paging::{MAX_PAGE, page_size, search_words},
};

const HISTORY_SHOWN: usize = 100;
const SPARKLINE_DAYS: i64 = 14;

/// A link in a list, with its clicks on each of the last days.
pub struct LinkRow {
    pub link: LinkView,
    /// `None` while figures are unavailable.
    pub recent: Option<Vec<DayCount>>,
}

pub struct LinkDetail {
    pub link: LinkView,
    pub editable: bool,
    /// Newest first.
    pub history: Vec<HistoryEntry>,
    pub is_history_cut: bool,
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

/// A pasted short link is a search for its code, on its domain.
fn take_short_host<'a>(domains: &'a DomainTable, word: &mut String) -> Option<&'a Domain> {
    let (host, code) = code::split_short_url(word);
    let (domain, code) = (domains.named(host?)?, code::spellings(&code).last().unwrap_or_default().to_owned());
    *word = code;
    Some(domain)
}

impl Links {
    pub async fn get(&self, actor: &Actor, code: &str) -> Result<LinkView> {
        Ok(self
            .config
            .view(find_link(&mut self.store.read().await?, &self.config, actor, Action::ReadLink, code).await?))
    }

    /// What a short URL, or a code, is called in the other methods. That tells nothing about the link.
    pub async fn name_of(&self, short_url: &str) -> Result<String> {
        let table = self.domains.current().await?;
        name_of_short_url(&mut self.store.read().await?, &table, short_url).await
    }

    pub async fn detail(&self, actor: &Actor, code: &str) -> Result<LinkDetail> {
        let mut conn = self.store.read().await?;
        let link = find_link(&mut conn, &self.config, actor, Action::ReadLink, code).await?;
        let mut history = conn.history(link.id, HISTORY_SHOWN + 1).await?;
        let is_history_cut = history.len() > HISTORY_SHOWN;
        history.truncate(HISTORY_SHOWN);
        // An owner learns what was decided and why, but not whom to blame.
        if !can(actor, Action::Moderate, Resource::Site) {
            for entry in history.iter_mut().filter(|entry| entry.edit.what.is_moderation()) {
                entry.edit.after = entry.edit.after.as_deref().map(|reason| Finding::for_owner(reason).into_owned());
                if entry.by != SCREENING {
                    entry.by = "A moderator".to_owned();
                }
            }
        }
        Ok(LinkDetail {
            editable: can(actor, Action::EditLink, Resource::Link(&link)),
            link: self.config.view(link),
            history,
            is_history_cut,
        })
    }

    /// The links of the actor's workspace.
    pub async fn list(&self, actor: &Actor, query: LinkQuery) -> Result<Paged<LinkView>> {
        let (limit, sort) = (page_size(query.limit)?, query.sort);
        let filter = self.filter(actor, query, limit + 1).await?;
        let links = self.slow_reads.for_account(actor.share()).await?.list_links(&filter, Timestamp::now()).await?;
        Ok(Paged::from_overfetch(links, limit, |last| cursor_after(last, sort)).map(|link| self.config.view(link)))
    }

    pub(super) async fn filter(&self, actor: &Actor, query: LinkQuery, limit: usize) -> Result<ListingFilter> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        let (mut words, table) = (search_words(&query.search.unwrap_or_default())?, self.domains.current().await?);
        let cursor = query.cursor.filter(|cursor| !cursor.is_empty());
        let named = query.domain.filter(|host| !host.is_empty()).map(|host| known_domain(&table, &host)).transpose()?;
        let pasted = words.iter_mut().fold(None, |found, word| take_short_host(&table, word).or(found));
        Ok(ListingFilter {
            owner: actor.workspace.id,
            domain: named.or(pasted.filter(|domain| !domain.fallback_to_main)).map(|domain| domain.id),
            words,
            tag: text::line("tag", &query.tag.unwrap_or_default(), MAX_TAG)?,
            status: query.status,
            health: query.health,
            sort: query.sort,
            after: cursor.map(|cursor| parse_cursor(&cursor, query.sort)).transpose()?,
            limit,
        })
    }

    pub async fn list_with_clicks(&self, actor: &Actor, query: LinkQuery) -> Result<Paged<LinkRow>> {
        let page = self.list(actor, query).await?;
        let mut conn = self.slow_reads.for_account(actor.share()).await?;
        let range = DayRange::ending(conn.latest_day(self.config.today()).await?, SPARKLINE_DAYS);
        let ids: Vec<LinkId> = page.items.iter().map(|link| link.id).collect();
        let counts = if_available(conn.day_counts_of(&ids, range).await)?;
        let recent = |link: LinkId, counts: &[(LinkId, DayCount)]| {
            fill_days(range, &Vec::from_iter(counts.iter().filter(|(id, _)| *id == link).map(|(_, count)| *count)))
        };
        Ok(page.map(|link| LinkRow { recent: counts.as_ref().map(|counts| recent(link.id, counts)), link }))
    }

    pub async fn sample(&self, actor: &Actor, pick: Sample, (start, limit): (u32, u32)) -> Result<Vec<LinkView>> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        let links = self
            .slow_reads
            .for_account(actor.share())
            .await?
            .sample_links(actor.workspace.id, pick, start as usize, limit.min(MAX_PAGE) as usize)
            .await?;
        Ok(links.into_iter().map(|link| self.config.view(link)).collect())
    }

    /// How many links the actor's workspace has, and their clicks.
    pub async fn totals(&self, actor: &Actor) -> Result<(i64, i64)> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        Ok(self.slow_reads.for_account(actor.share()).await?.totals(actor.workspace.id).await?)
    }

    /// With how many there are on all pages.
    pub async fn numbered(&self, actor: &Actor, mut asked: NumberedQuery) -> Result<(Vec<LinkView>, i64)> {
        let filter = self.filter(actor, asked.links.clone(), asked.limit).await?;
        for set in [&mut asked.with, &mut asked.without] {
            set.tags = parse_tags(&set.tags)?;
        }
        let (links, total) = self.slow_reads.for_account(actor.share()).await?.numbered_links(&filter, &asked).await?;
        Ok((links.into_iter().map(|link| self.config.view(link)).collect(), total))
    }
}
