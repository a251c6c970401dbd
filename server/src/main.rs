use std::process::ExitCode;

use clap::Parser;
use linkwren::cli;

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
