//! Postgres servers of a drill's own, and a cable to them that can be cut or moved.

use std::{
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering},
    },
};

use tokio::net::{TcpListener, TcpStream};

use crate::support::free_port;

pub struct Postgres {
    folder: tempfile::TempDir,
    pub port: u16,
}

impl Postgres {
    pub fn start() -> Self {
        Self::made_by("initdb -D data -U postgres -A trust -E UTF8 --no-locale --no-sync")
    }

    /// A streaming replica.
    pub fn replica(&self) -> Self {
        Self::made_by(&format!("pg_basebackup -D data -h 127.0.0.1 -p {} -U postgres -R -c fast --no-sync", self.port))
    }

    fn made_by(command: &str) -> Self {
        let server = Self { folder: tempfile::tempdir().unwrap(), port: free_port() };
        std::fs::set_permissions(server.folder.path(), std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
        assert!(server.run(command), "{command}");
        server.resume();
        server
    }

    /// Postgres refuses to run as root.
    pub fn run(&self, command: &str) -> bool {
        let line =
            format!("{} {command}", if rustix::process::geteuid().is_root() { "runuser -u nobody --" } else { "" });
        Command::new("sh").args(["-c", &line]).current_dir(self.folder.path()).output().unwrap().status.success()
    }

    pub fn resume(&self) {
        assert!(
            self.run(&format!(
                "pg_ctl -D data -l log -w start -o \"-h 127.0.0.1 -p {} -k '' -c fsync=off\"",
                self.port
            ))
        );
    }

    pub fn crash(&self) {
        self.run("pg_ctl -D data -m immediate stop");
    }

    pub fn url(&self) -> String {
        url(self.port)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

pub fn url(port: u16) -> String {
    format!("postgres://postgres@127.0.0.1:{port}/postgres")
}

/// Stands for the address that follows the primary, such as a DNS name.
pub struct Cable {
    pub url: String,
    leads_to: Arc<AtomicU16>,
    _runtime: tokio::runtime::Runtime,
}

impl Cable {
    pub fn to(server: &Postgres) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (listener, leads_to) =
            (runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap(), Arc::new(AtomicU16::new(server.port)));
        let (url, port) = (url(listener.local_addr().unwrap().port()), leads_to.clone());
        runtime.spawn(async move {
            while let Ok((mut near, _)) = listener.accept().await {
                if let Ok(mut far) = TcpStream::connect(("127.0.0.1", port.load(Ordering::Relaxed))).await {
                    let _ = (near.set_nodelay(true), far.set_nodelay(true));
                    tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
                }
            }
        });
        Self { url, leads_to, _runtime: runtime }
    }

    pub fn move_to(&self, server: &Postgres) {
        self.leads_to.store(server.port, Ordering::Relaxed);
    }
}
