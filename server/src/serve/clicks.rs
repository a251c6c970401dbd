//! The click path's part of a server.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use jiff::Timestamp;
use linkwren_clicks::{Anonymiser, Archive, Calendar, Countries, CrawlerRanges, Pipeline, Rebuilder};
use linkwren_domain::stats::shift;
use linkwren_store::Store;

use crate::{jobs::Jobs, lists::List, settings::Settings};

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
        list.start("crawler_ranges", settings.feed_refresh, jobs).await?;
    }
    let anonymiser = Anonymiser::new(store.secret("visitors").await?, countries.unwrap_or_default(), crawlers);
    let calendar = Calendar(settings.time_zone.clone());
    let pipeline =
        Arc::new(Pipeline::new(store.clone(), archive, calendar, anonymiser, settings.clicks.country_header.clone()));
    let running = pipeline.clone();
    jobs.with_clean_up("clicks", move |stop| running.clone().run(stop));
    Ok(pipeline)
}

/// Rebuilds closed days that lost events, and drops the archive's oldest days.
pub fn start_upkeep(settings: &Settings, store: &Store, archive: Archive, jobs: &Jobs) {
    let (calendar, kept) = (Calendar(settings.time_zone.clone()), i64::from(settings.clicks.archive_days));
    let rebuilder = Arc::new(Rebuilder::new(store.clone(), archive.clone(), calendar.clone()));
    let started = Timestamp::now();
    jobs.every("click archive", UPKEEP_EVERY, move || {
        let (rebuilder, archive, today) = (rebuilder.clone(), archive.clone(), calendar.day(Timestamp::now()));
        let just_started = started.duration_until(Timestamp::now()).unsigned_abs() < UPKEEP_EVERY;
        async move {
            let repaired =
                rebuilder.repair(if just_started { jiff::civil::Date::MIN } else { shift(today, -REPAIR_DAYS) }).await;
            if kept > 0 {
                archive.drop_days_before(shift(today, -kept)).await?;
            }
            repaired
        }
    });
}
