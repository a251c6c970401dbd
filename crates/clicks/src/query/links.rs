//! Figures link by link.

use std::cmp::Reverse;

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    analytics::{Counts, DayRange, Filters},
    ids::LinkId,
};
use linkwren_store::{Conn, LinkSet};

use super::{
    sum::{CountSum, LinkSums},
    too_much,
    walk::{Deadline, LinkDays, MAX_LINKS, walk_links},
};

/// The most links, and the most bytes of their rollups, that are read to find the top few.
const MAX_CANDIDATES: usize = 2048;
const MAX_BYTES: usize = 24 << 20;
/// What reading a row costs beside its bytes.
const ROW_BYTES: usize = 1000;

pub struct LinkCounts {
    pub link: LinkId,
    pub created_at: Timestamp,
    pub counts: Counts,
}

/// Every link of the set, in the order of their ids. `counted` is [`linkwren_domain::analytics::Stats::by_link`] of the same.
pub async fn link_counts(
    conn: &mut Conn,
    set: &LinkSet,
    (range, filters): (DayRange, &Filters),
    counted: Option<Vec<(LinkId, Counts)>>,
) -> Result<Vec<LinkCounts>> {
    let (mut links, mut sums) = (conn.reported_links(set, range.from, MAX_LINKS + 1).await?, LinkSums::new(filters));
    let is_whole = links.len() <= MAX_LINKS
        && (counted.is_some()
            || walk_links(conn, set, range, |member, _, rollup| sums.of(member.link).add(rollup)).await?);
    if !is_whole {
        return Err(too_much());
    }
    links.sort_unstable();
    let (counted, none) = (counted.unwrap_or_else(|| sums.finish()), CountSum::new(filters).counts());
    let of = |link: LinkId| counted.binary_search_by_key(&link, |(link, _)| *link).map_or(none, |at| counted[at].1);
    Ok(links.into_iter().map(|(link, created_at)| LinkCounts { link, created_at, counts: of(link) }).collect())
}

pub struct TopLinks {
    /// With their clicks in the range.
    pub links: Vec<(LinkId, i64)>,
    /// How many of the most clicked were looked at, if one of the others might have made the list.
    pub among: Option<usize>,
}

/// No link has more clicks in a range than in its life. So going down by that, the search can stop early.
pub async fn top_links(
    conn: &mut Conn,
    set: &LinkSet,
    range: DayRange,
    filters: &Filters,
    limit: usize,
) -> Result<TopLinks> {
    let candidates = conn.most_clicked(set, range.from, MAX_CANDIDATES + 1).await?;
    let (mut top, mut seen, mut bytes, deadline) = (Vec::<(LinkId, i64)>::new(), 0, 0, Deadline::start());
    while let Some((_, most)) = candidates.get(seen)
        && *most > top.get(limit - 1).map_or(0, |(_, clicks)| *clicks)
    {
        if seen >= MAX_CANDIDATES || bytes > MAX_BYTES {
            return Ok(TopLinks { links: top, among: Some(seen) });
        }
        let mut links: Vec<LinkId> =
            candidates.iter().skip(seen).take(seen.clamp(16, 256)).map(|(id, _)| *id).collect();
        links.sort_unstable();
        seen += links.len();
        if filters.is_empty() {
            top.extend(conn.totals_of(&links, range).await?.into_iter().map(|(link, clicks, _)| (link, clicks)));
        } else {
            let mut sums: Vec<CountSum<'_>> = links.iter().map(|_| CountSum::new(filters)).collect();
            let days = LinkDays::new(links.iter().copied(), range);
            days.for_each(conn, &deadline, |at, _, rollup| {
                bytes += ROW_BYTES + rollup.detail.len();
                sums[at].add(rollup);
            })
            .await?
            .then_some(())
            .ok_or_else(too_much)?;
            top.extend(std::iter::zip(links, sums).map(|(link, sum)| (link, sum.counts().clicks)));
        }
        top.retain(|(_, clicks)| *clicks > 0);
        top.sort_unstable_by_key(|(link, clicks)| (Reverse(*clicks), *link));
        top.truncate(limit);
    }
    Ok(TopLinks { links: top, among: None })
}
