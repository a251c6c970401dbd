//! Reads the rollups of a scope, in time that grows no faster than their number.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use jiff::civil::Date;
use linkwren_domain::{
    analytics::{DayRange, shift},
    ids::LinkId,
};
use linkwren_store::{Conn, DailyRollup, LinkSet, Member, Result, Scope, StoreError, WorkspaceDay, WorkspaceRollup};

pub(crate) const FIRST_LINK: LinkId = LinkId(i64::MIN);
/// The most links, and below the most of their days, that a request reads one by one.
pub(crate) const MAX_LINKS: usize = 250_000;
const MAX_LINK_DAYS: usize = 400_000;
const LONGEST_WALK: Duration = Duration::from_secs(10);
const PAGE_LINKS: usize = 512;
const PAGE_ROWS: usize = 2000;
const PAGE_OF_WORKSPACES: usize = 400;

pub(crate) fn day_of(member: &Member, day: Date) -> WorkspaceDay {
    WorkspaceDay { owner: member.owner, day, domain: member.domain }
}

pub(super) struct Deadline(Instant);

impl Deadline {
    pub fn start() -> Self {
        Self(Instant::now() + LONGEST_WALK)
    }

    pub fn check(&self) -> Result<()> {
        if Instant::now() < self.0 { Ok(()) } else { Err(StoreError::TooSlow) }
    }
}

/// Pages through some links' rollups.
pub(crate) struct LinkDays {
    links: Vec<LinkId>,
    range: DayRange,
    next_link: usize,
    /// Where a page ended within that link.
    resume_on: Option<Date>,
}

impl LinkDays {
    /// The links are in the order of their ids.
    pub fn new(links: impl IntoIterator<Item = LinkId>, range: DayRange) -> Self {
        Self { links: links.into_iter().collect(), range, next_link: 0, resume_on: None }
    }

    /// Each with the index of its link, in that order.
    pub async fn next(&mut self, conn: &mut Conn) -> Result<Option<Vec<(usize, Date, DailyRollup)>>> {
        let (first, resume_on) = (self.next_link, self.resume_on.take());
        let end = self.links.len().min(first + if resume_on.is_some() { 1 } else { PAGE_LINKS });
        let Some(links) = self.links.get(first..end).filter(|links| !links.is_empty()) else { return Ok(None) };
        let range = DayRange { from: resume_on.unwrap_or(self.range.from), ..self.range };
        let page = conn.rollups(links, range, PAGE_ROWS).await?.into_iter();
        let page = page.map(|(link, day, rollup)| (first + links.partition_point(|known| *known < link), day, rollup));
        let page: Vec<(usize, Date, DailyRollup)> = page.collect();
        (self.next_link, self.resume_on) =
            page.get(PAGE_ROWS - 1).map_or((end, None), |(at, day, _)| (*at, Some(shift(*day, 1))));
        Ok(Some(page))
    }

    /// Returns false, having shown some, if there are too many.
    pub(super) async fn for_each(
        mut self,
        conn: &mut Conn,
        deadline: &Deadline,
        mut each: impl FnMut(usize, Date, &DailyRollup),
    ) -> Result<bool> {
        let mut rows = 0;
        while let Some(page) = self.next(conn).await? {
            deadline.check()?;
            rows += page.len();
            if rows > MAX_LINK_DAYS {
                return Ok(false);
            }
            page.iter().for_each(|(at, day, rollup)| each(*at, *day, rollup));
        }
        Ok(true)
    }
}

/// Shows `each` the rollups of the set's links, one link after another. Returns false, perhaps having shown some, if
/// there are too many.
pub(super) async fn walk_links(
    conn: &mut Conn,
    set: &LinkSet,
    range: DayRange,
    mut each: impl FnMut(&Member, Date, &DailyRollup),
) -> Result<bool> {
    let members = conn.active_links(set, range.from, FIRST_LINK, MAX_LINKS + 1).await?;
    let days = LinkDays::new(members.iter().map(|member| member.link), range);
    let each = |at: usize, day: Date, rollup: &DailyRollup| each(&members[at], day, rollup);
    Ok(members.len() <= MAX_LINKS && days.for_each(conn, &Deadline::start(), each).await?)
}

/// Like [`walk_links`], but with any rollups that add up to the same. Only a tag's come with their link.
pub(super) async fn walk(
    conn: &mut Conn,
    scope: &Scope,
    range: DayRange,
    mut each: impl FnMut(Option<LinkId>, Date, &DailyRollup),
) -> Result<bool> {
    match scope {
        Scope::Link(link) => {
            if let Some(rollups) = conn.rollups_and_increments(*link, range).await? {
                rollups.iter().for_each(|(day, rollup)| each(None, *day, rollup));
                return Ok(true);
            }
            LinkDays::new([*link], range)
                .for_each(conn, &Deadline::start(), |_, day, rollup| each(None, day, rollup))
                .await
        }
        Scope::Links(set) if set.tag.is_some() => {
            walk_links(conn, set, range, |member, day, rollup| each(Some(member.link), day, rollup)).await
        }
        Scope::Links(set) => {
            let stale = walk_workspace(conn, set, range, |day, rollup| each(None, day, rollup)).await?;
            let days = || stale.iter().map(|key| key.day);
            let Some((from, to)) = days().min().zip(days().max()) else { return Ok(true) };
            let if_stale = |member: &Member, day: Date, rollup: &DailyRollup| {
                if stale.contains(&day_of(member, day)) {
                    each(None, day, rollup);
                }
            };
            walk_links(conn, set, DayRange { from, to }, if_stale).await
        }
    }
}

/// Returns those that are stale, of which it has shown nothing.
async fn walk_workspace(
    conn: &mut Conn,
    set: &LinkSet,
    range: DayRange,
    mut each: impl FnMut(Date, &DailyRollup),
) -> Result<HashSet<WorkspaceDay>> {
    let (mut stale, mut after, deadline) = (HashSet::new(), None, Deadline::start());
    loop {
        deadline.check()?;
        let (page, mut few) = (conn.workspace_rollups(set, range, after, PAGE_OF_WORKSPACES).await?, Vec::new());
        for (key, rollup) in &page {
            match rollup {
                WorkspaceRollup::Summed(sum) => each(key.day, sum),
                WorkspaceRollup::Few(links) => few.extend(links.iter().map(|link| (*link, key.day))),
                WorkspaceRollup::Stale(_) => _ = stale.insert(*key),
            }
        }
        for few in few.chunks(PAGE_ROWS) {
            conn.rollups_at(few).await?.iter().for_each(|(_, day, rollup)| each(*day, rollup));
        }
        match page.get(PAGE_OF_WORKSPACES - 1) {
            Some((last, _)) => after = Some(*last),
            None => return Ok(stale),
        }
    }
}
