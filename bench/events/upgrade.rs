//! Opening the database of release 0.1.0, with very many links in the place of its own, and a tag on every tenth.

use std::time::Instant;

use anyhow::{Result, ensure};
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

use super::growth::seed;
use crate::{
    node::{Node, new_database},
    score::{Board, Goal},
};

const EMPTY: &str = "DELETE FROM link_tags; DELETE FROM link_state; DELETE FROM listings; DELETE FROM links";
const TAG: &str = "UPDATE listings SET tags = 'print' WHERE link_id % 10 = 0;
    INSERT INTO link_tags SELECT owner_id, tags, link_id FROM listings WHERE tags <> '' ORDER BY 1, 3";

async fn fill_sqlite(node: &Node, links: i64) -> Result<()> {
    const RELEASED: &[u8] = include_bytes!("../../server/tests/released/0.1.0/data/linkwren.db.zst");
    let file = node.path("data/linkwren.db");
    std::fs::write(&file, zstd::decode_all(RELEASED)?)?;
    let run = async |statements: &'static str| -> Result<()> {
        let mut db = SqliteConnection::connect(&format!("sqlite:{}", file.display())).await?;
        sqlx::raw_sql(statements).execute(&mut db).await?;
        Ok(db.close().await?)
    };
    run(EMPTY).await?;
    seed(node, links).await?;
    run(TAG).await
}

async fn fill_postgres(node: &mut Node, links: i64) -> Result<()> {
    const RELEASED: &[u8] = include_bytes!("../../server/tests/released/0.1.0/postgres/data/linkwren.sql.zst");
    let url = new_database().await?;
    let seed = format!(
        "INSERT INTO links (id, code, destination, creator_id, created_at)
        SELECT id, to_hex(268435455 - id), 'https://e.example/' || id, 1, 1700000000000 + id FROM generate_series(1, {links}) AS id;
        INSERT INTO listings (link_id, owner_id, created_at, standing, tags, target, search)
        SELECT id, 1, created_at, 'live', '', 'example.e/' || id, code || chr(10) || destination FROM links"
    );
    for statements in [&String::from_utf8(zstd::decode_all(RELEASED)?)?, EMPTY, &seed, TAG, "VACUUM ANALYZE"] {
        sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut PgConnection::connect(&url).await?).await?;
    }
    node.set("LINKWREN_DATABASE_URL", url);
    Ok(())
}

pub async fn upgrade(node: &mut Node, on_postgres: bool, links: i64, board: &mut Board) -> Result<()> {
    if on_postgres {
        fill_postgres(node, links).await?
    } else {
        fill_sqlite(node, links).await?
    }
    board.add("Database", node.database_bytes().await? as f64 / 1e9, "GB", Goal::None);
    let (began, log) = (Instant::now(), node.command(&["user", "list"]).output()?);
    ensure!(log.status.success(), "the upgrade failed: {}", String::from_utf8_lossy(&log.stderr));
    board.add("Upgrade", began.elapsed().as_secs_f64(), "s", Goal::None);
    for line in String::from_utf8_lossy(&log.stderr).lines().filter_map(|line| line.split_once("finished ")) {
        println!("    {}", line.1);
    }
    Ok(())
}
