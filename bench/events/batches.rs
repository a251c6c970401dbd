//! How long a batch of 1,000 links takes, among all the others.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{
    node::{Node, destination},
    score::{Board, Goal},
};

const ROUNDS: usize = 9;
const SIZE: usize = 1000;

/// Returns the milliseconds, and the codes.
async fn send(node: &Node, method: &str, links: Vec<Value>) -> Result<(f64, Vec<Value>)> {
    let (body, began) = (json!({"links": links}).to_string(), Instant::now());
    let reply = node.api(method, "/v1/batch/links", &body, 200).await?;
    let took = began.elapsed().as_secs_f64() * 1000.0;
    let codes =
        Vec::from_iter(reply["items"].as_array().context("no items")?.iter().map(|item| item["link"]["code"].clone()));
    ensure!(codes.iter().all(Value::is_string), "a link was refused");
    Ok((took, codes))
}

pub async fn batches(node: &mut Node, board: &mut Board) -> Result<()> {
    node.serve(false).await?;
    let mut slowest = [0.0_f64; 3];
    for round in 0..ROUNDS {
        let new = |n: usize| json!({"long_url": destination(round * SIZE + n), "tags": ["batch"]});
        let aliased = (0..SIZE).map(|n| json!({"long_url": destination(n), "alias": format!("batch-{round}-{n}")}));
        let (plain, codes) = send(node, "POST", (0..SIZE).map(new).collect()).await?;
        let change =
            |(n, code): (usize, Value)| json!({"code": code, "long_url": destination(n) + "/moved", "tags": ["moved"]});
        let changed = send(node, "PATCH", codes.into_iter().enumerate().map(change).collect()).await?.0;
        let took = [plain, send(node, "POST", aliased.collect()).await?.0, changed];
        slowest = std::array::from_fn(|at| slowest[at].max(took[at]));
    }
    for (what, took) in
        std::iter::zip(["A batch of 1,000 new links", "  with aliases", "  of new destinations and tags"], slowest)
    {
        board.add(what, took, "ms", Goal::AtMost(1000.0));
    }
    node.stop();
    Ok(())
}
