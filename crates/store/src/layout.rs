//! What a large installation keeps outside its database.

use std::sync::{Arc, OnceLock};

use crate::{clickhouse::ClickHouse, partitions::Partitions};

/// Each is set while the store is being opened, or never.
#[derive(Default)]
pub(crate) struct Layout {
    pub clickhouse: OnceLock<Arc<ClickHouse>>,
    pub partitions: OnceLock<Arc<Partitions>>,
}
