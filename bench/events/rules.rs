//! What a link with ten rules costs, for a visitor whom none of them takes.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::cost::compare;
use crate::{
    client::visit,
    node::{Node, destination},
    score::{Board, Goal},
};

const LINKS: usize = 1000;

async fn visits(node: &Node, rules: &[Value]) -> Result<Vec<String>> {
    let mut requests = Vec::new();
    for n in 0..LINKS {
        let link = node
            .api("POST", "/v1/links", &json!({"long_url": destination(n), "rules": rules}).to_string(), 201)
            .await?;
        requests.push(visit(&format!("{}?utm_source=mail", link["code"].as_str().context("no code")?)));
    }
    Ok(requests)
}

pub async fn rules(node: &mut Node, board: &mut Board) -> Result<()> {
    node.serve(false).await?;
    let conditions = [
        json!({"query": {"src": "poster"}}),
        json!({"system": ["HarmonyOS"], "country": ["SE"]}),
        json!({"system": ["ChromeOS"]}),
        json!({"device": ["tablet"]}),
        json!({"browser": ["Instagram", "Facebook"]}),
        json!({"country": ["AQ", "BV"]}),
        json!({"language": ["de", "fr"]}),
        json!({"language": ["pt-BR"]}),
        json!({"network": ["10.0.0.0/8", "2001:db8::/32"]}),
        json!({"until": "2020-01-01T00:00:00Z"}),
    ];
    let rules = conditions.map(|when| json!({"when": when, "long_url": destination(LINKS)}));
    let (plain, ruled) = (visits(node, &[]).await?, visits(node, &rules).await?);
    let (cost, ratio) = compare((node, &plain), (node, &ruled)).await?;
    board.add("A plain redirect", cost, "µs", Goal::None);
    board.add("  with ten rules, as a share of that", ratio * 100.0, "%", Goal::AtMost(125.0));
    Ok(())
}
