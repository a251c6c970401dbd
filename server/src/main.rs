use std::process::ExitCode;

use clap::Parser;
use linkwren::cli;
use linkwren_services::imports::{READ_FILE, read_file};

#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// On a system that gives every program huge pages, they would swell its memory, and they make it no faster.
#[expect(unsafe_code, reason = "jemalloc finds its options by this name")]
#[unsafe(export_name = "malloc_conf")]
static ALLOCATOR_OPTIONS: &[u8; 10] = b"thp:never\0";

fn main() -> ExitCode {
    // Whatever is written, by us or by a library, is private to its owner.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));

    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("linkwren: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> anyhow::Result<()> {
    // Not a command for people, and it needs no runtime.
    let mut words = std::env::args_os().skip(1);
    if words.next().is_some_and(|command| command == READ_FILE) {
        return Ok(read_file(&words.next().unwrap_or_default().to_string_lossy())?);
    }
    let arguments = cli::Arguments::parse();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    // On a worker, which reads its own sockets. This thread would wait for one to wake it after each statement.
    runtime.block_on(runtime.spawn(cli::run(arguments)))?
}
