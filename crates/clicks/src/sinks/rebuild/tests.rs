//! The rollups and the archive together, on a real database and folder, with time passed in.

use std::sync::Arc;

use jiff::{
    civil::{Date, date},
    tz::TimeZone,
};
use linkwren_domain::{
    analytics::{DayRange, Filters, Stats},
    ids::LinkId,
};
use linkwren_store::{Location, Scope, Store};

use super::{Rebuilder, Rebuilt};
use crate::{
    calendar::Calendar,
    event::Batch,
    query::report,
    sinks::{
        archive::{Archive, ArchiveLocation, ArchiveWriter},
        rollups::RollupWriter,
    },
};

const DAY: Date = date(2025, 6, 1);
const NOON: &str = "2025-06-01T12:00:00Z";

struct World {
    rebuilder: Rebuilder,
    folder: tempfile::TempDir,
}

impl World {
    async fn new(zone: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Location::Sqlite(folder.path().join("test.db")), folder.path()).await.unwrap();
        let archive = Archive::open(&ArchiveLocation::Folder(folder.path().join("clicks"))).unwrap();
        Self { rebuilder: Rebuilder::new(store, archive, Calendar(TimeZone::get(zone).unwrap())), folder }
    }

    /// As a node that has just started would.
    async fn count(&self, batches: &[&Batch]) {
        let rollups = RollupWriter::new(self.rebuilder.store.clone(), self.rebuilder.calendar.clone(), Arc::default());
        batches.iter().for_each(|batch| rollups.accept(batch));
        rollups.flush().await.unwrap();
    }

    async fn archive(&self, batch: &Batch) {
        let writer =
            ArchiveWriter::new(self.rebuilder.archive.clone(), self.rebuilder.calendar.clone(), Arc::default());
        writer.accept(batch);
        writer.flush().await.unwrap();
    }

    async fn stats(&self, link: i64, range: DayRange, now: &str) -> Stats {
        report(
            &mut self.rebuilder.store.read().await.unwrap(),
            &self.rebuilder.calendar,
            &Scope::Link(LinkId(link)),
            (range, &Filters::default()),
            now.parse().unwrap(),
        )
        .await
        .unwrap()
    }

    async fn clicks(&self, link: i64) -> i64 {
        self.stats(link, DayRange::ending(DAY, 1), NOON).await.current.counts.clicks
    }

    async fn rebuild(&self, partial: bool) -> Rebuilt {
        self.rebuilder.rebuild(DAY, partial, |_, _| ()).await.unwrap()
    }
}

#[tokio::test]
async fn a_batch_that_is_delivered_again_counts_once() {
    let world = World::new("UTC").await;
    let batch = Batch::of(1, &(0..600).map(|link| (link, NOON)).collect::<Vec<_>>());
    world.count(&[&batch, &batch]).await;
    world.count(&[&batch]).await;
    assert_eq!([world.clicks(0).await, world.clicks(599).await], [1, 1]);

    world.archive(&batch).await;
    world.archive(&batch).await;
    assert_eq!(world.rebuild(false).await, Rebuilt::Replaced { events: 600, duplicates: 600, links_kept: 0 });
    assert_eq!(world.clicks(0).await, 1);
}

#[tokio::test]
async fn a_gentle_flush_rests_only_between_transactions_and_no_longer_than_it_may() {
    let (world, most) = (World::new("UTC").await, std::time::Duration::from_millis(3));
    let rollups = RollupWriter::new(world.rebuilder.store.clone(), world.rebuilder.calendar.clone(), Arc::default());
    rollups.accept(&Batch::of(1, &[(0, NOON)]));
    assert!(rollups.flush_gently(most).await.unwrap().is_zero());

    rollups.accept(&Batch::of(100, &(0..1100).map(|link| (link, NOON)).collect::<Vec<_>>()));
    let rested = rollups.flush_gently(most).await.unwrap();
    assert!(!rested.is_zero(), "{rested:?}");
    assert!(rested <= most, "{rested:?}");
    assert_eq!([world.clicks(0).await, world.clicks(1099).await], [2, 1]);
}

#[tokio::test]
async fn days_and_hours_are_cut_by_each_event_s_own_time_across_a_clock_change() {
    let world = World::new("Europe/Berlin").await;
    // 26 October has 25 hours there: 02:30 comes twice.
    let times = [
        "2025-10-25T22:00:00Z",
        "2025-10-26T00:30:00Z",
        "2025-10-26T01:30:00Z",
        "2025-10-26T22:59:59Z",
        "2025-10-26T23:00:00Z",
    ];
    let (batch, late) = (Batch::of(10, &times.map(|time| (1, time))), Batch::of(20, &[(1, "2025-10-25T21:59:59Z")]));
    for batch in [&batch, &late] {
        world.count(&[batch]).await;
        world.archive(batch).await;
    }
    let range = DayRange::ending(date(2025, 10, 27), 3);
    let stats = world.stats(1, range, "2025-10-27T21:30:00Z").await;
    assert_eq!(stats.current.days.iter().map(|day| day.clicks).collect::<Vec<_>>(), [1, 4, 1]);
    let hours: Vec<String> = stats.hours.iter().flatten().map(|hour| hour.hour.strftime("%d %H").to_string()).collect();
    assert_eq!(hours, ["25 22", "26 00", "26 01", "26 22", "26 23"]);
    for other in [DayRange::ending(date(2025, 10, 27), 30), DayRange::ending(date(2025, 10, 26), 30)] {
        assert_eq!(world.stats(1, other, "2025-10-27T21:30:00Z").await.hours, stats.hours, "{other:?}");
    }
    assert_eq!(world.rebuilder.archive.days().await.unwrap(), range.days().collect::<Vec<_>>());
}

#[tokio::test]
async fn a_rebuild_in_many_passes_gives_the_same_figures() {
    let mut world = World::new("UTC").await;
    let batch = Batch::of(1, &(0..900).map(|n| (n * 7 % 300, NOON)).collect::<Vec<_>>());
    world.archive(&batch).await;
    world.rebuilder.max_bytes = 20_000;
    let mut passes = 0;
    world.rebuilder.rebuild(DAY, false, |_, _| passes += 1).await.unwrap();
    assert!(passes > 5);
    for link in 0..300 {
        let stats = world.stats(link, DayRange::ending(DAY, 1), NOON).await;
        assert_eq!((stats.current.counts.clicks, stats.current.counts.unique_visitors), (3, Some(3)));
    }
}

#[tokio::test]
async fn an_archive_that_lacks_events_replaces_nothing_good() {
    let world = World::new("UTC").await;
    assert_eq!(world.rebuild(false).await, Rebuilt::Empty);
    let (kept, lost) = (Batch::of(10, &[(1, NOON), (2, NOON)]), Batch::of(20, &[(2, NOON)]));
    world.count(&[&kept, &lost]).await;
    assert_eq!(world.rebuild(true).await, Rebuilt::Incomplete { archived: 0, counted: 3 });
    world.archive(&kept).await;
    std::fs::write(world.folder.path().join("clicks/day=2025-06-01/1-1-1.jsonl.zst"), "damaged").unwrap();
    assert_eq!(world.rebuild(false).await, Rebuilt::Incomplete { archived: 2, counted: 3 });
    assert_eq!(world.rebuild(true).await, Rebuilt::Replaced { events: 2, duplicates: 0, links_kept: 1 });
    assert_eq!([world.clicks(1).await, world.clicks(2).await], [1, 2]);
}

#[tokio::test]
async fn a_closed_day_is_repaired_and_counts_that_were_held_up_are_not_added_on_top() {
    let world = World::new("UTC").await;
    let (early, held_up) = (Batch::of(10, &[(1, NOON)]), Batch::of(20, &[(1, NOON), (1, NOON)]));
    world.count(&[&early]).await;
    world.archive(&early).await;
    world.archive(&held_up).await;
    world.rebuilder.repair(DAY).await.unwrap();
    assert_eq!(world.clicks(1).await, 3);
    world.count(&[&held_up]).await;
    assert_eq!(world.clicks(1).await, 3);
    world.count(&[&Batch::of(30, &[(1, "2025-06-01T13:00:00Z")])]).await;
    assert_eq!(world.clicks(1).await, 4);
}

#[tokio::test]
async fn retention_drops_whole_days_of_the_archive_and_no_rollups() {
    let world = World::new("UTC").await;
    let batch = Batch::of(1, &[(1, NOON), (1, "2025-06-02T00:00:00Z")]);
    world.count(&[&batch]).await;
    world.archive(&batch).await;
    let listed = world.rebuilder.archive.files(DAY).await.unwrap();
    world.rebuilder.archive.drop_days_before(date(2025, 6, 2)).await.unwrap();
    // A repair may be in the middle of that day.
    assert_eq!(world.rebuilder.read(&listed, LinkId(0), &mut |_, _| ()).await.unwrap().events, 0);
    assert_eq!(world.rebuilder.archive.days().await.unwrap(), [date(2025, 6, 2)]);
    assert_eq!(world.clicks(1).await, 1);
}
