//! Tells a connection that is in use from one that has fallen silent, or whose visitor has gone.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::body::{Body, HttpBody};
use http_body_util::BodyExt;
use tokio::{sync::Notify, time::sleep};

/// For the head of the first request.
const FIRST_REQUEST: Duration = Duration::from_secs(10);

/// A connection on which nothing has begun or ended for this long is closed, at the latest after twice as long. That
/// covers later heads that come slowly and answers that are not read, with no timer on each request.
pub(super) const IDLE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Activity {
    begun: AtomicU64,
    ended: AtomicU64,
    departed: Notify,
}

/// Counts a request as ended even if its client gave up on it.
pub(super) struct UnderWay(Arc<Activity>);

impl Drop for UnderWay {
    fn drop(&mut self) {
        self.0.ended.fetch_add(1, Relaxed);
    }
}

impl UnderWay {
    pub fn begin(activity: &Arc<Activity>) -> Self {
        activity.begun.fetch_add(1, Relaxed);
        Self(activity.clone())
    }

    pub fn note_departure(&self) {
        self.0.departed.notify_one();
    }

    /// Each piece of a streamed answer counts as a request of its own, so a download lasts for as long as it moves.
    pub fn follow(self, body: Body) -> Body {
        if body.size_hint().exact().is_some() {
            return body;
        }
        let activity = self.0.clone();
        Body::new(body.map_frame(move |frame| {
            activity.note_progress();
            frame
        }))
    }
}

impl Activity {
    pub fn has_had_a_request(&self) -> bool {
        self.begun.load(Relaxed) > 0
    }

    pub fn note_progress(&self) {
        self.begun.fetch_add(1, Relaxed);
        self.ended.fetch_add(1, Relaxed);
    }

    pub async fn departure(&self) {
        self.departed.notified().await;
    }

    pub async fn falls_silent(&self) {
        let (mut wait, mut seen) = (FIRST_REQUEST, 0);
        loop {
            sleep(wait).await;
            let ended = self.ended.load(Relaxed);
            if ended == seen && ended == self.begun.load(Relaxed) {
                return;
            }
            (wait, seen) = (IDLE, ended);
        }
    }
}
