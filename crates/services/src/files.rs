//! Reading and writing files, for any feature.

use futures_util::stream::{self, BoxStream, StreamExt};
use linkwren_domain::{Error, ErrorKind, Result};

/// A file, a piece at a time.
pub type Download = BoxStream<'static, Result<Vec<u8>>>;

/// Marks a CSV file as UTF-8, which Excel does not assume and many programs trip over.
pub fn for_spreadsheets(file: Download) -> Download {
    stream::iter([Ok("\u{feff}".into())]).chain(file).boxed()
}

pub(crate) fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Internal, format!("The file could not be handled: {error}."))
}

/// Runs slow work on a thread that serves no requests.
pub(crate) async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(failed)?
}
