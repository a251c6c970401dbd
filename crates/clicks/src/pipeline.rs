//! Keeps clicks moving. The rollups and the archive each hold their own backlog and write in their own loop, so
//! either can fail without the other.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use http::HeaderName;
use linkwren_store::{Space, Store};
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    calendar::Calendar,
    drops::{DropReason, Drops},
    error::{ClickError, Result},
    ingest::{Anonymiser, Buffer, Profiler},
    sinks::{Archive, ArchiveWriter, ClickLog, Publisher, RollupWriter, WebhookFeed},
};

const BATCH_EVERY: Duration = Duration::from_millis(250);
/// Under load batches come sooner, to stay about this large. They then fit the processor's cache, and memory is reused.
const BATCH_CLICKS: usize = 3000;
const SOONEST_BATCH: Duration = Duration::from_millis(25);
const ROLLUP_EVERY: Duration = Duration::from_secs(2);
const ARCHIVE_EVERY: Duration = Duration::from_secs(15);
/// Under load, flushes are spaced so that they take a twenty-fifth of the time, within the longest period.
const PAUSE_PER_WORK: u32 = 25;
/// From the start of one flush to that of the next. Counts are called late after a minute, which leaves a flush 15 s.
const LONGEST_PERIOD: Duration = Duration::from_secs(45);
/// How much of its pause a flush of many links may take early, between its transactions.
const MOST_REST: Duration = Duration::from_secs(4);
const RETRY_AFTER: Duration = Duration::from_secs(1);
const LAST_FLUSH: Duration = Duration::from_secs(15);
/// For the counts of very many links, so long as they are being written. The server waits a little longer for its jobs.
const LONGEST_LAST_FLUSH: Duration = Duration::from_secs(25);

/// Where a node's batches go.
enum Sink {
    Here {
        rollups: RollupWriter,
        archive: ArchiveWriter,
    },
    /// Workers do the rest.
    Log(Publisher),
}

pub struct Pipeline {
    pub buffer: Arc<Buffer>,
    pub profiler: Arc<Profiler>,
    pub drops: Arc<Drops>,
    anonymiser: Mutex<Anonymiser>,
    sink: Sink,
    webhooks: WebhookFeed,
    store: Store,
    /// When the last flush that succeeded began.
    counted_until: Mutex<Instant>,
}

impl Pipeline {
    pub fn new(
        store: Store,
        archive: Archive,
        calendar: Calendar,
        anonymiser: Anonymiser,
        country_header: Option<HeaderName>,
        log: Option<ClickLog>,
    ) -> Self {
        let drops = Arc::new(Drops::default());
        let sink = match log {
            Some(log) => Sink::Log(Publisher::new(log, drops.clone())),
            None => Sink::Here {
                rollups: RollupWriter::new(store.clone(), calendar.clone(), drops.clone()),
                archive: ArchiveWriter::new(archive, calendar, drops.clone()),
            },
        };
        Self {
            profiler: Arc::new(anonymiser.profiler(country_header.clone())),
            buffer: Arc::new(Buffer::new(country_header, drops.clone())),
            anonymiser: Mutex::new(anonymiser),
            sink,
            webhooks: WebhookFeed::new(store.clone(), drops.clone()),
            store,
            counted_until: Mutex::new(Instant::now()),
            drops,
        }
    }

    /// Runs until told to stop, and then flushes.
    pub async fn run(self: Arc<Self>, stop: CancellationToken) {
        let target = if matches!(self.sink, Sink::Log(_)) { "broker" } else { "database" };
        let collecting = async {
            let mut pause = BATCH_EVERY;
            while stop.run_until_cancelled(sleep(pause)).await.is_some() {
                let share = BATCH_CLICKS as f64 / self.collect().await.max(1) as f64;
                pause = pause.mul_f64(share).clamp(SOONEST_BATCH, BATCH_EVERY);
            }
            self.collect().await;
        };
        let counts_are_crowded = || matches!(&self.sink, Sink::Here { rollups, .. } if rollups.waiting() > 0);
        let archive_is_crowded = || matches!(&self.sink, Sink::Here { archive, .. } if archive.is_crowded());
        let counting = keep_flushing(target, ROLLUP_EVERY, counts_are_crowded, || self.flush_counts());
        let archiving = keep_flushing("archive", ARCHIVE_EVERY, archive_is_crowded, || async {
            self.flush_archive().await.map(|()| Duration::ZERO)
        });
        tokio::select! {
            () = collecting => {}
            _ = async { tokio::join!(counting, archiving, self.webhooks.run()) } => {}
        }

        let _ = tokio::join!(
            timeout(LONGEST_LAST_FLUSH, self.write_last_counts()),
            timeout(LAST_FLUSH, self.flush_archive()),
            timeout(LAST_FLUSH, self.webhooks.flush())
        );
        let unwritten = match &self.sink {
            Sink::Here { rollups, archive } => rollups.abandon().max(archive.abandon().await),
            Sink::Log(publisher) => publisher.abandon(),
        };
        self.drops.add(DropReason::Shutdown, unwritten);
    }

    /// How far the counts may be behind.
    pub fn lag(&self) -> Duration {
        self.counted_until.lock().elapsed()
    }

    async fn write_counts(&self, most_rest: Duration) -> Result<Duration> {
        match &self.sink {
            Sink::Here { rollups, .. } => rollups.flush_gently(most_rest).await,
            Sink::Log(publisher) => publisher.flush().await.map(|()| Duration::ZERO),
        }
    }

    async fn write_last_counts(&self) {
        let waiting = || if let Sink::Here { rollups, .. } = &self.sink { rollups.waiting() } else { 0 };
        let stalled = async {
            sleep(LAST_FLUSH - RETRY_AFTER).await;
            loop {
                let before = waiting();
                sleep(RETRY_AFTER).await;
                if waiting() == before {
                    break;
                }
            }
        };
        tokio::select! {
            _ = self.write_counts(Duration::ZERO) => {}
            () = stalled => {}
        }
    }

    async fn flush_counts(&self) -> Result<Duration> {
        if self.store.database_space() == Space::Critical {
            return Err(ClickError::DiskLow);
        }
        let began = Instant::now();
        let rested = self.write_counts(MOST_REST).await?;
        *self.counted_until.lock() = began;
        Ok(rested)
    }

    async fn flush_archive(&self) -> Result<()> {
        match &self.sink {
            Sink::Here { archive, .. } if archive.lacks_room(&self.store) => Err(ClickError::DiskLow),
            Sink::Here { archive, .. } => archive.flush().await,
            Sink::Log(_) => Ok(()),
        }
    }

    /// Makes a batch of what the buffer holds, on a thread that serves no requests. Returns its size.
    async fn collect(self: &Arc<Self>) -> usize {
        let Some(clicks) = self.buffer.drain() else { return 0 };
        let (pipeline, size) = (self.clone(), clicks.iter().len());
        let work = tokio::task::spawn_blocking(move || {
            let batch = pipeline.anonymiser.lock().batch(&clicks);
            match &pipeline.sink {
                Sink::Here { rollups, archive } => {
                    rollups.accept(&batch);
                    archive.accept(&batch);
                }
                Sink::Log(publisher) => publisher.accept(&batch),
            }
            pipeline.webhooks.accept(batch);
        });
        if let Err(error) = work.await {
            tracing::error!(%error, "a batch of clicks was lost");
        }
        size
    }
}

/// `flush` returns how much of its time it spent resting.
async fn keep_flushing<F: Future<Output = Result<Duration>>>(
    target: &str,
    every: Duration,
    crowded: impl Fn() -> bool,
    flush: impl Fn() -> F,
) {
    let (mut pause, mut failing) = (every, false);
    loop {
        let rested = Instant::now();
        while rested.elapsed() < pause && (failing || !crowded()) {
            sleep(BATCH_EVERY).await;
        }
        let began = Instant::now();
        let outcome = flush().await;
        pause = match &outcome {
            Ok(_) if failing => {
                tracing::info!("clicks are reaching the {target} again");
                every
            }
            Ok(rested) => {
                let took = began.elapsed();
                let pause = (took.saturating_sub(*rested) * PAUSE_PER_WORK).max(every).saturating_sub(*rested);
                pause.min(LONGEST_PERIOD.saturating_sub(took).max(every))
            }
            Err(_) if failing => RETRY_AFTER,
            Err(error) => {
                tracing::warn!(%error, "clicks are waiting for the {target}");
                RETRY_AFTER
            }
        };
        failing = outcome.is_err();
    }
}
