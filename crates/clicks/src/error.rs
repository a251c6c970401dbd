#[derive(Debug, thiserror::Error)]
pub enum ClickError {
    #[error(transparent)]
    Store(#[from] linkwren_store::StoreError),
    #[error("click archive: {0}")]
    Archive(#[from] object_store::Error),
    #[error("click archive: {0}")]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Crashed(#[from] tokio::task::JoinError),
    #[error("the disk is nearly full")]
    DiskLow,
    #[error("{0}")]
    Other(String),
}

pub type Result<T, E = ClickError> = std::result::Result<T, E>;
