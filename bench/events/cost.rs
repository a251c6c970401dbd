//! What one kind of redirect costs beside another.

use anyhow::Result;

use crate::{load::flat_out, node::Node};

const ROUNDS: usize = 15;

/// In microseconds of the server's CPU, until the last click is written.
async fn cost(node: &Node, requests: &[String]) -> Result<f64> {
    let (before, request) = (node.server()?.cpu()?, || requests[rand::random_range(0..requests.len())].clone());
    let run = flat_out(&node.target, (64, 3), true, request, |status, _| status == 302).await?;
    anyhow::ensure!(run.errors == 0, "a visit was not redirected");
    node.settle().await?;
    Ok((node.server()?.cpu()? - before) * 1e6 / run.answered as f64)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// In alternating rounds. Returns the medians of the first one's cost, and of the second's as a multiple of it.
pub async fn compare(first: (&Node, &[String]), second: (&Node, &[String])) -> Result<(f64, f64)> {
    let (mut costs, mut ratios) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let base = cost(first.0, first.1).await?;
        ratios.push(cost(second.0, second.1).await? / base);
        costs.push(base);
    }
    Ok((median(costs), median(ratios)))
}
