//! A warm start. A node that stops notes which links were asked for most, and loads them when it starts again.
//! Only their codes are noted, so nothing in the file can be out of date.

use std::{
    fs::File,
    io,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use crate::resolver::{Lookup, Resolver};

/// By Zipf's law, nearly nine tenths of the visits to a million links. The cache holds more.
const MOST_CODES: usize = 200_000;
const MOST_BYTES: u64 = 8 << 20;
/// Few enough to leave most reads to visitors.
const AT_ONCE: usize = 32;
/// By then visitors have asked for the busiest links themselves.
const WARM_ANYWAY: Duration = Duration::from_secs(600);

/// Loads the links that `file` names, and writes it anew when told to stop.
pub async fn keep_warm(resolver: Arc<Resolver>, file: PathBuf, stop: CancellationToken) {
    let (began, loaded) = (Instant::now(), stop.run_until_cancelled(load(&resolver, &file)).await);
    stop.cancelled().await;
    // A node that got only halfway through the list would note a worse one.
    if loaded != Some(true) && began.elapsed() < WARM_ANYWAY {
        return;
    }
    let caches = resolver.caches.load_full();
    let noted = tokio::task::spawn_blocking(move || std::fs::write(file, caches.most_requested(MOST_CODES).join("\n")));
    if let Err(error) = noted.await.map_err(io::Error::other).flatten() {
        tracing::warn!(%error, "cannot note the busiest links, so the next start is a cold one");
    }
}

/// False if it gave up, because the database did not answer.
async fn load(resolver: &Resolver, file: &Path) -> bool {
    let Ok(file) = File::open(file) else { return true };
    let codes: Vec<String> =
        BufReader::new(file.take(MOST_BYTES)).lines().map_while(Result::ok).take(MOST_CODES).collect();
    for codes in codes.chunks(AT_ONCE) {
        let began = Instant::now();
        let found = join_all(codes.iter().map(|code| resolver.load(code))).await;
        if found.iter().any(|lookup| matches!(lookup, Lookup::Unavailable)) {
            return false;
        }
        // Visitors have the database to themselves for half the time.
        tokio::time::sleep(began.elapsed()).await;
    }
    true
}
