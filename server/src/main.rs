//! The `linkwren` binary: command line, settings, listeners and TLS, host dispatch, the REST API and background jobs.

mod api;
mod assets;
mod backups;
mod cli;
mod demo;
mod edge;
mod http;
mod jobs;
mod lists;
mod monitor;
mod serve;
mod sessions;
mod settings;
mod tls;

use std::{io::IsTerminal, process::ExitCode};

use clap::Parser;
use settings::LogFormat;
use tracing_subscriber::EnvFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Whatever is written, by us or by a library, is private to its owner.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));

    let arguments = cli::Arguments::parse();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build();
    match runtime.map_err(anyhow::Error::from).and_then(|runtime| runtime.block_on(cli::run(arguments))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("linkwren: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn start_logging(format: LogFormat) {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("warn,linkwren=info"));
    // A log that cannot be written, as on a full disk, must not become a panic.
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .with_target(false);
    match format {
        LogFormat::Text => log.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
}
