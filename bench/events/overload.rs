//! Takedowns and another account's new links, beside the worst that one large account can do or have done to it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::future::{pending, try_join_all};
use serde_json::json;
use tokio::{io::AsyncWriteExt, net::TcpSocket, time::sleep};

use crate::{
    client::visit,
    load::paced,
    node::{Node, OWNER, destination},
    score::{Board, Goal},
};

const HEAVY: &str = "heavy@example.com";
/// Links of the greatest size, which are the account's newest.
const LARGE_LINKS: usize = 1000;
const SECONDS: u32 = 10;

/// `session` is what [`Node::sign_in`] gave.
fn post(session: &str, path: &str, kind: &str, body: &str) -> String {
    format!("POST {path} HTTP/1.1\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n{session}{body}", body.len())
}

fn call(session: &str, function: &str, form: &str) -> String {
    post(session, &format!("/fn/{function}"), "application/x-www-form-urlencoded", form)
}

fn upload(session: &str, file: &str) -> String {
    let part =
        format!("--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\n{file}\r\n--x--\r\n");
    post(session, "/import", "multipart/form-data; boundary=x", &part)
}

/// Each client sends the requests in turn, for ever. Being asked to slow down is a proper answer.
async fn flood(node: &Node, clients: usize, requests: &[String], status: u16) -> Result<()> {
    let client = async |_: usize| -> Result<()> {
        for request in requests.iter().cycle() {
            match node.target.connect().await?.send(request).await? {
                429 => sleep(Duration::from_millis(100)).await,
                got => ensure!(got == status, "expected {status}, and got {got}"),
            }
        }
        Ok(())
    };
    try_join_all((0..clients).map(client)).await.map(drop)
}

async fn read_nothing(node: &Node, request: &str) -> Result<()> {
    let client = async |_: usize| -> Result<()> {
        let socket = TcpSocket::new_v4()?;
        socket.set_recv_buffer_size(4096)?;
        let mut stream = socket.connect(([127, 0, 0, 1], node.target.port).into()).await?;
        stream.write_all(request.as_bytes()).await?;
        pending().await
    };
    try_join_all((0..100).map(client)).await.map(drop)
}

async fn beside(node: &Node, what: &str, nuisance: impl Future<Output = Result<()>>, board: &mut Board) -> Result<()> {
    let mut codes = Vec::new();
    for _ in 0..SECONDS * 5 {
        codes.push(node.shorten().await?);
    }
    let write = async |n: usize| match n % 2 {
        0 => node.shorten().await.map(drop),
        _ => {
            node.api("POST", &format!("/v1/links/{}/takedown", codes[n / 2]), r#"{"reason": "x"}"#, 200).await.map(drop)
        }
    };
    let mut run = tokio::select! {
        run = paced(10, SECONDS, write) => run,
        Err(error) = nuisance => return Err(error.context(what.to_owned())),
    };
    board.add(&format!("{what}: the slowest of 100 writes"), run.percentile(99), "ms", Goal::AtMost(1000.0));
    board.add("  errors", run.errors as f64, "", Goal::AtMost(0.0));
    Ok(())
}

pub async fn overload(node: &mut Node, links: usize, board: &mut Board) -> Result<()> {
    let key = node.add_account(HEAVY, "creator")?;
    let tags = (0..20).map(|n| format!("{n:0200}")).collect::<Vec<String>>().join(",");
    let large = (0..LARGE_LINKS).map(|n| format!("https://a.example/{n:08000},large-{n:04},\"{tags}\"\n"));
    let rows: String = (0..links).map(|n| destination(n) + ",,\n").chain(large).collect();
    std::fs::write(node.path("links.csv"), format!("url,alias,tags\n{rows}"))?;
    node.spawn(&["import", "links.csv", "--owner", HEAVY])?.finish().await?;
    node.serve(false).await?;
    let (node, session, admin) = (&*node, node.sign_in(HEAVY).await?, node.sign_in(OWNER).await?);
    let get = |path: &str| format!("GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n\r\n");

    let search = [get("/v1/links?q=shop+spring+newsletter+email+nothing")];
    beside(node, "100 searches at once", flood(node, 100, &search, 200), board).await?;
    let selected: String = (0..200).map(|n| format!("&codes[{n}]=large-{n:04}")).collect();
    let edits =
        ["untag", "tag"].map(|what| call(&session, "update_links", &format!("what={what}&tags={tags}{selected}")));
    beside(node, "Bulk edits of the largest links", flood(node, 1, &edits, 200), board).await?;
    beside(node, "100 large answers unread", read_nothing(node, &get("/v1/links?limit=1000")), board).await?;
    let wide: serde_json::Map<String, serde_json::Value> = (0..20_000).map(|n| (n.to_string(), json!(0))).collect();
    let files = [json!([{"url": "a.example", "k".repeat(200_000): wide}]).to_string(), "a.example\n".repeat(2_000_000)];
    beside(node, "Hostile and large uploads", flood(node, 2, &files.map(|file| upload(&session, &file)), 303), board)
        .await?;

    let found = node.target.ask(&format!("GET /moderation/links?q=large-0000 HTTP/1.1\r\n{admin}"), 200).await?;
    let subject = found.split("?subject=").nth(1).and_then(|rest| rest.split('"').next()).context("no case")?;
    let hand_over = call(&admin, "hand_over_links", &format!("email={HEAVY}&to=heir@example.com&confirmed=true"));
    node.add_account("heir@example.com", "creator")?;
    let began = Instant::now();
    beside(node, "A hand-over of its links", async { node.target.ask(&hand_over, 200).await.map(drop) }, board).await?;
    let progress = format!("GET /people/account?email={HEAVY} HTTP/1.1\r\n{admin}");
    while node.target.ask(&progress, 200).await?.contains("so far") {
        ensure!(began.elapsed() < Duration::from_secs(900), "the hand-over never ended");
        sleep(Duration::from_secs(1)).await;
    }
    board.add("  the whole hand-over", began.elapsed().as_secs_f64(), "s", Goal::None);
    let suspend = async {
        let form = format!("cases[0]=0+{subject}&decision=suspend&confirmed=true");
        sleep(Duration::from_secs(1)).await;
        node.target.ask(&call(&admin, "decide", &form), 200).await?;
        node.target.ask(&visit("large-0001"), 410).await.map(drop)
    };
    beside(node, "The suspension of their owner", suspend, board).await?;
    board.add("Peak memory", node.server()?.memory("VmHWM")?, "MiB", Goal::AtMost(500.0));
    Ok(())
}
