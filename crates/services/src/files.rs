//! Reading and writing files, for any feature.

use futures_util::stream::{self, BoxStream, StreamExt};
use linkwren_domain::{Error, ErrorKind, Result};
use tokio::sync::mpsc;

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

pub(crate) struct Outlet<T>(mpsc::Sender<Result<T>>);

impl<T> Outlet<T> {
    /// Waits for the reader.
    pub async fn send(&self, item: T) -> Result<()> {
        self.0.send(Ok(item)).await.map_err(|_| failed("nobody is reading it"))
    }
}

/// What some work sends, and then its error, if any. Dropping the stream ends the work.
pub(crate) fn produce<T: Send + 'static, F: Future<Output = Result<()>> + Send + 'static>(
    work: impl FnOnce(Outlet<T>) -> F,
) -> BoxStream<'static, Result<T>> {
    let (sender, mut receiver) = mpsc::channel(1);
    let work = work(Outlet(sender.clone()));
    tokio::spawn(async move {
        tokio::select! {
            outcome = work => if let Err(error) = outcome {
                _ = sender.send(Err(error)).await;
            },
            () = sender.closed() => {}
        }
    });
    stream::poll_fn(move |context| receiver.poll_recv(context)).boxed()
}
