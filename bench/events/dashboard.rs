//! Whole pages, for an account with 100,000 links and one that is busy all year.

use std::time::Instant;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use sqlx::{Connection, SqliteConnection};

use crate::{
    client::BROWSER,
    load::paced,
    node::{Node, OWNER, destination},
    process,
    score::{Board, Goal},
};

pub(super) async fn time_pages(node: &Node, pages: &[(&str, &str)], board: &mut Board) -> Result<()> {
    let session = node.sign_in(OWNER).await?;
    for (name, path) in pages {
        let (began, request) = (Instant::now(), format!("GET {path} HTTP/1.1\r\n{session}"));
        node.target.ask(&request, 200).await?;
        let first = began.elapsed().as_millis();
        let mut run = paced(5, 3, async |_| node.target.ask(&request, 200).await.map(drop)).await;
        anyhow::ensure!(run.errors == 0, "{path} failed");
        board.add(&format!("{name} (at first {first} ms)"), run.percentile(50), "ms", Goal::AtMost(100.0));
    }
    Ok(())
}

/// 1,000 visitors on each day of a year, from enough countries and referrers to fill every day's breakdowns.
async fn make_busy(node: &Node, code: &str) -> Result<()> {
    let mut db = SqliteConnection::connect(&format!("sqlite:{}", node.path("data/linkwren.db").display())).await?;
    let link: i64 = sqlx::query_scalar("SELECT id FROM links WHERE code = $1").bind(code).fetch_one(&mut db).await?;
    let day = |back: i64| (Timestamp::now() - SignedDuration::from_hours(24 * back)).strftime("%F").to_string();
    for back in 2..367 {
        let line = |n: i64| {
            let country: String =
                [n % 10, n / 10 % 15].into_iter().map(|letter| char::from(b'A' + letter as u8)).collect();
            let event = json!({
                "id": format!("{back:x}-{n:x}"), "time": format!("{}T{:02}:00:00Z", day(back), n % 24), "link_id": link,
                "code": code, "visitor": back * 500 + n, "country": country, "referrer": format!("site-{}.example", back + n % 150),
                "user_agent": BROWSER, "head": false, "prefetch": false, "crawler_range": false, "scanning": false,
            });
            format!("{event}\n")
        };
        let (folder, lines) =
            (node.path(&format!("data/clicks/day={}", day(back))), (0..1000).map(line).collect::<String>());
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join("1-1-1000.jsonl.zst"), zstd::encode_all(lines.as_bytes(), 1)?)?;
    }
    process::output(&mut node.command(&["clicks", "reprocess", "--from", &day(366), "--to", &day(2)])).map(drop)
}

pub async fn dashboard(node: &mut Node, board: &mut Board) -> Result<()> {
    let row =
        |n: usize| format!("{},Spring sale {n},campaign-{}|{}\n", destination(n), n % 100, ["print", "web"][n % 2]);
    std::fs::write(node.path("links.csv"), format!("url,title,tags\n{}", (0..100_000).map(row).collect::<String>()))?;
    node.spawn(&["import", "links.csv", "--owner", OWNER])?.finish().await?;
    node.serve(false).await?;
    let code = node.shorten().await?;
    make_busy(node, &code).await?;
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
    time_pages(node, &pages, board).await
}
