//! What partitions cost and save. The two further databases are on the primary's own server.

use std::time::Instant;

use anyhow::Result;

use super::{Links, creation, import};
use crate::{
    client::visit,
    node::{Node, new_database},
    process,
    score::{Board, Goal},
};

const LINKS: usize = 200_000;
const REQUESTS: usize = 3000;

/// One after another, in milliseconds.
async fn median(node: &Node, requests: impl Iterator<Item = String>, status: u16) -> Result<f64> {
    let (mut connection, mut times) = (node.target.connect().await?, Vec::new());
    for request in requests {
        let began = Instant::now();
        anyhow::ensure!(connection.send(&request).await? == status, "a request failed");
        times.push(began.elapsed());
    }
    times.sort_unstable();
    Ok(times[times.len() / 2].as_secs_f64() * 1000.0)
}

/// None of the codes has been visited before.
async fn measure(node: &mut Node, codes: &[String], board: &mut Board) -> Result<()> {
    node.numbers("VACUUM (FULL, ANALYZE)").await?;
    let links = node.numbers("SELECT COUNT(*) FROM listings").await?[0];
    board.add("  bytes of a link on the primary", (node.database_bytes().await? / links) as f64, "", Goal::None);
    node.serve(false).await?;
    board.add("  a miss, median", median(node, codes.iter().map(|code| visit(code)), 302).await?, "ms", Goal::None);
    let creations = std::iter::repeat_with(|| node.creation_request()).take(REQUESTS);
    board.add("  a creation, median", median(node, creations, 201).await?, "ms", Goal::None);
    creation(node, board).await?;
    node.stop();
    Ok(())
}

pub async fn partitions(node: &mut Node, board: &mut Board) -> Result<()> {
    let Links(codes) = import(node, LINKS, board).await?;
    measure(node, &codes[..REQUESTS], board).await?;
    let (began, links) = (Instant::now(), node.numbers("SELECT COUNT(*) FROM listings").await?[0]);
    process::output(&mut node.command(&["partition", &new_database().await?, &new_database().await?]))?;
    board.add("Spread over two more: links a second", links as f64 / began.elapsed().as_secs_f64(), "", Goal::None);
    measure(node, &codes[REQUESTS..2 * REQUESTS], board).await
}
