//! The same few things, timed on a very large SQLite database that is seeded with SQL.

use std::{
    fs::File,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use linkwren_domain::links::{cipher::CodeCipher, counter::SPACE};
use rand::seq::SliceRandom;
use rustix::fs::{Advice, fadvise, statvfs};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use super::dashboard::time_pages;
use crate::{
    client::visit,
    load::paced,
    node::{Node, OWNER},
    score::{Board, Goal},
};

const BYTES_PER_LINK: u64 = 300;
/// Each account has this many links, scattered evenly among everyone else's.
const PER_ACCOUNT: i64 = 10_000;
const VISITED: i64 = 5000;

/// Encrypting every code would take longer than all the rest. So most links have filler codes, spread evenly over the
/// code space, and those that will be visited get their real ones, which are returned.
pub(super) async fn seed(node: &Node, links: i64) -> Result<Vec<String>> {
    let db = &mut SqliteConnection::connect(&format!("sqlite:{}", node.path("data/linkwren.db").display())).await?;
    let digit = |place: u32| {
        let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        format!("substr('{digits}', id * {} / {} % 62 + 1, 1)", SPACE / (links + 1), 62_i64.pow(place))
    };
    let (code, accounts) = ((0..7).rev().map(digit).collect::<Vec<String>>().join(" || "), links / PER_ACCOUNT);
    sqlx::raw_sql("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")
        .execute(&mut *db)
        .await?;
    for first in (1..=links).step_by(1_000_000) {
        let statements = format!(
            "WITH RECURSIVE ids (id) AS (SELECT {first} UNION ALL SELECT id + 1 FROM ids LIMIT 1000000)
            INSERT INTO links (id, code, destination, creator_id, created_at)
            SELECT id, {code}, printf('https://e.example/%09d', id), id % {accounts} + 1, 1700000000000 + id FROM ids;
            INSERT INTO listings (link_id, owner_id, created_at, standing, tags, target, search)
            SELECT id, creator_id, created_at, 'live', '', 'example.e' || substr(destination, 18), lower(code) || char(10, 10) || destination
            FROM links WHERE id >= {first};
            UPDATE counter SET next_value = {links} + 1"
        );
        sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut *db).await?;
    }
    let key: Vec<u8> = sqlx::query_scalar("SELECT value FROM secrets WHERE name = 'codes'").fetch_one(&mut *db).await?;
    let (cipher, mut codes) = (CodeCipher::new(key[..].try_into()?), Vec::new());
    for id in (1..=VISITED).map(|n| n * (links / VISITED)) {
        let code = cipher.encode(id).context("an id beyond the code space")?;
        sqlx::query("UPDATE links SET code = $1 WHERE id = $2").bind(&code).bind(id).execute(&mut *db).await?;
        codes.push(code);
    }
    codes.shuffle(&mut rand::rng());
    Ok(codes)
}

pub async fn growth(node: &mut Node, links: i64, board: &mut Board) -> Result<()> {
    let (disk, needed) = (statvfs(node.path(""))?, links.unsigned_abs() * BYTES_PER_LINK + (2 << 30));
    ensure!(disk.f_bavail * disk.f_frsize > needed, "this needs {} GiB of free disk", needed >> 30);
    let codes = seed(node, links).await?;
    // Cold means in no cache at all, the system's included.
    let file = File::open(node.path("data/linkwren.db"))?;
    file.sync_all()?;
    fadvise(&file, 0, None, Advice::DontNeed)?;
    // A virtual disk can stall for a tenth of a second, some seconds after it has acknowledged so much writing.
    tokio::time::sleep(Duration::from_secs(30)).await;
    board.add("Database", file.metadata()?.len() as f64 / 1e9, "GB", Goal::None);
    board.add("Start-up", node.serve(false).await?, "s", Goal::AtMost(2.0));
    let mut cold = paced(500, 10, async |n| node.target.ask(&visit(&codes[n]), 302).await.map(drop)).await;
    board.add("Cold redirect: median", cold.percentile(50), "ms", Goal::None);
    board.add("  p99", cold.percentile(99), "ms", Goal::AtMost(20.0));
    board.add("  errors", cold.errors as f64, "", Goal::AtMost(0.0));
    let pages = [
        ("First page", "/"),
        ("Most clicked", "/?sort=clicks"),
        ("Overview", "/overview"),
        ("A search that no link matches", "/?q=none"),
    ];
    time_pages(node, &pages, 100.0, board).await?;
    board.add("Peak memory", node.server()?.memory("VmHWM")?, "MiB", Goal::AtMost(400.0));
    // Most of these read every link, so each is timed once, and has no goal.
    let session = node.sign_in(OWNER).await?;
    for path in ["/w/all/", "/w/all/overview", "/w/all/?sort=clicks", "/w/all/?q=none"] {
        let began = Instant::now();
        let answer = node.target.ask(&format!("GET {path} HTTP/1.1\r\n{session}"), 200).await;
        let name = format!("All workspaces: {path}{}", if answer.is_ok() { "" } else { " (stopped)" });
        board.add(&name, began.elapsed().as_secs_f64() * 1000.0, "ms", Goal::None);
    }
    Ok(())
}
