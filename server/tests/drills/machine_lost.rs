//! The real Litestream, with the configuration and the rebuild script of deploy/.

use std::{
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    load::{create_until, lost},
    support::{App, Program, URL},
};

#[test]
fn a_lost_machine_is_rebuilt_from_the_replica_and_reissues_no_code() {
    let mut app = App::with(&[("database_url", "")]);
    let (creator, deploy) = (app.creator(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../deploy"));
    let binary = Path::new(env!("CARGO_BIN_EXE_linkwren")).parent().unwrap();
    let environment = [
        ("LINKWREN_DATA_DIR", app.path("data").display().to_string()),
        ("REPLICA_URL", format!("file://{}", app.path("replica").display())),
        ("PATH", format!("{}:{}", binary.display(), std::env::var("PATH").unwrap())),
    ];
    let mut replicate = Command::new("litestream");
    let litestream = Program::spawn(
        replicate.args(["replicate", "-config"]).arg(deploy.join("litestream.yml")).envs(environment.clone()),
    );

    let (began, replica) = (Instant::now(), app.path("replica"));
    let mut ran = Duration::ZERO;
    let acknowledged = create_until(
        &creator,
        |made| made > 500 && replica.exists() && began.elapsed().as_secs() >= 6,
        || {
            app.kill();
            drop(litestream);
            ran = began.elapsed();
        },
    );
    std::fs::remove_dir_all(app.path("data")).unwrap();

    let began = Instant::now();
    let rebuilt = Command::new(deploy.join("rebuild")).envs(environment).current_dir(app.path("")).output().unwrap();
    assert!(rebuilt.status.success(), "{rebuilt:?}");
    app.serve();
    let (took, lost) = (began.elapsed(), lost(&app, &acknowledged));
    let fresh: Vec<String> = (0..lost + 200).map(|_| creator.shorten(URL)).collect();
    let reissued = acknowledged.iter().filter(|(code, _)| fresh.contains(code)).count();
    let share = ran.mul_f64(lost as f64 / acknowledged.len() as f64);
    println!(
        "machine lost: {lost} of {} links lost (about the last {share:.1?}); serving again after {took:.1?}; {reissued} codes reissued",
        acknowledged.len()
    );
    assert!(lost < acknowledged.len());
    assert_eq!(reissued, 0);
    creator.post_link(json!({"long_url": URL, "alias": "maybe-in-print"})).expect(503);
}
