//! Figures that were counted elsewhere. A link's total is raised first, and each day then takes its share out of the
//! undated part. So the total is right wherever this is cut short, and a repeat adds only what is new.

use std::collections::{BTreeMap, HashMap};

use jiff::{Timestamp, civil::Date};
use linkwren_domain::ids::LinkId;
use linkwren_store::{ClickHouse, DailyRollup, Hits, ImportedFigures, Lock, Store, StoreError};

use super::{add_to_rollups, fold::fold_batches, pending::CHUNK};
use crate::error::{ClickError, Result};

/// Each is several statements, or a batch in ClickHouse.
const DAYS_AT_ONCE: usize = 25;

/// What a file says of a link, and what earlier imports have counted for it.
pub struct OldFigures {
    pub link: LinkId,
    pub known: ImportedFigures,
    pub source: Option<String>,
    /// With those of its days.
    pub total: Hits,
    /// In order.
    pub days: Vec<(Date, DailyRollup)>,
}

impl OldFigures {
    /// By earlier imports.
    pub fn counted(&self) -> Hits {
        [0, 1].map(|at| self.known.undated[at] + self.known.dated[at])
    }

    /// How far the file's totals are ahead. Not every file tells bots from people, so old clicks may turn out to be bots.
    pub fn gain(&self) -> Hits {
        let ([clicks, bots], [had_clicks, had_bots]) = (self.total, self.counted());
        let more_bots = (bots - had_bots).max(0);
        let more_clicks = (clicks + bots - had_clicks - had_bots).max(0) - more_bots;
        [more_clicks.max(-self.known.undated[0]), more_bots]
    }

    /// Keeps the days that are not in yet. Of the last one that is, only the counts of its later visits are known.
    pub fn keep_new_days(&mut self) {
        let ImportedFigures { last_day, on_last_day: [clicks, bots], .. } = self.known;
        self.days.retain_mut(|(day, rollup)| {
            if Some(*day) == last_day {
                (rollup.clicks, rollup.bots) = ((rollup.clicks - clicks).max(0), (rollup.bots - bots).max(0));
                rollup.detail.clear();
            }
            Some(*day) >= last_day && rollup.clicks + rollup.bots > 0
        });
    }
}

fn count(figures: &mut ImportedFigures, day: Date, rollup: &DailyRollup) {
    if figures.last_day.replace(day) != Some(day) {
        figures.on_last_day = Hits::default();
    }
    for (at, hits) in [rollup.clicks, rollup.bots].into_iter().enumerate() {
        figures.undated[at] = (figures.undated[at] - hits).max(0);
        figures.dated[at] += hits;
        figures.on_last_day[at] += hits;
    }
}

type Day = (Date, Vec<(LinkId, DailyRollup)>);

/// Each must have been through [`OldFigures::keep_new_days`].
pub async fn import_figures(store: &Store, mut links: Vec<OldFigures>) -> Result<()> {
    links.sort_by_key(|it| it.link);
    let (mut known, mut raised, mut days) = (HashMap::new(), Vec::new(), BTreeMap::<Date, Vec<_>>::new());
    for old in links {
        let (gain, source) = (old.gain(), old.source.or(old.known.source.clone()));
        let new = ImportedFigures { undated: [0, 1].map(|at| old.known.undated[at] + gain[at]), source, ..old.known };
        raised.extend((new != old.known).then_some((old.link, new)));
        known.insert(old.link, old.known);
        old.days.into_iter().for_each(|(day, rollup)| days.entry(day).or_default().push((old.link, rollup)));
    }
    for raised in raised.chunks(CHUNK) {
        write(store, &mut known, raised.to_vec(), &[]).await?;
    }
    let parts = days.iter().flat_map(|(day, rows)| rows.chunks(CHUNK).map(|rows| (*day, rows.to_vec())));
    let mut parts = parts.collect::<Vec<Day>>().into_iter().peekable();
    while parts.peek().is_some() {
        let (mut together, mut changed) = (Vec::<Day>::new(), BTreeMap::<LinkId, ImportedFigures>::new());
        while let Some((day, rows)) = parts.next_if(|_| together.len() < DAYS_AT_ONCE && changed.len() < CHUNK) {
            for (link, rollup) in &rows {
                count(
                    changed.entry(*link).or_insert_with(|| known.get(link).cloned().unwrap_or_default()),
                    day,
                    rollup,
                );
            }
            together.push((day, rows));
        }
        write(store, &mut known, Vec::from_iter(changed), &together).await?;
        // Or years of days would wait there together, each as a partition.
        fold_batches(store).await?;
    }
    Ok(())
}

async fn write(
    store: &Store,
    known: &mut HashMap<LinkId, ImportedFigures>,
    changed: Vec<(LinkId, ImportedFigures)>,
    days: &[Day],
) -> Result<()> {
    let mut batches = Vec::new();
    for (clickhouse, (day, rows)) in days.iter().filter_map(|day| Some((store.clickhouse()?, day))) {
        store.check_clickhouse().await?;
        let batch = ClickHouse::new_batch(false);
        let rows = Vec::from_iter(rows.iter().map(|(link, rollup)| (*link, (rollup.clicks, rollup.bots), rollup)));
        clickhouse.append(batch, rows).await?;
        batches.push((batch, *day));
    }
    let mut tx = store.begin_with(Lock::Rollups).await?;
    let stored = tx.imported_figures(&Vec::from_iter(changed.iter().map(|(link, _)| *link))).await?;
    if stored.iter().any(|(link, figures)| known.get(link) != Some(figures)) {
        return Err(ClickError::Other("another import is adding figures to the same links".to_owned()));
    }
    tx.save_imported_figures(&changed).await?;
    for (day, rows) in days.iter().filter(|_| store.clickhouse().is_none()) {
        if tx.click_day(*day).await?.fold > 0 {
            return Err(StoreError::InClickHouse.into());
        }
        add_to_rollups(&mut tx, *day, rows).await?;
    }
    for (batch, day) in batches {
        // As of now, or a day that was rebuilt would take them for its own.
        tx.list_batch(batch, day, Timestamp::now()).await?;
    }
    tx.commit().await?;
    known.extend(changed);
    Ok(())
}
