//! How redirects grow from one core to two. The load has to share the second, so it is made cheap: its requests are
//! made beforehand, and sent many at a time.

use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::Links;
use crate::{
    client::visit,
    node::Node,
    process,
    score::{Board, Goal},
};

const CLIENTS: usize = 16;
const AT_A_TIME: usize = 64;
const SECONDS: u64 = 10;

/// Returns how many were answered.
async fn client(port: u16, links: &Links) -> Result<usize> {
    let volleys = Vec::from_iter((0..100).map(|_| String::from_iter((0..AT_A_TIME).map(|_| visit(links.pick())))));
    let (mut socket, began) = (TcpStream::connect(("127.0.0.1", port)).await?, Instant::now());
    let (mut answers, mut answered) = (String::new(), 0);
    let mut read = vec![0; 64 << 10];
    for volley in volleys.iter().cycle().take_while(|_| began.elapsed().as_secs() < SECONDS) {
        socket.write_all(volley.as_bytes()).await?;
        let mut redirects = 0;
        while redirects < AT_A_TIME {
            // Waking for each answer would cost as much as giving it.
            tokio::time::sleep(std::time::Duration::from_millis(2)).await;
            let length = socket.read(&mut read).await?;
            ensure!(length > 0, "the server hung up");
            answers.push_str(str::from_utf8(&read[..length])?);
            while let Some(end) = answers.find("\r\n\r\n") {
                ensure!(answers.drain(..end + 4).as_str().starts_with("HTTP/1.1 302"), "a visit was not redirected");
                redirects += 1;
            }
        }
        answered += redirects;
    }
    Ok(answered)
}

pub async fn cores(node: &mut Node, links: &Links, board: &mut Board) -> Result<()> {
    let (busiest, mut rates) = (Links(links.0.iter().take(10_000).cloned().collect()), Vec::new());
    for (name, cores) in [("One core", process::SERVER_CORE), ("Two cores, one shared with the load", "0,1")] {
        node.cores = cores;
        node.serve(false).await?;
        let (before, port) = (node.server()?.cpu()?, node.target.port);
        let answered: usize = try_join_all((0..CLIENTS).map(|_| client(port, &busiest))).await?.into_iter().sum();
        let (spent, rate) = (node.server()?.cpu()? - before, answered as f64 / SECONDS as f64);
        board.add(&format!("{name}: redirects a second"), rate, "", Goal::None);
        board.add("  cores that the server used", spent / SECONDS as f64, "", Goal::None);
        board.add("  its CPU for a redirect", spent * 1e6 / answered as f64, "µs", Goal::None);
        rates.push(rate);
    }
    node.cores = process::SERVER_CORE;
    board.add("  growth", rates[1] / rates[0], "×", Goal::None);
    Ok(())
}
