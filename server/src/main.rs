use std::process::ExitCode;

use clap::Parser;
use linkwren::cli;
use linkwren_services::imports::{READ_FILE, read_file};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The allocator would hold on to large blocks for seconds after they are freed, which is a fifth of a busy server's memory.
#[expect(unsafe_code, reason = "its options exist only in its C interface")]
fn give_back_large_blocks() {
    const KIB: std::ffi::c_long = 1024;
    // SAFETY: no other thread is running yet.
    unsafe { libmimalloc_sys::mi_option_set_default(libmimalloc_sys::mi_option_arena_purge_immediate_size, KIB) };
}

fn main() -> ExitCode {
    give_back_large_blocks();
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
