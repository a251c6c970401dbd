//! What a message says of its events in a header, so that it can be archived without being read.

use async_nats::HeaderMap;
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};

use crate::{calendar::Calendar, event::Event};

const HEADER: &str = "Linkwren-Span";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Span {
    pub events: u64,
    from: Timestamp,
    to: Timestamp,
}

impl Span {
    pub fn of(events: &[Event]) -> Self {
        let times = || events.iter().map(|event| event.time);
        Self {
            events: events.len() as u64,
            from: times().min().unwrap_or_default(),
            to: times().max().unwrap_or_default(),
        }
    }

    /// `None` for a message from 0.1.0.
    pub fn of_message(message: &async_nats::Message) -> Option<Self> {
        serde_json::from_str(message.headers.as_ref()?.get(HEADER)?.as_str()).ok()
    }

    pub fn add_to(self, headers: &mut HeaderMap) {
        headers.insert(HEADER, serde_json::to_string(&self).unwrap_or_default());
    }

    pub fn only_day(self, calendar: &Calendar) -> Option<Date> {
        Some(calendar.day(self.from)).filter(|day| *day == calendar.day(self.to))
    }
}
