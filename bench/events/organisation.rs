//! What many domains and workspaces cost, beside an installation that has one of each.

use anyhow::{Context, Result};
use serde_json::json;

use super::{cost::compare, dashboard::time_pages};
use crate::{
    client::visit,
    node::{Node, OWNER, destination},
    score::{Board, Goal},
};

const MANY: usize = 1000;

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
    let (cost, ratio) = compare((&plain, &on_one), (&large, &on_many)).await?;
    board.add("A redirect, with one domain", cost, "µs", Goal::None);
    board.add("  with them all, as a share of that", ratio * 100.0, "%", Goal::AtMost(103.0));
    time_pages(&plain, &[("With one: first page", "/"), ("  overview", "/overview")], 100.0, board).await?;
    let pages = [
        ("With them all: first page", "/"),
        ("  overview", "/overview"),
        ("  a team's links", "/w/team-500/"),
        ("  the links of all workspaces", "/w/all/"),
        ("  the list of workspaces", "/workspaces"),
        ("  the list of domains", "/domains"),
    ];
    time_pages(&large, &pages, 100.0, board).await
}
