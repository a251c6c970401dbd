//! The click archive on SeaweedFS, an S3-compatible server.

use std::process::Command;

use jiff::Timestamp;
use serde_json::json;

use crate::support::{App, Program, URL, eventually, free_port, send};

#[test]
fn the_archive_is_written_rebuilt_from_and_pruned_on_s3() {
    let mut app = App::stopped(&[("archive_url", "s3://clicks/linkwren")]);
    let identity = json!({"name": "linkwren", "credentials": [{"accessKey": "id", "secretKey": "secret"}], "actions": ["Admin", "Read", "Write", "List"]});
    std::fs::write(app.path("s3.json"), json!({"identities": [identity]}).to_string()).unwrap();
    let [filer, s3] = [free_port(), free_port()];
    let mut weed = Command::new("weed");
    weed.current_dir(app.path("")).args([
        "server",
        "-dir=.",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-s3",
        "-s3.config=s3.json",
    ]);
    weed.args(["-master.volumeSizeLimitMB=16", "-master.telemetry=false", "-volume.max=30", "-s3.port.iceberg=0"]);
    for (part, port) in [("master", free_port()), ("volume", free_port()), ("filer", filer), ("s3", s3)] {
        weed.args([format!("-{part}.port={port}"), format!("-{part}.port.grpc={}", free_port())]);
    }
    let _weed = Program::start(&mut weed, s3);
    // The filer shows the same files as folders, without signatures.
    let files = |method: &str, path: &str, body: Option<Vec<u8>>| {
        send(filer, method, "127.0.0.1", &format!("/buckets/clicks/linkwren/{path}"), &[], body).status
    };
    let old = "day=2020-01-01/1-1-0.jsonl.zst";
    eventually("the bucket takes a file", || files("PUT", old, Some(zstd::encode_all(&b""[..], 1).unwrap())) < 300);

    app.environment = vec![
        ("AWS_ENDPOINT", format!("http://127.0.0.1:{s3}")),
        ("AWS_ACCESS_KEY_ID", "id".into()),
        ("AWS_SECRET_ACCESS_KEY", "secret".into()),
    ];
    let first = Timestamp::now().strftime("%F").to_string();
    app.serve();
    let creator = app.creator();
    let code = creator.shorten(URL);
    (0..7).for_each(|_| drop(app.visit(&code)));
    eventually("the old day is dropped", || files("GET", old, None) == 404);
    // A new SeaweedFS takes no S3 writes at first, so this also waits out a few failed attempts.
    eventually("the clicks reach the bucket", || files("GET", &format!("day={first}/"), None) == 200);
    app.stop();

    assert!(!app.path("data/clicks").exists(), "{}", app.log());
    assert!(!app.log().contains("dropping"), "{}", app.log());
    app.sql("DELETE FROM rollups; DELETE FROM click_days");
    let said =
        app.cli(&["clicks", "reprocess", "--from", &first, "--to", &Timestamp::now().strftime("%F").to_string()]);
    assert!(said.contains("rebuilt from"), "{said}");
    app.serve();
    assert_eq!(creator.stats(&code)["clicks"], 7);
}
