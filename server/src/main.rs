//! The `linkwren` binary: command line, settings, listeners, host dispatch, the REST API and background jobs.

mod api;
mod assets;
mod cli;
mod http;
mod jobs;
mod lists;
mod serve;
mod sessions;
mod settings;

use std::{io::IsTerminal, process::ExitCode};

use clap::Parser;
use tracing_subscriber::EnvFilter;

fn main() -> ExitCode {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("warn,linkwren=info"));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    log.with_ansi(std::io::stderr().is_terminal()).with_target(false).init();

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
