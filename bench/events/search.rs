//! Searching a workspace of very many links, and going through links whose keys tie.

use std::time::Instant;

use anyhow::Result;

use super::dashboard::{time_pages, time_pages_of};
use crate::{
    node::{Node, OWNER},
    process::wait_for,
    score::{Board, Goal},
};

/// Waits for the text index to catch up with an import, and returns the seconds that took.
pub async fn index(node: &mut Node) -> Result<f64> {
    let behind = "SELECT COUNT(*) FROM (SELECT 1 FROM listings
        WHERE link_id > (SELECT COALESCE(MAX(link_id), -1) FROM search_mark) LIMIT 1 OFFSET 5000) AS behind";
    node.serve(false).await?;
    let began = Instant::now();
    while node.numbers(behind).await?[0] > 0 {
        anyhow::ensure!(began.elapsed().as_secs() < 3600, "the text index does not catch up");
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
    Ok(began.elapsed().as_secs_f64())
}

pub async fn search(node: &mut Node, board: &mut Board) -> Result<()> {
    node.serve(false).await?;
    let pages = [
        ("Search: one old link has it", "/?q=item-7%3F"),
        ("  no link has it", "/?q=autumn"),
        ("  every link has it", "/?q=newsletter"),
        ("  one word that all have, and one that few do", "/?q=newsletter+4711"),
        ("  one in a hundred, all of them old", "/?q=item-12"),
        ("  one in ten, all of them old", "/?q=item-1"),
        ("  a whole URL", "/?q=https://shop.example.com/spring/sale/item-4711%3Futm_source%3Dnewsletter"),
        ("  two letters that no link has", "/?q=%C3%A5%C3%A4"),
        ("  two that some codes have", "/?q=zq"),
        ("  with a tag and a status, by clicks", "/?q=4711&tag=print&status=live&sort=clicks"),
    ];
    time_pages(node, &pages, 100.0, board).await?;
    let (session, began) = (node.sign_in(OWNER).await?, Instant::now());
    node.target.ask(&format!("GET /?q=e%3A HTTP/1.1\r\n{session}"), 200).await?;
    let took = began.elapsed().as_secs_f64() * 1000.0;
    board.add("  two characters that all have, and none together", took, "ms", Goal::AtMost(100.0));
    neighbour(node, board).await
}

/// A workspace of 20,000 links joins the large one, and both search.
async fn neighbour(node: &mut Node, board: &mut Board) -> Result<()> {
    const EMAIL: &str = "neighbour@example.com";
    node.add_account(EMAIL, "creator")?;
    let rows = (0..20_000).map(|n| format!("https://other.example/{n}\n"));
    std::fs::write(node.path("neighbour.csv"), String::from_iter(rows))?;
    node.spawn(&["import", "neighbour.csv", "--owner", EMAIL])?.finish().await?;
    index(node).await?;
    let small = [("  by a small workspace, for what all of the large one's have", "/?q=newsletter")];
    time_pages_of(EMAIL, node, &small, 100.0, board).await?;
    let large = [("  beside it, one old link", "/?q=item-7%3F"), ("  beside it, one in ten", "/?q=item-1")];
    time_pages(node, &large, 100.0, board).await
}

/// The seconds that a block rule takes to stop so many links to one URL.
async fn block(node: &mut Node, links: usize) -> Result<f64> {
    let host = format!("tied-{links}.example");
    let rows = (0..links).map(|n| format!("https://{host}/,Link {n}\n"));
    std::fs::write(node.path("links.csv"), format!("url,title\n{}", String::from_iter(rows)))?;
    node.spawn(&["import", "links.csv", "--owner", OWNER])?.finish().await?;
    index(node).await?;
    let began = Instant::now();
    node.api("POST", "/v1/moderation/rules", &format!(r#"{{"pattern": "{host}", "reason": "A drill"}}"#), 201).await?;
    let held = "SELECT COUNT(*) FROM listings WHERE standing IN ('warned', 'taken_down')";
    wait_for("they are stopped", async || Ok(node.numbers(held).await?[0] == links as i64)).await?;
    Ok(began.elapsed().as_secs_f64())
}

pub async fn ties([mut fewer, mut more]: [Node; 2], board: &mut Board) -> Result<()> {
    let half = block(&mut fewer, 30_000).await?;
    drop(fewer);
    board.add("Blocking 30,000 links to one destination", half, "s", Goal::None);
    board.add("  twice as many take", block(&mut more, 60_000).await? / half, "×", Goal::AtMost(2.5));
    Ok(())
}
