//! Keeps each workspace's rollups equal to the sum of its links'.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::civil::Date;
use linkwren_domain::{analytics::DayRange, ids::LinkId};
use linkwren_store::{DailyRollup, LinkSet, Lock, Member, Result, Store, Tx, WorkspaceDay, WorkspaceRollup};

use crate::{
    query::{FIRST_LINK, LinkDays, MAX_LINKS, day_of},
    rollup::{RollupSum, WORKSPACE_CAPS},
};

/// With more links than this, a day is added up.
const FEW: usize = 15;
/// Those that one walk through a workspace's links adds up.
const STALE_AT_ONCE: usize = 128;
const SAVED_AT_ONCE: usize = 16;

/// Whether a transaction can read them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LinkRollups {
    AtHand,
    Elsewhere,
}

/// `added` has just gone into the links' own rollups, and is in the order of their ids.
pub(super) async fn add(
    tx: &mut Tx,
    day: Date,
    members: &[Member],
    added: &[(LinkId, DailyRollup)],
    link_rollups: LinkRollups,
) -> Result<()> {
    let mut groups: BTreeMap<WorkspaceDay, Vec<&(LinkId, DailyRollup)>> = BTreeMap::new();
    for member in members {
        let row = added.binary_search_by_key(&member.link, |(link, _)| *link).ok().and_then(|at| added.get(at));
        groups.entry(day_of(member, day)).or_default().extend(row);
    }
    let mut stored = tx.workspace_rollups_at(&Vec::from_iter(groups.keys().copied())).await?;
    let mut changed = Vec::new();
    for (key, rows) in groups {
        let nothing = || match link_rollups {
            LinkRollups::AtHand => WorkspaceRollup::Few(Vec::new()),
            LinkRollups::Elsewhere => WorkspaceRollup::Summed(RollupSum::new(WORKSPACE_CAPS).build()),
        };
        let rollup = match stored.remove(&key).unwrap_or_else(nothing) {
            WorkspaceRollup::Stale(_) => WorkspaceRollup::stale(),
            WorkspaceRollup::Summed(sum) => {
                let all = [&sum].into_iter().chain(rows.iter().map(|(_, rollup)| rollup));
                WorkspaceRollup::Summed(RollupSum::of(WORKSPACE_CAPS, all))
            }
            WorkspaceRollup::Few(known) => {
                let links: BTreeSet<LinkId> = rows.iter().map(|(link, _)| *link).chain(known.iter().copied()).collect();
                match Vec::from_iter(links) {
                    links if links.len() == known.len() => continue,
                    links if links.len() <= FEW => WorkspaceRollup::Few(links),
                    _ if link_rollups == LinkRollups::Elsewhere => WorkspaceRollup::stale(),
                    links => {
                        let rollups = tx.rollups_on(day, &links).await?;
                        WorkspaceRollup::Summed(RollupSum::of(WORKSPACE_CAPS, rollups.values()))
                    }
                }
            }
        };
        changed.push((key, rollup));
    }
    tx.save_workspace_rollups(&changed).await
}

/// For links whose rollups have been replaced.
pub(in crate::sinks) async fn outdate(tx: &mut Tx, day: Date, members: &[Member]) -> Result<()> {
    let keys: BTreeSet<WorkspaceDay> = members.iter().map(|member| day_of(member, day)).collect();
    tx.save_workspace_rollups(&Vec::from_iter(keys.into_iter().map(|key| (key, WorkspaceRollup::stale())))).await
}

/// Adds up those that are stale, as far as `last_day`. One that changes meanwhile is left for the next time.
pub(in crate::sinks) async fn refresh(store: &Store, last_day: Date) -> Result<()> {
    let mut after = None;
    loop {
        let mut stale = store.read().await?.stale_workspace_rollups(last_day, after, STALE_AT_ONCE).await?;
        let Some((first, _)) = stale.first().cloned() else { return Ok(()) };
        stale.retain(|(key, _)| key.owner == first.owner);
        let last = stale.last().map_or(first, |(key, _)| *key);
        let set = LinkSet { owner: first.owner, tag: None, domain: None };
        let mut sums: Sums =
            stale.iter().map(|(key, _)| (*key, (Vec::new(), RollupSum::new(WORKSPACE_CAPS)))).collect();
        add_up(store, &set, DayRange { from: first.day, to: last.day }, &mut sums).await?;
        for stale in stale.chunks(SAVED_AT_ONCE) {
            save(store, stale, &mut sums).await?;
        }
        after = Some(last);
    }
}

/// Each with its first links.
type Sums = HashMap<WorkspaceDay, (Vec<LinkId>, RollupSum)>;

/// No connection is held for long.
async fn add_up(store: &Store, set: &LinkSet, range: DayRange, sums: &mut Sums) -> Result<()> {
    let mut after = FIRST_LINK;
    loop {
        let members = store.read().await?.active_links(set, range.from, after, MAX_LINKS).await?;
        let mut pages = LinkDays::new(members.iter().map(|member| member.link), range);
        while let Some(page) = { pages.next(&mut store.read().await?).await? } {
            for (at, day, rollup) in page {
                if let Some((links, sum)) = sums.get_mut(&day_of(&members[at], day)) {
                    links.extend((links.len() <= FEW).then_some(members[at].link));
                    sum.add(&rollup);
                }
            }
        }
        match members.get(MAX_LINKS - 1) {
            Some(last) => after = last.link,
            None => return Ok(()),
        }
    }
}

async fn save(store: &Store, stale: &[(WorkspaceDay, WorkspaceRollup)], sums: &mut Sums) -> Result<()> {
    let mut tx = store.begin_with(Lock::Rollups).await?;
    let now = tx.workspace_rollups_at(&Vec::from_iter(stale.iter().map(|(key, _)| *key))).await?;
    let (mut fresh, being_folded) = (Vec::new(), tx.days_being_folded().await?);
    for (key, then) in stale {
        if let (WorkspaceRollup::Stale(then), Some(WorkspaceRollup::Stale(now))) = (then, now.get(key))
            && then == now
            && !being_folded.contains(&key.day)
            && let Some((links, mut sum)) = sums.remove(key)
        {
            let is_few = links.len() <= FEW;
            fresh.push((*key, if is_few { WorkspaceRollup::Few(links) } else { WorkspaceRollup::Summed(sum.build()) }));
        }
    }
    tx.save_workspace_rollups(&fresh).await?;
    tx.commit().await
}
