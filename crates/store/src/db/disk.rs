//! The free-space floor. As a disk fills, what can wait stops first, so that redirects, sign-in and takedowns go on.

use std::{
    fs::File,
    io,
    io::Write,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

const DEFAULT_FLOOR: u64 = 512 << 20;
const RESERVE: u64 = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Ample,
    /// Under the floor: no archive, backups or new links.
    Low,
    /// Under half of it: click counts wait in memory too.
    Critical,
}

/// The disk that a folder is on.
pub struct Disk {
    folder: PathBuf,
    pub floor: u64,
    free: AtomicU64,
}

impl Disk {
    /// By default the floor is 512 MiB, or a tenth of a disk that is too small for that.
    pub fn new(folder: &Path, floor: Option<u64>) -> io::Result<Self> {
        let stats = rustix::fs::statvfs(folder)?;
        let floor = floor.unwrap_or(DEFAULT_FLOOR.min(stats.f_blocks * stats.f_frsize / 10));
        Ok(Self { folder: folder.to_owned(), floor, free: AtomicU64::new(stats.f_bavail * stats.f_frsize) })
    }

    /// In bytes, as last measured.
    pub fn free(&self) -> u64 {
        self.free.load(Ordering::Relaxed)
    }

    pub fn space(&self) -> Space {
        match self.free() {
            free if free < self.floor / 2 => Space::Critical,
            free if free < self.floor => Space::Low,
            _ => Space::Ample,
        }
    }

    /// Returns the free bytes.
    pub fn measure(&self) -> io::Result<u64> {
        let free = rustix::fs::statvfs(&self.folder).map(|stats| stats.f_bavail * stats.f_frsize)?;
        self.free.store(free, Ordering::Relaxed);
        Ok(free)
    }

    /// Measures again. Another program can fill a disk right past the floor, so some space is also held in a file,
    /// and given up when nothing else is left.
    pub fn refresh(&self) -> io::Result<()> {
        // What the reserve gives back is for takedowns, so it does not count as room.
        let (free, reserve) = (self.measure()?, self.folder.join("reserve"));
        if free < RESERVE / 4 && reserve.exists() {
            std::fs::remove_file(reserve)?;
        } else if free > self.floor + 2 * RESERVE && !reserve.exists() {
            File::create(reserve)?.write_all(&vec![0; RESERVE as usize])?;
        }

        Ok(())
    }
}
