//! `linkwren serve`: puts together the parts that this process's roles need, and takes them apart again.

mod banner;
mod ports;
mod shutdown;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use linkwren_app::AppState;
use linkwren_clicks::{Archive, ClickLog};
use linkwren_redirect::{CheckPassword, Guess, Resolver};
use linkwren_services::{Services, VisitLimit, health::Schedule, outbound::Outbound};
use linkwren_store::{DependencyKind, Disk, Location, Space, Store};

use self::ports::Ports;
pub use self::shutdown::Shutdown;
use crate::{
    api,
    http::{Dispatcher, Proxies, Web, assets, sessions},
    installation,
    jobs::{Jobs, accounts, backups, clickhouse, clicks, edge_purge, leader, partitions, screening, webhooks},
    monitor::{CertificateWatch, Monitor, Observations, Redirecting},
    settings::{NodeRole, Settings},
};

const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);
const NOTE_TIMEOUT: Duration = Duration::from_secs(1);
const HEARTBEAT_EVERY: Duration = Duration::from_secs(5);
const PROBE_EVERY: Duration = Duration::from_secs(60);
const DISK_CHECK_EVERY: Duration = Duration::from_millis(500);
const SWEEP_EVERY: Duration = Duration::from_secs(600);
const MISPRINTS_EVERY: Duration = Duration::from_secs(3);
const DESTINATIONS_EVERY: Duration = Duration::from_secs(2);
const INDEX_EVERY: Duration = Duration::from_secs(5);
const STORED_JOB_CHECK_EVERY: Duration = Duration::from_secs(1);

/// Serves until `shutdown`, and returns once requests have been answered and clicks flushed.
pub async fn run(settings: &Settings, shutdown: Shutdown) -> Result<()> {
    let (folder, disk) = (&settings.data_dir, Arc::new(settings.disk()?));
    // Before the database is opened, since on a full disk this is what makes room for that.
    disk.refresh().with_context(|| format!("`data_dir`: cannot write in {}", folder.display()))?;
    let store = installation::open(settings).await?;
    let store = settings.cluster.replica_url.iter().try_fold(store, |store, url| store.with_replica(url))?;
    store.watch_disk(disk.clone());

    let jobs = Jobs::default();
    let outcome = serve(settings, &store, disk, &jobs, shutdown).await;
    // Only now, so that the last requests' clicks are flushed too.
    jobs.stop().await;
    let _ = tokio::time::timeout(NOTE_TIMEOUT, installation::note_use(folder, &store)).await;
    let _ = tokio::time::timeout(CLOSE_TIMEOUT, store.close()).await;
    outcome
}

async fn serve(settings: &Settings, store: &Store, disk: Arc<Disk>, jobs: &Jobs, shutdown: Shutdown) -> Result<()> {
    let services = Arc::new(settings.services(store.clone()).await?);
    // Before anything reads the counter, since this may be a restored copy. If it cannot be written, redirects must
    // still start; no code is issued until it has been.
    if let Err(error) = services.links.heartbeat().await {
        tracing::error!(%error, "starting without being able to write");
    }
    let replay = services.moderation.replay_journal(&[&settings.operations.backup_dir]).await;
    match store.dependencies.register(DependencyKind::Journal, "replay").record(replay) {
        Ok(0) => {}
        Ok(repeated) => tracing::info!(repeated, "repeated the takedowns and deletions that came after the backup"),
        Err(error) => tracing::error!(%error, "later takedowns are not repeated yet; the next start tries again"),
    }
    services.domains.require_no_clash().await?;
    if let Err(error) = services.domains.remember_main_host().await {
        tracing::warn!(%error, "cannot note the name in `short_url`, which must be known if that changes");
    }
    let setup_link = if settings.runs(NodeRole::Web) { services.accounts.setup_link().await? } else { None };
    if settings.runs(NodeRole::Web) || settings.runs(NodeRole::Worker) {
        screening::start(settings, &services, &store.dependencies, jobs).await?;
    }
    let certificates =
        Arc::new(CertificateWatch::new(store.dependencies.clone(), settings.operations.certificates.is_some()));
    let ports = Ports::open(settings, &services.domains, &certificates, jobs, shutdown).await?;

    let archive = Archive::open(&settings.clicks.archive).context("`archive_url`")?;
    let archive = archive.watched_as(store.dependencies.register(DependencyKind::Archive, ""));
    partitions::start(store, jobs);
    clickhouse::start(store, jobs).await;
    let log = clicks::start_log(settings, store, &archive, jobs).await?;
    clicks::start_upkeep(settings, store, &archive, jobs);
    if settings.runs(NodeRole::Worker) {
        leader::start(store, settings.node_name(), jobs);
        accounts::start(&services, store, jobs);
        webhooks::start(settings, &services, store, jobs);
        if !settings.cluster.purge.urls.is_empty() {
            edge_purge::start(&settings.cluster.purge, store, &services.outbound, jobs);
        }
    }
    let redirecting = match settings.runs(NodeRole::Redirect) {
        true => Some(start_redirects(settings, store, archive, log.clone(), &services.outbound, jobs).await?),
        false => None,
    };
    let redirects = redirecting.as_ref().map(|node| short_host(settings, node, services.clone()));
    if let Some(router) = &redirects {
        let parts = (router.misprints.clone(), store.clone());
        jobs.every(
            "misprints",
            MISPRINTS_EVERY,
            &parts,
            |(misprints, store)| async move { misprints.flush(&store).await },
        );
    }
    let backups = start_backups(settings, store, jobs);
    let monitor = Arc::new(Monitor {
        store: store.clone(),
        services,
        disk,
        redirecting,
        log,
        backups,
        certificates,
        node: settings.node_name(),
        observed: Observations::default(),
    });
    start_upkeep(settings, &monitor, jobs);

    let on_https = settings.operations.certificates.is_some() || settings.urls.short.scheme() == "https";
    let dispatcher = Dispatcher {
        redirects,
        web: settings.runs(NodeRole::Web).then(|| web(settings, &monitor)).transpose()?,
        monitor,
        visit_limit: VisitLimit::per_minute(settings.visits_per_minute),
        proxies: Proxies::new(settings.trusted_proxies.clone()),
        hsts: on_https.then(|| settings.operations.hsts.parse()).transpose()?,
    };
    if let Err(error) = banner::print(settings, setup_link.as_deref()) {
        tracing::warn!(%error, "cannot print the start-up message");
    }
    ports.serve(dispatcher).await;
    Ok(())
}

fn start_upkeep(settings: &Settings, monitor: &Arc<Monitor>, jobs: &Jobs) {
    jobs.every("heartbeat", HEARTBEAT_EVERY, monitor, Monitor::heartbeat);
    jobs.every(
        "data folder",
        HEARTBEAT_EVERY,
        &(settings.data_dir.clone(), monitor.store.clone()),
        |(folder, store)| async move { installation::note_use(&folder, &store).await },
    );
    jobs.every("probe", PROBE_EVERY, monitor, Monitor::probe);
    jobs.every("disk", DISK_CHECK_EVERY, &monitor.disk, |disk| async move {
        let before = disk.space();
        disk.refresh()?;
        match disk.space() {
            same if same == before => {}
            Space::Ample => tracing::info!("the disk has room again"),
            _ => tracing::error!(
                free_mib = disk.free() >> 20,
                "the disk is nearly full: the archive, backups and creation are stopped"
            ),
        }
        std::io::Result::Ok(())
    });
    if settings.runs(NodeRole::Worker) {
        jobs.scheduled("sweep", SWEEP_EVERY, &monitor.store, |store| async move { store.sweep().await });
        jobs.scheduled("search index", INDEX_EVERY, &monitor.store, |store| async move { store.index_links().await });
        jobs.scheduled("hand-overs", STORED_JOB_CHECK_EVERY, &monitor.services, |services| async move {
            services.workspaces.finish_hand_overs().await
        });
        jobs.scheduled("replacements", STORED_JOB_CHECK_EVERY, &monitor.services, |services| async move {
            services.links.finish_replacements().await
        });
        jobs.scheduled("undoing imports", STORED_JOB_CHECK_EVERY, &monitor.services, |services| async move {
            services.imports.finish_undoing().await
        });
    }
    if settings.runs(NodeRole::Worker) && settings.check_destinations {
        let parts = (monitor.services.clone(), Arc::<tokio::sync::Mutex<Schedule>>::default());
        jobs.scheduled("destination checks", DESTINATIONS_EVERY, &parts, |(services, schedule)| async move {
            services.health.check_due(&mut *schedule.lock().await).await
        });
    }
}

/// Returns where they go and how often, if the installation has scheduled backups.
fn start_backups(settings: &Settings, store: &Store, jobs: &Jobs) -> Option<(std::path::PathBuf, Duration)> {
    let operations = &settings.operations;
    let Location::Sqlite(database) = &settings.database else { return None };
    (!operations.backup_every.is_zero()).then(|| {
        if settings.runs(NodeRole::Worker) {
            backups::start(database, operations, store.dependencies.register(DependencyKind::Backups, ""), jobs);
        }
        (operations.backup_dir.clone(), operations.backup_every)
    })
}

async fn start_redirects(
    settings: &Settings,
    store: &Store,
    archive: Archive,
    log: Option<ClickLog>,
    outbound: &Arc<Outbound>,
    jobs: &Jobs,
) -> Result<Redirecting> {
    let clicks = clicks::start_pipeline(settings, store, archive, log, outbound, jobs).await?;
    let resolver = Arc::new(Resolver::new(store.clone(), settings.urls.main_host()).await?);
    let node = settings.node_name();
    // Before it serves, so that no change can be confirmed without it.
    if let Err(error) = linkwren_redirect::report(store, &node, Some(0)).await {
        tracing::warn!(%error, "cannot report this node");
    }
    let (warming, file) = (resolver.clone(), settings.data_dir.join("warm-codes"));
    jobs.with_clean_up("warm start", move |stop| linkwren_redirect::keep_warm(warming.clone(), file.clone(), stop));
    let (following, store) = (resolver.clone(), store.clone());
    jobs.always("change feed", move || linkwren_redirect::follow(following.clone()));
    jobs.with_clean_up("feed position", move |stop| {
        linkwren_redirect::report_position(store.clone(), node.clone(), stop)
    });
    Ok(Redirecting { resolver, clicks })
}

fn short_host(settings: &Settings, node: &Redirecting, services: Arc<Services>) -> linkwren_redirect::Router {
    let options = linkwren_redirect::Options {
        urls: settings.urls.clone(),
        max_age: settings.redirect_max_age,
        edge_max_age: settings.cluster.edge_max_age,
        root_redirect: settings.root_redirect.clone(),
        names_dashboard: settings.is_local(),
    };
    let check_password: CheckPassword = Box::new(move |Guess { link, address, password, hash }| {
        let services = services.clone();
        Box::pin(async move { services.links.passwords.admit(link, address, &password, hash).await })
    });
    let (clicks, profiler) = (node.clicks.buffer.clone(), node.clicks.profiler.clone());
    linkwren_redirect::Router::new(node.resolver.clone(), clicks, profiler, check_password, options)
}

fn web(settings: &Settings, monitor: &Arc<Monitor>) -> Result<Web> {
    let (services, watched, certificates) = (monitor.services.clone(), monitor.clone(), monitor.certificates.clone());
    let ((api, openapi), bundle) = (api::router(services.clone())?, assets::bundle()?);
    let state = AppState {
        services,
        bundle: bundle.clone(),
        openapi,
        is_demo: settings.is_demo,
        certificate_of: Box::new(move |host| certificates.state_of(host)),
        status_items: Box::new(move || {
            let monitor = watched.clone();
            Box::pin(async move { monitor.status_items().await })
        }),
    };
    let pages = linkwren_app::router(state)
        .layer(sessions::layer(monitor.store.clone(), settings.urls.dashboard.scheme() == "https"))
        .layer(axum::middleware::map_response(sessions::put_cookie_first));
    Ok(Web::new(
        settings.urls.clone(),
        settings.shlink_on_short_hosts,
        api,
        assets::router(&bundle).fallback_service(pages),
    ))
}
