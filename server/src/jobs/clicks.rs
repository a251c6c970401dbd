//! The click path's part of a server.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, anyhow};
use jiff::{Timestamp, civil::Date};
use linkwren_clicks::{
    Anonymiser, Archive, ArchiveLocation, Calendar, ClickLog, Countries, CrawlerRanges, Pipeline, Rebuilder,
};
use linkwren_domain::analytics::shift;
use linkwren_services::outbound::Outbound;
use linkwren_store::{DependencyKind, Store};
use parking_lot::Mutex;

use super::{lists::List, runner::Jobs};
use crate::settings::{NodeRole, Settings};

const UPKEEP_EVERY: Duration = Duration::from_secs(900);
/// How far back the usual search for days that lost events goes. A worker's first covers the whole archive.
const REPAIR_DAYS: i64 = 7;
const WORKSPACE_ROLLUPS_EVERY: Duration = Duration::from_secs(5);
const CRAWLER_RANGES_WAIT: Duration = Duration::from_secs(1);
const CONSUMER_PAUSE: Duration = Duration::from_millis(300);
const GEOIP_CHECK_EVERY: Duration = Duration::from_secs(5);
const BROKER_CHECK_EVERY: Duration = Duration::from_secs(5);

pub async fn start_pipeline(
    settings: &Settings,
    store: &Store,
    archive: Archive,
    log: Option<ClickLog>,
    outbound: &Arc<Outbound>,
    jobs: &Jobs,
) -> Result<Arc<Pipeline>> {
    let countries = Arc::new(Countries::default());
    if let Some(file) = &settings.clicks.geoip_db {
        follow_geoip_file(file, &countries, store, jobs).context("`geoip_db`")?;
    }
    let crawlers = Arc::new(CrawlerRanges::default());
    for (index, source) in settings.clicks.crawler_ranges.iter().enumerate() {
        let crawlers = crawlers.clone();
        let list =
            List::new(source.clone(), &settings.data_dir, outbound.clone(), move |json| crawlers.load(index, json));
        let dependency = store.dependencies.register(DependencyKind::CrawlerRanges, list.name(index));
        let tried = list.start("crawler_ranges", settings.feed_refresh, dependency, jobs).await?;
        // Redirects matter more than a few misjudged clicks, so a slow source is not waited for long.
        let _ = tokio::time::timeout(CRAWLER_RANGES_WAIT, tried.cancelled()).await;
    }
    let anonymiser = Anonymiser::new(store.secret("visitors").await?, countries, crawlers);
    let (calendar, header) = (Calendar(settings.time_zone.clone()), settings.clicks.country_header.clone());
    let pipeline = Arc::new(Pipeline::new(store.clone(), archive, calendar, anonymiser, header, log));
    let running = pipeline.clone();
    jobs.with_clean_up("clicks", move |stop| running.clone().run(stop));
    Ok(pipeline)
}

/// Loads it now, and again whenever it changes.
fn follow_geoip_file(file: &Path, countries: &Arc<Countries>, store: &Store, jobs: &Jobs) -> Result<()> {
    let (file, countries, loaded) = (file.to_owned(), countries.clone(), Mutex::<Option<(SystemTime, u64)>>::default());
    let reload = Arc::new(move || {
        let version = file.metadata().and_then(|about| Ok((about.modified()?, about.len()))).ok();
        if version.is_none() || version != *loaded.lock() {
            countries.load(&file)?;
            tracing::info!(file = %file.display(), "loaded the countries");
            *loaded.lock() = version;
        }
        anyhow::Ok(())
    });
    reload()?;
    let parts = (reload, store.dependencies.register(DependencyKind::GeoIp, ""));
    jobs.every("geoip", GEOIP_CHECK_EVERY, &parts, |(reload, dependency)| async move {
        dependency.record(tokio::task::spawn_blocking(move || reload()).await?)
    });
    Ok(())
}

/// Connects to the click log, if there is one. Every worker takes a share of both its consumers.
pub async fn start_log(settings: &Settings, store: &Store, archive: &Archive, jobs: &Jobs) -> Result<Option<ClickLog>> {
    if settings.cluster.nats_urls.is_empty() {
        return Ok(None);
    }
    let log = ClickLog::connect(&settings.cluster.nats_urls).await.context("`nats_url`")?;
    let watched = (log.clone(), store.dependencies.register(DependencyKind::Broker, ""));
    jobs.always("broker", move || {
        let (log, dependency) = watched.clone();
        async move {
            loop {
                let backlog = tokio::time::timeout(BROKER_CHECK_EVERY, log.backlog()).await;
                let answer = backlog.map_or_else(|_| Err(anyhow!("it did not answer")), |backlog| Ok(backlog?));
                // A start finds it still connecting.
                let is_up = dependency.record(answer).is_ok();
                tokio::time::sleep(if is_up { BROKER_CHECK_EVERY } else { CONSUMER_PAUSE }).await;
            }
        }
    });
    if settings.runs(NodeRole::Worker) {
        let parts = (log.clone(), store.clone(), archive.clone(), Calendar(settings.time_zone.clone()));
        jobs.every("click rollups", CONSUMER_PAUSE, &parts, |(log, store, _, calendar)| async move {
            log.roll_up(store, calendar).await
        });
        jobs.every("click archiving", CONSUMER_PAUSE, &parts, |(log, store, archive, calendar)| async move {
            log.archive(store, archive, calendar).await
        });
    }
    Ok(Some(log))
}

/// Rebuilds closed days that lost events or predate filters, adds up stale workspace rollups, and drops the archive's oldest days.
pub fn start_upkeep(settings: &Settings, store: &Store, archive: &Archive, jobs: &Jobs) {
    let calendar = Calendar(settings.time_zone.clone());
    let repairing =
        (Rebuilder::new(store.clone(), archive.clone(), calendar.clone()), calendar.clone(), Mutex::new(Date::MIN));
    jobs.scheduled("click repair", UPKEEP_EVERY, &Arc::new(repairing), |state| async move {
        let (rebuilder, calendar, since) = &*state;
        let first = *since.lock();
        rebuilder.repair(first).await.map(|()| *since.lock() = shift(calendar.day(Timestamp::now()), -REPAIR_DAYS))
    });

    let refreshing = Arc::new(Rebuilder::new(store.clone(), archive.clone(), calendar.clone()));
    jobs.scheduled("workspace rollups", WORKSPACE_ROLLUPS_EVERY, &refreshing, |rebuilder| async move {
        rebuilder.refresh_workspaces(false).await
    });

    let keeping = (archive.clone(), store.clone(), calendar, i64::from(settings.clicks.archive_days));
    let prune = |(archive, store, calendar, days): (Archive, Store, Calendar, i64)| async move {
        archive.drop_days_before(shift(calendar.day(store.vouched_time().await?), -days)).await
    };
    match settings.clicks.archive {
        _ if settings.clicks.archive_days == 0 => {}
        // No other node can prune a folder on this one.
        ArchiveLocation::Folder(_) => jobs.every("click retention", UPKEEP_EVERY, &keeping, prune),
        ArchiveLocation::S3(_) => jobs.scheduled("click retention", UPKEEP_EVERY, &keeping, prune),
    }
}
