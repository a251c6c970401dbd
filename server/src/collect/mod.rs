//! `linkwren clicks collect`: counts the redirects that a cache gave by itself, from its log. They take the same path as
//! a node's own, so no address leaves this process.

mod line;

use std::{
    io::{BufRead, Read},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use axum::{Router, http::header, routing::get};
use linkwren_clicks::{Archive, ClickLog, Pipeline};
use linkwren_domain::text::count;
use linkwren_services::outbound::Outbound;
use linkwren_store::Store;
use prometheus_client::{
    metrics::{counter::Counter, gauge::ConstGauge},
    registry::Registry,
};

use self::line::{LineReader, Outcome};
use crate::{
    http::Proxies,
    jobs::{Jobs, clicks::start_pipeline},
    monitor::{METRICS_TYPE, counters, exposition, register_drops},
    output::print_line,
    serve::Shutdown,
    settings::Settings,
};

const MAX_LINE_BYTES: u64 = 64 << 10;
const BAD_LINES_LOGGED: u64 = 10;
const CROWDED_PAUSE: Duration = Duration::from_millis(20);

struct Collector {
    pipeline: Arc<Pipeline>,
    reader: LineReader,
    /// By [`Outcome`].
    lines: [Counter; Outcome::ALL.len()],
}

impl Collector {
    fn lines(&self, outcome: Outcome) -> u64 {
        self.lines[outcome as usize].get()
    }

    fn read(&self, mut log: impl BufRead) -> std::io::Result<()> {
        let mut line = Vec::new();
        for number in 1_u64.. {
            line.clear();
            let length = log.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
            let outcome = match length as u64 {
                0 => break,
                MAX_LINE_BYTES if !line.ends_with(b"\n") => {
                    log.skip_until(b'\n').map(|_| Err("it is too long".to_owned()))?
                }
                _ if line.trim_ascii().is_empty() => continue,
                _ => self.reader.record(&line, &self.pipeline.buffer),
            };
            if let Err(cause) = &outcome
                && self.lines(Outcome::Bad) < BAD_LINES_LOGGED
            {
                tracing::warn!("skipping line {number}: {cause}");
            }
            self.lines[outcome.unwrap_or(Outcome::Bad) as usize].inc();
            // Unlike a visitor, a log can wait.
            while self.pipeline.buffer.is_crowded() {
                std::thread::sleep(CROWDED_PAUSE);
            }
        }
        Ok(())
    }

    fn metrics(&self) -> String {
        let (mut registry, hits) = (Registry::with_prefix("linkwren"), self.lines(Outcome::Hit));
        let lines = Outcome::ALL.iter().map(|outcome| (vec![("result", outcome.to_string())], self.lines(*outcome)));
        counters(&mut registry, "edge_requests", "Lines of the cache's log", lines);
        register_drops(&mut registry, &self.pipeline.drops);
        let share = hits as f64 / (hits + self.lines(Outcome::Miss)).max(1) as f64;
        registry.register(
            "edge_hit_ratio",
            "The share of redirects that the cache gave by itself",
            ConstGauge::new(share),
        );
        let lag = ConstGauge::new(self.pipeline.lag().as_secs_f64());
        registry.register("click_lag_seconds", "How far the counts may be behind", lag);
        exposition(&registry)
    }
}

/// Until standard input ends, or a signal comes.
pub async fn run(settings: &Settings, store: Store, outbound: &Arc<Outbound>) -> Result<()> {
    let (stop, jobs, brokers) = (Shutdown::OnSignal.listen()?, Jobs::default(), &settings.cluster.nats_urls);
    let archive = Archive::open(&settings.clicks.archive).context("`archive_url`")?;
    let log = if brokers.is_empty() { None } else { Some(ClickLog::connect(brokers).await.context("`nats_url`")?) };
    let collector = Arc::new(Collector {
        pipeline: start_pipeline(settings, &store, archive, log, outbound, &jobs).await?,
        reader: LineReader {
            proxies: Proxies::new(settings.trusted_proxies.clone()),
            country_header: settings.clicks.country_header.clone(),
        },
        lines: Default::default(),
    });
    if let Some(address) = settings.operations.metrics_listen {
        let listener = tokio::net::TcpListener::bind(address).await.context("`metrics_listen`")?;
        let collector = collector.clone();
        let metrics = get(async move || ([(header::CONTENT_TYPE, METRICS_TYPE)], collector.metrics()));
        tokio::spawn(axum::serve(listener, Router::new().route("/metrics", metrics)).into_future());
    }
    // Not the runtime's own thread, which it would wait for at the end.
    let (reading, (ended, end)) = (collector.clone(), tokio::sync::oneshot::channel());
    std::thread::spawn(move || ended.send(reading.read(std::io::stdin().lock())));
    let outcome = stop.run_until_cancelled(end).await;
    jobs.stop().await;

    let [hits, misses, others, bad] =
        [Outcome::Hit, Outcome::Miss, Outcome::Other, Outcome::Bad].map(|it| collector.lines(it));
    print_line(format!(
        "Read {}, {misses} that Linkwren answered, {others} of other kinds and {}.",
        count(hits, "cached redirect"),
        count(bad, "bad line")
    ))?;
    let dropped: u64 = collector.pipeline.drops.counts().map(|(_, count)| count).sum();
    ensure!(dropped == 0, "{} could not be passed on", count(dropped, "click"));
    outcome.transpose()?.transpose().context("cannot read the log").map(drop)
}
