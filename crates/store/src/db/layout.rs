//! What an installation has beyond its database. The folders of these names say how each is used.

use std::{
    sync::{Arc, OnceLock, atomic::AtomicBool},
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use linkwren_domain::links::{Link, cipher::CodeCipher};
use parking_lot::Mutex;
use tokio::sync::Notify;

/// What is set once is set while the store is being opened, or never.
#[derive(Default)]
pub(crate) struct Layout {
    pub clickhouse: OnceLock<Arc<ClickHouse>>,
    pub partitions: OnceLock<Arc<Partitions>>,
    pub event_format: OnceLock<EventFormat>,
    /// When the database was last asked, and whether any webhook was on then.
    pub has_webhooks: Mutex<Option<(Instant, bool)>>,
}

/// How webhooks are told of a link, which is the API's business.
pub struct EventFormat {
    pub link_as_json: Box<dyn Fn(Link) -> String + Send + Sync>,
    pub main_host: String,
}

/// Posts a body to ClickHouse's HTTP interface within a time, and gives the reply or why there was none.
pub type Post = Box<dyn Fn(Vec<u8>, Duration) -> BoxFuture<'static, Result<Vec<u8>, String>> + Send + Sync>;

pub struct ClickHouse {
    pub(crate) post: Post,
    /// As of the last check. Pages then do not wait for it.
    pub(crate) is_down: AtomicBool,
}

pub struct Partition {
    /// Such as "2 of 3 (db.example.com:5432/links)".
    pub label: String,
    pub(crate) table: String,
    pub(crate) remainder: usize,
    pub(crate) modulus: usize,
    /// As of the last check.
    pub(crate) is_down: AtomicBool,
    /// Told when this process has left something for the mover.
    pub(crate) has_work: Notify,
}

pub(crate) struct Partitions {
    pub all: Vec<Arc<Partition>>,
    /// A generated code needs no index, since it decrypts to its link's id.
    pub cipher: CodeCipher,
}
