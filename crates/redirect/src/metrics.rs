//! What the short host counts about itself. Nothing is labelled by code.

use std::time::Duration;

use http::StatusCode;
use prometheus_client::{
    metrics::{
        counter::Counter,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

const OUTCOMES: [&str; 6] = ["redirected", "page", "not_found", "gone", "unavailable", "other"];
const LAYERS: [&str; 3] = ["mapping", "denylist", "state"];

/// For the changed links, a hit is a link that must go on to the state cache. Metrics label that layer `denylist`.
#[derive(Clone, Copy)]
pub(crate) enum Layer {
    Mapping,
    ChangedLinks,
    State,
}

pub struct Metrics {
    outcomes: [Counter; OUTCOMES.len()],
    /// Misses and hits.
    lookups: [[Counter; 2]; LAYERS.len()],
    pub scanner_rejections: Counter,
    pub(crate) store_reads: Counter,
    pub(crate) batched: Counter,
    latency: Histogram,
    nanoseconds: Counter,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        Self {
            outcomes: Default::default(),
            lookups: Default::default(),
            scanner_rejections: Counter::default(),
            store_reads: Counter::default(),
            batched: Counter::default(),
            latency: Histogram::new(exponential_buckets(0.000_025, 4.0, 9)),
            nanoseconds: Counter::default(),
        }
    }

    pub(crate) fn answered(&self, status: StatusCode, took: Duration) {
        let status = if status == StatusCode::SEE_OTHER { StatusCode::FOUND } else { status };
        let outcome = [302, 200, 404, 410, 503].iter().position(|known| status == *known);
        self.outcomes[outcome.unwrap_or(OUTCOMES.len() - 1)].inc();
        self.latency.observe(took.as_secs_f64());
        self.nanoseconds.inc_by(took.as_nanos() as u64);
    }

    pub fn mean_latency(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.get() / self.outcomes().map(|(_, count)| count).sum::<u64>().max(1))
    }

    /// Passes `hit` through.
    pub(crate) fn looked_up(&self, layer: Layer, hit: bool) -> bool {
        self.lookups[layer as usize][usize::from(hit)].inc();
        hit
    }

    pub fn outcomes(&self) -> impl Iterator<Item = (&'static str, u64)> {
        OUTCOMES.into_iter().zip(self.outcomes.iter().map(Counter::get))
    }

    /// Each layer with its hits and its look-ups.
    pub fn layers(&self) -> impl Iterator<Item = (&'static str, u64, u64)> {
        LAYERS
            .into_iter()
            .zip(&self.lookups)
            .map(|(layer, [misses, hits])| (layer, hits.get(), hits.get() + misses.get()))
    }

    pub fn register(&self, registry: &mut Registry) {
        registry.register("redirect_seconds", "Time to answer a request on the short host", self.latency.clone());
        registry.register(
            "scanner_rejections",
            "Guessed codes turned away without IO",
            self.scanner_rejections.clone(),
        );
        registry.register("batched_answers", "Answers to busy connections, given in batches", self.batched.clone());
        registry.register("store_reads", "Links read from the database for the short host", self.store_reads.clone());
    }
}
