//! The server as a library.

use linkwren::{Settings, Shutdown, Source};
use tokio_util::sync::CancellationToken;

use crate::support::{eventually, free_port, send};

#[tokio::test(flavor = "multi_thread")]
async fn a_server_runs_inside_a_test_until_it_is_cancelled() {
    let (folder, port, stop) = (tempfile::tempdir().unwrap(), free_port(), CancellationToken::new());
    let file = format!("data_dir = {:?}\nlisten = '127.0.0.1:{port}'", folder.path());
    let settings = Settings::read(Source::layered("test.toml", &file, Default::default()).unwrap()).unwrap();
    let is_listening = move || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok();

    let stop_afterwards = stop.clone().drop_guard();
    let visitor = tokio::task::spawn_blocking(move || {
        let _stop = stop_afterwards;
        eventually("the server listens", is_listening);
        send(port, "GET", "127.0.0.1", "/no-such", &[], None).status
    });
    linkwren::run(&settings, Shutdown::OnCancel(stop)).await.unwrap();
    assert_eq!(visitor.await.unwrap(), 404);
    assert!(!is_listening());
}
