//! What is known of a click once its address is gone. An [`Event`] is also a line of the archive, so its fields are
//! a stored format: they can be added to, but not changed.

use std::{collections::HashMap, fmt, sync::Arc};

use compact_str::CompactString;
use jiff::Timestamp;
use linkwren_domain::{analytics::Source, ids::LinkId};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Event {
    pub id: EventId,
    pub time: Timestamp,
    pub link_id: LinkId,
    pub code: CompactString,
    /// A keyed hash of the link, the address and the user agent. It cannot follow anyone from one link to another.
    pub visitor: i64,
    pub country: Option<Arc<str>>,
    /// Only the host.
    pub referrer: Option<Arc<str>>,
    pub user_agent: Arc<str>,
    pub head: bool,
    pub prefetch: bool,
    /// The address was in a crawler's published range.
    pub crawler_range: bool,
    /// The address was walking through a great many links.
    pub scanning: bool,
    #[serde(default, skip_serializing_if = "Source::is_link")]
    pub source: Source,
    /// The rule, side or fallback that answered, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<Arc<str>>,
}

/// Written as `BATCH-INDEX`, in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EventId {
    pub batch: u64,
    pub index: u32,
}

impl fmt::Display for EventId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:x}-{:x}", self.batch, self.index)
    }
}

impl Serialize for EventId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for EventId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parse = |(batch, index): (&str, &str)| {
            Some(Self { batch: u64::from_str_radix(batch, 16).ok()?, index: u32::from_str_radix(index, 16).ok()? })
        };
        <&str>::deserialize(deserializer)?
            .split_once('-')
            .and_then(parse)
            .ok_or_else(|| D::Error::custom("not an event id"))
    }
}

/// Also the most clicks that the buffer holds.
pub(crate) const MAX_BATCH_EVENTS: usize = 1 << 17;

/// One bit for each event, by batch, since the archive can hold an event twice.
#[derive(Default)]
pub(crate) struct SeenEvents(HashMap<u64, Vec<u64>>);

impl SeenEvents {
    pub fn is_new(&mut self, id: EventId) -> bool {
        let (words, index) = (self.0.entry(id.batch).or_default(), id.index as usize % MAX_BATCH_EVENTS);
        words.resize(words.len().max(index / 64 + 1), 0);
        let (word, bit) = (&mut words[index / 64], 1 << (index % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }
}

/// The unit of delivery. Applying one twice counts once.
#[derive(Clone, Debug)]
pub(crate) struct Batch {
    pub id: u64,
    pub events: Vec<Event>,
}

impl Batch {
    /// The id of a run of a batch's events, when it travels as a batch of its own.
    pub fn id_of(events: &[Event]) -> Option<u64> {
        events.first().map(|first| first.id.batch.wrapping_add(u64::from(first.id.index) << 32))
    }
}

#[cfg(test)]
impl Batch {
    /// One person's click on a link for each time given.
    pub fn of(id: u64, clicks: &[(i64, &str)]) -> Self {
        let event = |(index, (link_id, time)): (usize, &(i64, &str))| Event {
            id: EventId { batch: id, index: index as u32 },
            time: time.parse().unwrap(),
            link_id: LinkId(*link_id),
            code: "a-b".into(),
            visitor: index as i64,
            country: Some("SE".into()),
            referrer: None,
            user_agent: "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0".into(),
            head: false,
            prefetch: false,
            crawler_range: false,
            scanning: false,
            source: Source::Link,
            route: None,
        };
        Self { id, events: clicks.iter().enumerate().map(event).collect() }
    }
}
