//! Whole pages, for an account with 100,000 links and one that is busy all year.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::overview::{click_all_year, country};
use crate::{
    load::paced,
    node::{Node, OWNER, destination},
    score::{Board, Goal},
};

pub(super) async fn time_pages(node: &Node, pages: &[(&str, &str)], most_ms: f64, board: &mut Board) -> Result<()> {
    time_pages_of(OWNER, node, pages, most_ms, board).await
}

pub(super) async fn time_pages_of(
    email: &str,
    node: &Node,
    pages: &[(&str, &str)],
    most_ms: f64,
    board: &mut Board,
) -> Result<()> {
    let session = node.sign_in(email).await?;
    for (name, path) in pages {
        let (began, request) = (Instant::now(), format!("GET {path} HTTP/1.1\r\n{session}"));
        node.target.ask(&request, 200).await?;
        let first = began.elapsed().as_millis();
        let mut run = paced((500.0 / most_ms).ceil() as u32, if most_ms > 100.0 { 9 } else { 3 }, async |_| {
            node.target.ask(&request, 200).await.map(drop)
        })
        .await;
        anyhow::ensure!(run.errors == 0, "{path} failed");
        board.add(&format!("{name} (at first {first} ms)"), run.percentile(50), "ms", Goal::AtMost(most_ms));
    }
    Ok(())
}

/// Gives the newest link 1,000 visitors on each day of a year, from enough countries and referrers to fill every day's breakdowns.
async fn make_busy(node: &Node) -> Result<()> {
    let link = node.numbers("SELECT MAX(link_id) FROM listings").await?[0];
    click_all_year(node, 1000, |back, n| {
        let referrer = format!("site-{}.example", back + n % 150);
        json!({"link_id": link, "visitor": back * 500 + n, "country": country(n), "referrer": referrer})
    })
}

pub async fn dashboard(node: &mut Node, board: &mut Board) -> Result<()> {
    let row =
        |n: usize| format!("{},Spring sale {n},campaign-{}|{}\n", destination(n), n % 100, ["print", "web"][n % 2]);
    std::fs::write(node.path("links.csv"), format!("url,title,tags\n{}", (0..100_000).map(row).collect::<String>()))?;
    node.spawn(&["import", "links.csv", "--owner", OWNER])?.finish().await?;
    node.serve(false).await?;
    let code = node.shorten().await?;
    make_busy(node).await?;
    let pages = [
        ("First page", "/"),
        ("Most clicked", "/?sort=clicks"),
        ("A tag on 1% of the links", "/?tag=campaign-7"),
        ("A tag on half of them", "/?tag=print"),
        ("A status that no link has", "/?status=disabled"),
        ("A search that one old link matches", "/?q=item-7%3F"),
        ("Search, tag and status, matching nothing", "/?q=autumn&tag=print&status=live"),
        ("Overview of 30 days", "/overview"),
        ("A year of the busy link", &format!("/links/{code}?range=365")),
    ];
    time_pages(node, &pages, 100.0, board).await
}
