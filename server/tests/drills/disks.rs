//! A scratch ext4 file system, which can lose power and fill up. Mounting it takes root, or sudo.

use std::{io::Write, path::PathBuf, process::Command, time::Instant};

use serde_json::json;

use crate::{
    load::{create_until, lost},
    support::{App, URL, eventually},
};

struct Disk(tempfile::TempDir);

impl Disk {
    fn new() -> Self {
        let disk = Self(tempfile::tempdir().unwrap());
        let owner = rustix::process::geteuid().as_raw();
        disk.as_root(&format!("mkdir disk && truncate -s 200M image && mkfs.ext4 -q -m 0 image && mount -o loop image disk && chown {owner} disk"));
        disk
    }

    fn as_root(&self, script: &str) {
        let mut command = Command::new(if rustix::process::geteuid().is_root() { "env" } else { "sudo" });
        assert!(
            command.args(["sh", "-c", script]).current_dir(self.0.path()).status().unwrap().success()
                || std::thread::panicking(),
            "{script}"
        );
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("disk").join(name)
    }

    fn app(&self) -> App {
        App::with(&[("data_dir", self.path("data").to_str().unwrap()), ("database_url", "")])
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        self.as_root("umount disk");
    }
}

/// `xfs_io shutdown` stops the file system without flushing, so only synced writes survive. A kill cannot show that.
#[test]
fn a_power_cut_loses_no_acknowledged_link() {
    let disk = Disk::new();
    let mut app = disk.app();
    let (creator, mut acknowledged, mut slowest) = (app.creator(), Vec::new(), Default::default());
    for _ in 0..3 {
        acknowledged.extend(create_until(
            &creator,
            |made| made > 300,
            || {
                disk.as_root("xfs_io -x -c shutdown disk");
                app.kill();
            },
        ));
        disk.as_root("umount disk && mount -o loop image disk");
        let began = Instant::now();
        app.serve();
        slowest = began.elapsed().max(slowest);
    }
    let lost = lost(&app, &acknowledged);
    println!(
        "power cut: {lost} of {} acknowledged links lost in 3 cuts; back within {slowest:.1?}",
        acknowledged.len()
    );
    assert_eq!(lost, 0);
}

#[test]
fn a_full_disk_stops_creation_first_and_recovers() {
    let disk = Disk::new();
    let mut app = disk.app();
    let admin = app.user("admin", "admin");
    let [kept, doomed] = [(); 2].map(|()| admin.shorten(URL));
    let reserve = disk.path("data/reserve");
    eventually("space is held back", || reserve.metadata().is_ok_and(|file| file.len() == 8 << 20));
    // A filler that was still writing when the server gave that up would take it too.
    app.signal("STOP");
    let mut filler = std::fs::File::create(disk.path("filler")).unwrap();
    let is_full =
        |written: std::io::Result<()>| written.is_err_and(|error| error.kind() == std::io::ErrorKind::StorageFull);
    assert!((0..4000).any(|_| is_full(filler.write_all(&[1; 64 << 10]))));
    drop(filler);
    app.signal("CONT");
    eventually("it is noticed", || app.visit("health").text().contains("disk is nearly full") && !reserve.exists());

    assert!(admin.post_link(json!({"long_url": URL})).expect(503).text().contains("disk is nearly full"));
    assert!(app.refusal(&["backup", disk.path("copy.db").to_str().unwrap()]).contains("too little disk space"));
    assert!(admin.browser().is_signed_in());
    admin.decide(&doomed, "takedown").expect(200);
    app.kill();
    app.serve();
    assert_eq!([app.visit(&kept).status, app.visit(&doomed).status], [302, 410]);
    (1..50).for_each(|_| drop(app.visit(&kept).expect(302)));

    std::fs::remove_file(disk.path("filler")).unwrap();
    let began = Instant::now();
    eventually("creation comes back", || admin.try_shorten(URL).is_some());
    let (back, clicks) = (began.elapsed(), admin.stats_at(&kept, 50)["clicks"].clone());
    println!(
        "disk full: redirects, sign-in, a takedown and a restart worked; creation was back after {back:.1?}; {clicks} of 50 clicks counted"
    );
    assert_eq!(clicks, 50);
}
