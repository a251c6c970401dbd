//! What many domains and workspaces cost, beside an installation that has one of each.

use anyhow::{Context, Result};
use serde_json::json;

use super::dashboard::time_pages;
use crate::{
    client::visit,
    load::flat_out,
    node::{Node, OWNER, destination},
    score::{Board, Goal},
};

const MANY: usize = 1000;
const ROUNDS: usize = 15;

/// A request for one new link on each of these hosts. `None` is the main one.
async fn visits(node: &Node, hosts: impl Iterator<Item = Option<String>>) -> Result<Vec<String>> {
    let mut requests = Vec::new();
    for host in hosts {
        let link = node
            .api("POST", "/v1/links", &json!({"long_url": destination(0), "domain": host}).to_string(), 201)
            .await?;
        let request = visit(link["code"].as_str().context("no code")?);
        requests.push(request.replacen("127.0.0.1", host.as_deref().unwrap_or("127.0.0.1"), 1));
    }
    Ok(requests)
}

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

pub async fn organisation([mut plain, mut large]: [Node; 2], board: &mut Board) -> Result<()> {
    plain.serve(false).await?;
    large.serve(false).await?;
    let (session, host) = (large.sign_in(OWNER).await?, |n: usize| format!("go{n:03}.test"));
    for n in 0..MANY {
        let form = format!("name=team-{n}");
        large
            .target
            .ask(
                &format!("POST /fn/create_workspace HTTP/1.1\r\nContent-Length: {}\r\n{session}{form}", form.len()),
                200,
            )
            .await?;
        large
            .api("POST", "/v1/domains", &json!({"host": host(n), "workspaces": [format!("team-{n}")]}).to_string(), 201)
            .await?;
    }
    let on_one = visits(&plain, (0..MANY).map(|_| None)).await?;
    let on_many = visits(&large, (0..MANY).map(|n| Some(host(n)))).await?;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push((cost(&plain, &on_one).await?, cost(&large, &on_many).await?));
    }
    board.add("A redirect, with one domain", median(rounds.iter().map(|round| round.0).collect()), "µs", Goal::None);
    let ratio = median(rounds.iter().map(|(one, many)| many / one).collect());
    board.add("  with them all, as a share of that", ratio * 100.0, "%", Goal::AtMost(103.0));
    time_pages(&plain, &[("With one: first page", "/"), ("  overview", "/overview")], board).await?;
    let pages = [
        ("With them all: first page", "/"),
        ("  overview", "/overview"),
        ("  a team's links", "/w/team-500/"),
        ("  the links of all workspaces", "/w/all/"),
        ("  the list of workspaces", "/workspaces"),
        ("  the list of domains", "/domains"),
    ];
    time_pages(&large, &pages, board).await
}
