//! The programs under test: starting them on the server's core, and reading what they use.

use std::{
    ffi::OsStr,
    net::TcpListener,
    process::{Child, Command},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

pub fn run(program: &str, arguments: &[&str]) -> Result<String> {
    output(Command::new(program).args(arguments))
}

pub fn output(command: &mut Command) -> Result<String> {
    let done = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(done.status.success(), "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
    Ok(String::from_utf8(done.stdout)?)
}

pub const SERVER_CORE: &str = "0";

pub fn on_cores(cores: &str, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("taskset");
    command.args(["-c", cores]).arg(program);
    command
}

pub fn on_server_core(program: impl AsRef<OsStr>) -> Command {
    on_cores(SERVER_CORE, program)
}

pub fn on_both_cores(program: impl AsRef<OsStr>) -> Command {
    on_cores("0,1", program)
}

/// Below those that the system gives to clients, nearly all of which the load uses up.
pub fn free_port() -> Result<u16> {
    let mut ports = std::iter::repeat_with(|| rand::random_range(10_000..30_000)).take(100);
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).context("no port is free")
}

pub async fn wait_for(what: &str, mut holds: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    let began = Instant::now();
    while !holds().await? {
        ensure!(began.elapsed() < Duration::from_secs(600), "never happened: {what}");
        tokio::time::sleep(Duration::from_millis(10) + began.elapsed() / 20).await;
    }
    Ok(())
}

/// Ended when it is dropped.
pub struct Process(pub Child);

impl Process {
    /// In seconds, of all its threads. The kernel counts in hundredths.
    pub fn cpu(&self) -> Result<f64> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
        let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
        Ok(fields.map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
    }

    /// In MiB. `field` is `VmRSS` for now, or `VmHWM` for the peak.
    pub fn memory(&self, field: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let line = status.lines().find(|line| line.starts_with(field)).context("the process has ended")?;
        Ok(line.split_whitespace().nth(1).unwrap_or_default().parse::<f64>()? / 1024.0)
    }

    /// Returns its peak memory, as last seen.
    pub async fn finish(mut self) -> Result<f64> {
        let mut peak = 0.0;
        loop {
            if let Some(status) = self.0.try_wait()? {
                ensure!(status.success(), "a command failed: {status}");
                return Ok(peak);
            }
            peak = self.memory("VmHWM").unwrap_or(peak);
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
            let _ = self.0.wait();
        }
    }
}
