//! Redirects per CPU-second, against nginx answering one constant redirect with nothing looked up or counted.

use std::{cell::Cell, time::Duration};

use anyhow::Result;

use super::Links;
use crate::{
    client::{self, Target, direct_visit, visit},
    load::flat_out,
    node::{Node, destination},
    process::{Process, free_port, on_server_core, wait_for},
    score::{Board, Goal},
};

/// Drawn once and played round and round, so that a warm-up loads them.
const REQUESTS: usize = 500_000;

async fn start_nginx(node: &Node, with_tls: bool) -> Result<(Process, Target)> {
    let (port, folder) = (free_port()?, node.path("").display().to_string());
    let tls = if with_tls {
        "ssl; ssl_protocols TLSv1.3; ssl_certificate site.crt; ssl_certificate_key site.key"
    } else {
        ""
    };
    let temporary =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path .;")).concat();
    let settings = format!(
        "daemon off; master_process off; pid nginx.pid; events {{ worker_connections 4096; }}
        http {{ access_log off; keepalive_requests 100000000; {temporary}
            server {{ listen 127.0.0.1:{port} {tls}; add_header Cache-Control no-store; return 302 \"{}\"; }} }}",
        destination(0),
    );
    std::fs::write(node.path("nginx.conf"), settings)?;
    let nginx = Process(on_server_core("nginx").args(["-p", &folder, "-e", "nginx.log", "-c", "nginx.conf"]).spawn()?);
    let target = Target { port, tls: with_tls.then(|| client::tls(&node.path("site.crt"), false)).transpose()? };
    wait_for("nginx starts", async || Ok(target.connect().await.is_ok())).await?;
    Ok((nginx, target))
}

pub async fn yardstick(node: &mut Node, links: &Links, board: &mut Board) -> Result<()> {
    let (codes, at, hottest) =
        ((0..REQUESTS).map(|_| links.pick()).collect::<Vec<&str>>(), Cell::new(0), Cell::new(0.0));
    for (name, with_tls, visit, goal) in [
        ("Kept alive", false, visit as fn(&str) -> String, Goal::AtLeast(0.9)),
        ("A new TLS connection each", true, direct_visit, Goal::AtLeast(1.8)),
        ("The same, closed by the client", true, visit, Goal::None),
    ] {
        let clients = if with_tls { 1 } else { 64 };
        let request = || {
            let code = codes[at.replace(at.get() + 1) % REQUESTS];
            hottest.update(|sent| sent + f64::from(code == links.0[0]));
            visit(code)
        };
        let play = async |target: &Target, seconds: u64| {
            flat_out(target, (clients, seconds), !with_tls, &request, |status, _| status == 302).await
        };
        let (nginx, target) = start_nginx(node, with_tls).await?;
        let (before, run) = (nginx.cpu()?, play(&target, 10).await?);
        let theirs = (nginx.cpu()? - before) * 1e6 / run.answered as f64;
        drop(nginx);

        node.serve(with_tls).await?;
        let target = Target { port: node.target.port, ..target };
        wait_for("the warm start is over", async || {
            let before = node.server()?.cpu()?;
            tokio::time::sleep(Duration::from_secs(3)).await;
            Ok(node.server()?.cpu()? - before < 0.1)
        })
        .await?;
        if !with_tls {
            board.add("Idle memory", node.server()?.memory("VmRSS")?, "MiB", Goal::AtMost(40.0));
            play(&target, 20).await?;
            node.settle().await?;
        }
        hottest.set(node.clicks(&links.0[0]).await?);
        let (before, run) = (node.server()?.cpu()?, play(&target, if with_tls { 10 } else { 30 }).await?);
        node.settle().await?;
        let ours = (node.server()?.cpu()? - before) * 1e6 / run.answered as f64;
        board.add(&format!("{name}: nginx's CPU for a redirect"), theirs, "µs", Goal::None);
        board.add("  Linkwren's", ours, "µs", Goal::None);
        board.add("  redirects per CPU-second, against nginx", theirs / ours, "×", goal);
        board.add("  redirects a second", run.rate(), "", Goal::None);
        board.add("  errors", run.errors as f64, "", Goal::AtMost(0.0));
        let miscount = (node.clicks(&links.0[0]).await? - hottest.get()).abs() * 100.0 / hottest.get();
        board.add("  the busiest link's count is off by", miscount, "%", Goal::AtMost(1.0));
        board.add("  peak memory", node.server()?.memory("VmHWM")?, "MiB", Goal::AtMost(400.0));
    }
    Ok(())
}
