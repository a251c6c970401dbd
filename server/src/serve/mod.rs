//! `linkwren serve`: puts together the parts that this process's roles need, and takes them apart again.

mod banner;
mod clicks;
mod screening;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use jiff::Timestamp;
use linkwren_app::Site;
use linkwren_clicks::{Archive, ArchiveLocation, Buffer};
use linkwren_redirect::Resolver;
use linkwren_services::Services;
use linkwren_store::Store;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    api, assets,
    http::{self, Dispatcher, Health, Proxies, Web},
    jobs::Jobs,
    sessions,
    settings::{NodeRole, Settings},
};

pub async fn run(settings: &Settings, store: Store) -> Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let services = Arc::new(Services::new(store.clone(), settings.policy()).await?);
    // Before anything reads the counter, since this may be a restored copy.
    services.tend_counter().await?;
    let set_up_link = if settings.runs(NodeRole::Web) { services.set_up_link().await? } else { None };
    let listener = http::bind(settings.listen)
        .with_context(|| format!("cannot listen on {} (the `listen` setting)", settings.listen))?;

    let jobs = Jobs::default();
    start_upkeep(settings, &store, &services, &jobs);
    if settings.runs(NodeRole::Web) || settings.runs(NodeRole::Worker) {
        screening::start(settings, &services, &jobs).await?;
    }
    let archive = Archive::open(&settings.clicks.archive).context("`archive_url`")?;
    // No other node can prune a folder on this one.
    if settings.runs(NodeRole::Worker) || matches!(settings.clicks.archive, ArchiveLocation::Folder(_)) {
        clicks::start_upkeep(settings, &store, archive.clone(), &jobs);
    }
    let (mut redirects, mut drops) = (None, None);
    if settings.runs(NodeRole::Redirect) {
        let pipeline = clicks::start_pipeline(settings, &store, archive, &jobs).await?;
        redirects = Some(start_redirects(settings, &store, pipeline.buffer.clone(), &jobs).await?);
        drops = Some(pipeline.drops.clone());
    }
    let dispatcher = Dispatcher {
        redirects,
        web: settings.runs(NodeRole::Web).then(|| web(settings, &store, &services)).transpose()?,
        health: Health::new(store, drops),
        proxies: Proxies::new(settings.trusted_proxies.clone()),
    };
    banner::print(settings, set_up_link.as_deref())?;

    let told_to_stop = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping");
    };
    http::serve(listener, Arc::new(dispatcher), told_to_stop).await;
    // Only now, so that the last requests' clicks are flushed too.
    jobs.stop().await;
    Ok(())
}

fn start_upkeep(settings: &Settings, store: &Store, services: &Arc<Services>, jobs: &Jobs) {
    jobs.every("counter", Duration::from_secs(5), services, |services| async move { services.tend_counter().await });
    if settings.runs(NodeRole::Worker) {
        jobs.every(
            "sweep",
            Duration::from_secs(600),
            store,
            |store| async move { store.sweep(Timestamp::now()).await },
        );
    }
}

async fn start_redirects(
    settings: &Settings,
    store: &Store,
    clicks: Arc<Buffer>,
    jobs: &Jobs,
) -> Result<linkwren_redirect::Router> {
    let resolver = Arc::new(Resolver::new(store.clone()).await?);
    // The same after a restart, so that a node takes its own place in the list of nodes.
    let node = format!("{} {}", gethostname::gethostname().to_string_lossy(), settings.listen);
    jobs.always("change feed", {
        let resolver = resolver.clone();
        move || linkwren_redirect::follow(resolver.clone())
    });
    jobs.with_clean_up("feed position", {
        let store = store.clone();
        move |stop| linkwren_redirect::report_position(store.clone(), node.clone(), stop)
    });

    let options = linkwren_redirect::Options {
        addresses: settings.addresses.clone(),
        max_age: settings.redirect_max_age,
        root_redirect: settings.root_redirect.clone(),
        names_dashboard: settings.is_local(),
    };
    Ok(linkwren_redirect::Router::new(resolver, clicks, options))
}

fn web(settings: &Settings, store: &Store, services: &Arc<Services>) -> Result<Web> {
    let (api, openapi) = api::router(services.clone())?;
    let bundle = assets::bundle()?;
    let pages = linkwren_app::router(Site { services: services.clone(), bundle: bundle.clone(), openapi })
        .layer(sessions::layer(store.clone(), settings.addresses.dashboard.scheme() == "https"));
    Ok(Web { addresses: settings.addresses.clone(), api, dashboard: assets::router(&bundle).fallback_service(pages) })
}
