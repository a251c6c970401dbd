use std::time::{Duration, Instant};

use anyhow::Result;
use linkwren_domain::text::count;
use linkwren_store::Store;

use crate::output::print_line;

const PROGRESS_EVERY: Duration = Duration::from_secs(5);

pub async fn run(store: &Store, urls: &[String]) -> Result<()> {
    let (mut placed, mut told) = (0, Instant::now());
    let progress = |more: usize| {
        placed += more as u64;
        if told.elapsed() > PROGRESS_EVERY {
            told = Instant::now();
            eprintln!("Placed {} so far. It is safe to stop, and to run this again.", count(placed, "link"));
        }
    };
    let spread = store.partition(urls, progress).await?;
    for (table, address) in spread.left_behind {
        eprintln!("{address} is no longer used, and could not be emptied. If it comes back, drop its table {table}.");
    }
    spread.held.into_iter().try_for_each(|(address, links)| print_line(format!("{address}: {}", count(links, "link"))))
}
