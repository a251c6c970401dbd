//! The click path's part of a server.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use jiff::Timestamp;
use linkwren_clicks::{Anonymiser, Archive, Calendar, Countries, CrawlerRanges, Pipeline, Rebuilder};
use linkwren_domain::stats::shift;
use linkwren_store::Store;

use crate::{
    jobs::Jobs,
    lists::List,
    settings::{NodeRole, Settings},
};

const UPKEEP_EVERY: Duration = Duration::from_secs(900);
/// How far back the usual search for days that lost events goes. The one at start-up covers the whole archive.
const REPAIR_DAYS: i64 = 7;

pub async fn start_pipeline(
    settings: &Settings,
    store: &Store,
    archive: Archive,
    jobs: &Jobs,
) -> Result<Arc<Pipeline>> {
    let countries = settings.clicks.geoip_db.as_deref().map(Countries::from_file).transpose().context("`geoip_db`")?;
    let crawlers = Arc::new(CrawlerRanges::default());
    for (index, source) in settings.clicks.crawler_ranges.iter().enumerate() {
        let crawlers = crawlers.clone();
        let list = List::new(source.clone(), &settings.data_dir, move |json| crawlers.load(index, json));
        let tried = list.start("crawler_ranges", settings.feed_refresh, jobs).await?;
        // Redirects matter more than a few misjudged clicks, so a slow source is not waited for long.
        let _ = tokio::time::timeout(Duration::from_secs(1), tried.cancelled()).await;
    }
    let anonymiser = Anonymiser::new(store.secret("visitors").await?, countries.unwrap_or_default(), crawlers);
    let calendar = Calendar(settings.time_zone.clone());
    let pipeline =
        Arc::new(Pipeline::new(store.clone(), archive, calendar, anonymiser, settings.clicks.country_header.clone()));
    let running = pipeline.clone();
    jobs.with_clean_up("clicks", move |stop| running.clone().run(stop));
    Ok(pipeline)
}

/// Rebuilds closed days that lost events, on a worker, and drops the archive's oldest days.
struct Upkeep {
    rebuilder: Option<Rebuilder>,
    archive: Archive,
    calendar: Calendar,
    days_kept: i64,
    started: Timestamp,
}

pub fn start_upkeep(settings: &Settings, store: &Store, archive: Archive, jobs: &Jobs) {
    let calendar = Calendar(settings.time_zone.clone());
    let rebuilder =
        settings.runs(NodeRole::Worker).then(|| Rebuilder::new(store.clone(), archive.clone(), calendar.clone()));
    let upkeep = Upkeep {
        rebuilder,
        archive,
        calendar,
        days_kept: settings.clicks.archive_days.into(),
        started: Timestamp::now(),
    };
    jobs.every("click archive", UPKEEP_EVERY, &Arc::new(upkeep), Upkeep::run);
}

impl Upkeep {
    async fn run(self: Arc<Self>) -> linkwren_clicks::Result<()> {
        let (now, mut repaired) = (Timestamp::now(), Ok(()));
        let today = self.calendar.day(now);
        if let Some(rebuilder) = &self.rebuilder {
            let just_started = self.started.duration_until(now).unsigned_abs() < UPKEEP_EVERY;
            repaired =
                rebuilder.repair(if just_started { jiff::civil::Date::MIN } else { shift(today, -REPAIR_DAYS) }).await;
        }
        if self.days_kept > 0 {
            self.archive.drop_days_before(shift(today, -self.days_kept)).await?;
        }
        repaired
    }
}
