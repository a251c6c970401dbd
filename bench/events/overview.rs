//! A year of a workspace in which 100,000 links have clicks.

use std::time::Instant;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{dashboard::time_pages, zipf};
use crate::{
    client::BROWSER,
    node::{Node, OWNER, destination},
    process,
    score::{Board, Goal},
};

const LINKS: usize = 100_000;
/// A third of them go round all the links, and the rest by Zipf's law.
const CLICKS_A_DAY: usize = 3000;
pub(super) const AGENTS: [&str; 5] = [
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 Version/18.5 Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36",
    BROWSER,
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:140.0) Gecko/20100101 Firefox/140.0",
    "Mozilla/5.0 (iPad; CPU OS 18_5 like Mac OS X) AppleWebKit/605.1.15 Version/18.5 Mobile/15E148 Safari/604.1",
];

pub(super) fn day(back: usize) -> String {
    (Timestamp::now() - SignedDuration::from_hours(24 * back as i64)).strftime("%F").to_string()
}

/// One of 150.
pub(super) fn country(n: usize) -> String {
    [n % 10, n / 10 % 15].into_iter().map(|letter| char::from(b'A' + letter as u8)).collect()
}

/// Archives a year of clicks, and has them counted. `click` is given the days back and the number in the day, and returns
/// the fields in which that click is special.
pub(super) fn click_all_year(node: &Node, clicks_a_day: usize, click: impl Fn(usize, usize) -> Value) -> Result<()> {
    for back in 2..367 {
        let day = day(back);
        let line = |n: usize| {
            let mut event = json!({
                "id": format!("{back:x}-{n:x}"), "time": format!("{day}T{:02}:00:00Z", n % 24), "code": "", "user_agent": BROWSER,
                "head": false, "prefetch": false, "crawler_range": false, "scanning": false,
            });
            click(back, n).as_object().into_iter().flatten().for_each(|(name, value)| event[name] = value.clone());
            format!("{event}\n")
        };
        let (folder, lines) =
            (node.path(&format!("data/clicks/day={day}")), (0..clicks_a_day).map(line).collect::<String>());
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(format!("1-1-{clicks_a_day}.jsonl.zst")), zstd::encode_all(lines.as_bytes(), 1)?)?;
    }
    process::output(&mut node.command(&["clicks", "reprocess", "--from", &day(366), "--to", &day(2)])).map(drop)
}

pub async fn overview(node: &mut Node, board: &mut Board) -> Result<()> {
    let row = |n: usize| format!("{},campaign-{}|tenth-{}\n", destination(n), n % 100, n % 10);
    std::fs::write(node.path("links.csv"), format!("url,tags\n{}", (0..LINKS).map(row).collect::<String>()))?;
    node.spawn(&["import", "links.csv", "--owner", OWNER])?.finish().await?;
    let (links, size, began) =
        (node.numbers("SELECT link_id FROM listings").await?, node.database_bytes().await?, Instant::now());
    click_all_year(node, CLICKS_A_DAY, |back, n| {
        let link = if n % 3 == 0 { (back * CLICKS_A_DAY + n) / 3 % LINKS } else { zipf(LINKS) };
        json!({
            "link_id": links[link], "visitor": rand::random::<u32>(), "country": country(zipf(150)),
            "referrer": rand::random_bool(0.6).then(|| format!("site-{}.example", zipf(500))),
            "user_agent": AGENTS[zipf(AGENTS.len())], "source": if rand::random_bool(0.2) { "qr" } else { "link" },
        })
    })?;
    board.add("Archiving and counting a year", began.elapsed().as_secs_f64(), "s", Goal::None);
    board.add(
        "  days of links with clicks",
        node.numbers("SELECT COUNT(*) FROM rollups").await?[0] as f64,
        "",
        Goal::None,
    );
    board.add("  the database grew by", (node.database_bytes().await? - size) as f64 / 1e6, "MB", Goal::None);
    node.serve(false).await?;
    time_pages(node, &[("A year", "/overview?range=365"), ("30 days", "/overview")], 300.0, board).await?;
    let filtered = [
        ("A year, one filter", "/overview?range=365&country=AA"),
        ("A year, three filters", "/overview?range=365&country=BA&source=qr&system=iOS"),
        ("A year of a tag on 1% of the links, filtered", "/overview?range=365&tag=campaign-7&country=AA"),
        ("The same on 10%", "/overview?range=365&tag=tenth-7&country=AA"),
    ];
    time_pages(node, &filtered, 1000.0, board).await
}
