//! Adds ClickHouse's waiting batches to the rollups there, and to the totals on the primary: one write for each link,
//! however many batches it is in. A rollup's version says whether it has a fold already, and the primary how far the
//! totals have got, so a fold can be cut short anywhere and taken up by anyone.

use std::collections::HashMap;

use jiff::civil::Date;
use linkwren_domain::ids::LinkId;
use linkwren_store::{ClickHouse, DailyRollup, Fold, Increment, Lock, Store};

use super::{
    pending::busiest,
    workspaces::{self, LinkRollups},
};
use crate::{
    error::Result,
    rollup::{LINK_CAPS, RollupSum},
};

const LINKS_LISTED: usize = 1 << 20;
/// What is in memory at once.
const PAGE_BYTES: i64 = 24 << 20;
/// What a link weighs there beside its increments' bytes.
const LINK_BYTES: i64 = 1000;
const LINKS_PER_TRANSACTION: usize = 1000;

/// Does nothing without ClickHouse. The first time, it brings along the rollups that the primary has.
pub async fn fold_batches(store: &Store) -> Result<()> {
    let Some(clickhouse) = store.clickhouse() else { return Ok(()) };
    if !store.read().await?.is_copied().await? {
        let rollups = store.copy_to_clickhouse().await?;
        tracing::info!(rollups, "copied the rollups to ClickHouse");
    }
    let (days, mut outcome) = (store.read().await?.days_to_fold().await?, Ok(()));
    for day in days {
        outcome = outcome.and(fold_day(store, clickhouse, day).await);
    }
    outcome
}

/// Drops the batches that have been folded, and those that never counted.
pub async fn drop_spent_batches(store: &Store) -> Result<()> {
    let Some(clickhouse) = store.clickhouse() else { return Ok(()) };
    let mut batches = clickhouse.old_batches().await?;
    let listed = store.read().await?.listed_batches().await?;
    batches.retain(|batch| !listed.contains(batch));
    Ok(clickhouse.drop_batches(&batches).await?)
}

/// It leaves off if another process turns out to be at the same fold.
pub(in crate::sinks) async fn fold_day(store: &Store, clickhouse: &ClickHouse, day: Date) -> Result<()> {
    let mut tx = store.begin_with(Lock::Rollups).await?;
    let fold = tx.open_fold(day).await?;
    tx.commit().await?;
    let Some(mut fold) = fold else { return Ok(()) };
    if fold.replaces && !fold.has_begun() {
        clickhouse.replace_day(&fold).await?;
    }
    loop {
        let (links, mut bytes) = (clickhouse.links_to_fold(&fold, LINKS_LISTED).await?, 0);
        for (at, (link, own)) in links.iter().enumerate() {
            bytes += LINK_BYTES + own;
            if bytes > PAGE_BYTES || at + 1 == links.len() {
                bytes = 0;
                let added = add_to_rollups(clickhouse, &fold, *link).await?;
                if !add_to_totals(store, &mut fold, added).await? {
                    return Ok(());
                }
            }
        }
        if links.len() < LINKS_LISTED {
            let mut tx = store.begin_with(Lock::Rollups).await?;
            tx.advance_fold(&mut fold, None).await?;
            return Ok(tx.commit().await?);
        }
    }
}

/// Returns one increment for each link, in order.
async fn add_to_rollups(clickhouse: &ClickHouse, fold: &Fold, until: LinkId) -> Result<Vec<Increment>> {
    let mut increments = clickhouse.increments(fold, until).await?;
    increments.sort_by_key(|increment| increment.link);
    if fold.replaces {
        return Ok(increments);
    }
    let (stored, number) = (clickhouse.rollups_to_fold(fold, until).await?, fold.number);
    let (added, sums) = tokio::task::spawn_blocking(move || add_up(&increments, &stored, number)).await?;
    if !sums.is_empty() {
        let rows: Vec<(LinkId, Date, &DailyRollup)> = sums.iter().map(|(link, sum)| (*link, fold.day, sum)).collect();
        clickhouse.save_rollups(number, rows).await?;
    }
    Ok(added)
}

/// Each link's increments as one, and the new rollups of those that lack them.
fn add_up(
    increments: &[Increment],
    stored: &HashMap<LinkId, (DailyRollup, i64)>,
    fold: i64,
) -> (Vec<Increment>, Vec<(LinkId, DailyRollup)>) {
    let (mut added, mut sums) = (Vec::new(), Vec::new());
    for own in increments.chunk_by(|a, b| a.link == b.link) {
        let (link, rollup) = match own {
            [only] => (only.link, only.rollup.clone()),
            _ => (own[0].link, RollupSum::of(LINK_CAPS, own.iter().map(|increment| &increment.rollup))),
        };
        match stored.get(&link) {
            None => sums.push((link, rollup.clone())),
            Some((old, version)) if *version < fold => sums.push((link, RollupSum::of(LINK_CAPS, [old, &rollup]))),
            Some(_) => {}
        }
        added.push(Increment { link, added: (rollup.clicks, rollup.bots), rollup });
    }
    (added, sums)
}

/// Returns false if another process has moved the fold on.
async fn add_to_totals(store: &Store, fold: &mut Fold, increments: Vec<Increment>) -> Result<bool> {
    let (added, rows): (Vec<_>, Vec<_>) =
        increments.into_iter().map(|increment| (increment.added, (increment.link, increment.rollup))).unzip();
    let traffic =
        if fold.replaces { Vec::new() } else { busiest(rows.iter().map(|(link, rollup)| (*link, rollup.clicks))) };
    for (added, rows) in std::iter::zip(added.chunks(LINKS_PER_TRANSACTION), rows.chunks(LINKS_PER_TRANSACTION)) {
        let mut tx = store.begin_with(Lock::Rollups).await?;
        if !tx.advance_fold(fold, rows.last().map(|(link, _)| *link)).await? {
            return Ok(false);
        }
        let clicks: Vec<(LinkId, i64)> =
            std::iter::zip(rows, added).map(|((link, _), added)| (*link, added.0)).collect();
        let members = tx.add_to_totals(&clicks, Some(fold.day)).await?;
        tx.add_to_day(fold.day, added.iter().map(|(clicks, bots)| clicks + bots).sum()).await?;
        match fold.replaces {
            true => workspaces::outdate(&mut tx, fold.day, &members).await?,
            false => workspaces::add(&mut tx, fold.day, &members, rows, LinkRollups::Elsewhere).await?,
        }
        let mut traffic = traffic.clone();
        traffic.retain(|(busy, _)| rows.binary_search_by_key(busy, |(link, _)| *link).is_ok());
        tx.add_traffic(fold.earliest, &traffic).await?;
        tx.commit().await?;
    }
    Ok(true)
}
