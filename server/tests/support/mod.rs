//! The real binary on a fresh database, and clients for it. `TEST_POSTGRES_URL` makes that database a Postgres,
//! and with that `TEST_PARTITIONS` spreads its mappings over two more.

// Each test binary uses its own part of this.
#![allow(dead_code, unused_imports)]

mod app;
mod certificates;
pub mod clickhouse;
mod client;
pub mod database;
pub mod figures;
mod mock;
pub mod moderation;
mod program;
mod second_factor;
mod workbook;

use std::time::{Duration, Instant};

pub use self::{
    app::{App, PASSWORD, free_address, free_port},
    certificates::{https_client, self_signed, self_signed_for, switch_to_tls},
    client::{BROWSER, Browser, Reply, User, send},
    mock::{Mock, Received},
    program::Program,
    second_factor::Authenticator,
    workbook::workbook,
};

pub const URL: &str = "https://shop.example.com/spring?utm_source=a%2Bb#top";

/// Waits for something that happens in the background. The limit is only there to end a test that has failed.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(40));
    }
}

/// Runs `work` on that many threads at once.
pub fn at_once<T: Send>(threads: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
