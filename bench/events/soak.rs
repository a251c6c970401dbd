//! A quarter of an hour of everything at once. Memory grows while the cache fills, and must then stay flat.

use anyhow::Result;

use super::{
    Links,
    traffic::{creators, guess, visitors},
};
use crate::{
    load::paced,
    node::{Node, OWNER},
    score::{Board, Goal},
};

const MINUTES: usize = 15;

pub async fn soak(node: &mut Node, links: &Links, board: &mut Board) -> Result<()> {
    node.serve(true).await?;
    // Few enough to be cached early, so that any later growth is a leak.
    let links = Links(links.0.iter().take(20_000).cloned().collect());
    let (session, mut memory, mut errors) = (node.sign_in(OWNER).await?, Vec::new(), 0);
    let browse = async |n: usize| {
        let page = ["/", &format!("/links/{}", links.pick()), "/moderation", "/system"][n % 4].to_owned();
        node.target.ask(&format!("GET {page} HTTP/1.1\r\n{session}"), 200).await.map(drop)
    };
    let change = async |n: usize| {
        let path = format!("/v1/links/{}", node.shorten().await?);
        node.api("PATCH", &path, &format!(r#"{{"title": "Edit {n}", "disabled": true}}"#), 200).await?;
        node.api("POST", &format!("{path}/takedown"), r#"{"reason": "A drill"}"#, 200).await.map(drop)
    };
    for minute in 1..=MINUTES {
        let runs = tokio::join!(
            visitors(node, &links, 300, 60),
            creators(node, 60),
            paced(50, 60, async |_| node.target.ask(&guess(), 404).await.map(drop)),
            paced(4, 60, &browse),
            paced(1, 60, &change),
        );
        errors += <[_; 5]>::from(runs).iter().map(|run| run.errors).sum::<usize>();
        memory.push(node.server()?.memory("VmRSS")?);
        board.add(&format!("Soak: memory after minute {minute}"), memory[minute - 1], "MiB", Goal::None);
    }
    let [_, middle, last] = [0, 5, 10].map(|first| memory[first..first + 5].iter().sum::<f64>() / 5.0);
    board.add(
        "  growth from the second five minutes to the third",
        (last / middle - 1.0) * 100.0,
        "%",
        Goal::AtMost(5.0),
    );
    board.add("  errors", errors as f64, "", Goal::AtMost(0.0));
    Ok(())
}
