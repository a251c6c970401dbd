//! `GET /health`.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use linkwren_clicks::Drops;
use linkwren_store::Store;
use serde_json::json;
use tokio::sync::Mutex;

const LONGEST_PROBE: Duration = Duration::from_secs(1);
/// The route is public, so however often it is asked, the database is asked no more often than this.
const PROBE_LASTS: Duration = Duration::from_millis(500);

pub struct Health {
    store: Store,
    /// Present on a node that redirects.
    drops: Option<Arc<Drops>>,
    last_probe: Mutex<Option<(Instant, bool)>>,
}

impl Health {
    pub fn new(store: Store, drops: Option<Arc<Drops>>) -> Self {
        Self { store, drops, last_probe: Mutex::new(None) }
    }

    async fn database_answers(&self) -> bool {
        let mut last = self.last_probe.lock().await;
        if let Some((_, answers)) = last.filter(|(at, _)| at.elapsed() < PROBE_LASTS) {
            return answers;
        }
        let probe = async { self.store.read().await?.newest_change().await };
        let answers = matches!(tokio::time::timeout(LONGEST_PROBE, probe).await, Ok(Ok(_)));
        *last = Some((Instant::now(), answers));
        answers
    }

    pub async fn answer(&self) -> Response {
        let cause = "the database is unreachable";
        let (status, mut body) = match (self.database_answers().await, self.drops.is_some()) {
            (true, _) => (StatusCode::OK, json!({"status": "ok"})),
            // Cached links still redirect, so a balancer should keep this node.
            (false, true) => (StatusCode::OK, json!({"status": "degraded", "cause": cause})),
            (false, false) => (StatusCode::SERVICE_UNAVAILABLE, json!({"status": "down", "cause": cause})),
        };
        if let Some(drops) = &self.drops {
            body["clicks_dropped"] = drops.counts().map(|(reason, count)| (reason.as_str(), count)).collect();
        }
        (status, [(header::CACHE_CONTROL, "no-store")], Json(body)).into_response()
    }
}
