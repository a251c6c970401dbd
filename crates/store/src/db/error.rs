use std::sync::Arc;

use linkwren_domain::{Error, analytics::NO_FIGURES};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0}")]
    Database(Arc<sqlx::Error>),
    #[error("the database is too busy to take another write")]
    Busy,
    #[error("the database did not answer in time")]
    Silent,
    #[error("a read ran into its time limit")]
    TooSlow,
    #[error(
        "this database was last used by a newer version of Linkwren (it has migration {0}, which this version does \
         not know). Run that version, or restore a backup from before the upgrade"
    )]
    NewerVersion(i64),
    #[error("{0}")]
    Open(String),
    #[error("the database holds a value that cannot be read: {0}")]
    Corrupt(String),
    #[error("ClickHouse: {0}")]
    ClickHouse(String),
    #[error("ClickHouse is down, or the earlier rollups are still on their way there")]
    NoFigures,
    #[error("this installation counts its clicks in ClickHouse, so every node needs `clickhouse_url`")]
    InClickHouse,
    #[error("partition {0} is down")]
    PartitionDown(String),
}

impl StoreError {
    /// Whether nothing but figures is out of reach.
    pub fn is_of_figures(&self) -> bool {
        matches!(self, Self::ClickHouse(_) | Self::NoFigures)
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        // SQLITE_INTERRUPT, and Postgres's query_canceled.
        if has_code(&error, ["9", "57014"]) { Self::TooSlow } else { Self::Database(Arc::new(error)) }
    }
}

fn has_code(error: &sqlx::Error, codes: [&str; 2]) -> bool {
    error.as_database_error().and_then(|error| error.code()).is_some_and(|code| codes.contains(&&*code))
}

/// The caller learns what to do; the cause goes to the log, for the operator.
impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        if !matches!(error, StoreError::NoFigures) {
            tracing::error!(%error, "database failure");
        }
        Error::unavailable(match &error {
            // SQLITE_FULL, and Postgres's disk_full.
            StoreError::Database(error) if has_code(error, ["13", "53100"]) => {
                "The server's disk is full, so this could not be saved."
            }
            StoreError::TooSlow => "This took too long, and was stopped. Ask for less, such as one tag or fewer days.",
            _ if error.is_of_figures() => NO_FIGURES,
            _ => "The database is not available right now. Try again shortly.",
        })
    }
}

pub(crate) fn corrupt(error: impl ToString) -> StoreError {
    StoreError::Corrupt(error.to_string())
}
