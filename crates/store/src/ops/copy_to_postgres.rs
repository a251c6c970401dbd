//! Copies a SQLite installation into an empty Postgres database, whole or not at all.

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Row, SqliteConnection, sqlite::SqliteRow};

use crate::db::{
    Pools, Result, Store, StoreError, Tx,
    sql::{Value, sql},
};

const ROWS_PER_INSERT: usize = 500;
/// Accounts come first, as other tables refer to them. Uploads, the text index, and what describes running
/// processes stay behind.
const TABLES: &str = "SELECT name FROM sqlite_master WHERE type = 'table' AND substr(name, 1, 1) <> '_'
                      AND name NOT LIKE 'sqlite%' AND substr(name, 1, 7) <> 'search_'
                      AND name NOT IN ('nodes', 'leases', 'dependency_failures', 'uploads', 'upload_parts')
                      ORDER BY name <> 'accounts', name";

struct Column {
    name: String,
    postgres_type: String,
    /// The database numbers it.
    is_identity: bool,
}

fn refused(cause: &str) -> StoreError {
    StoreError::Open(cause.to_owned())
}

impl Store {
    /// Returns each table with its number of rows.
    pub async fn copy_into(&self, target: &Store) -> Result<Vec<(String, u64)>> {
        let (Pools::Sqlite { general, .. }, Pools::Postgres { .. }) = (&self.pools, &target.pools) else {
            return Err(refused("this copies from SQLite to Postgres, and nothing else"));
        };
        if !self.live_nodes().await?.is_empty() {
            return Err(refused(
                "a server is running on this database. Stop it first, or links made from now on would be left behind",
            ));
        }
        let mut tx = target.begin().await?;
        if tx.has_accounts().await? || !target.live_nodes().await?.is_empty() {
            return Err(refused("the Postgres database is in use. Copy into an empty one"));
        }
        let (mut snapshot, mut copied) = (general.begin().await?, Vec::new());
        for table in sqlx::query_scalar::<_, String>(TABLES).fetch_all(&mut *snapshot).await? {
            let rows = copy_table(&mut snapshot, &mut tx, &table).await?;
            copied.push((table, rows));
        }
        sql!("ANALYZE").run(&mut tx).await?;
        tx.commit().await?;
        Ok(copied)
    }
}

async fn copy_table(source: &mut SqliteConnection, tx: &mut Tx, table: &str) -> Result<u64> {
    let describe = "SELECT CAST(column_name AS TEXT) AS name, CAST(data_type AS TEXT) AS type, is_identity = 'YES' AS is_identity
        FROM information_schema.columns WHERE table_schema = current_schema() AND table_name = $1 ORDER BY ordinal_position";
    let columns = sql!(describe, table)
        .all(tx, |row| {
            Ok(Column { name: row.get("name")?, postgres_type: row.get("type")?, is_identity: row.get("is_identity")? })
        })
        .await?;
    if columns.is_empty() {
        return Err(refused(&format!("the SQLite database has a table that is not Linkwren's: {table}")));
    }
    // From here on the table's and columns' names are those of our own migrations.
    let names = columns.iter().map(|column| column.name.as_str()).collect::<Vec<&str>>().join(", ");
    if sql!(format!("SELECT COUNT(*) FROM {table}")).number(tx).await? > 0 {
        // What a migration put there.
        sql!(format!("DELETE FROM {table}")).run(tx).await?;
    }
    let rows = sqlx::query(AssertSqlSafe(format!("SELECT {names} FROM {table}"))).fetch(source);
    let (mut chunks, mut copied) = (rows.try_chunks(ROWS_PER_INSERT), 0);
    while let Some(chunk) = chunks.try_next().await.map_err(|error| error.1)? {
        let mut insert = sql!(format!("INSERT INTO {table} ({names}) VALUES "));
        for (index, row) in chunk.iter().enumerate() {
            insert.push(if index == 0 { "" } else { ", " }).list(values(row, &columns)?);
        }
        copied += insert.run(tx).await?;
    }
    for Column { name, .. } in columns.iter().filter(|column| column.is_identity) {
        sql!(format!("SELECT setval(pg_get_serial_sequence('{table}', '{name}'), MAX({name})) FROM {table}"))
            .run(tx)
            .await?;
    }
    Ok(copied)
}

fn values(row: &SqliteRow, columns: &[Column]) -> sqlx::Result<Vec<Value>> {
    let value = |Column { name, postgres_type, .. }: &Column| match postgres_type.as_str() {
        "bigint" => row.try_get(name.as_str()).map(Value::Int),
        "boolean" => row.try_get(name.as_str()).map(Value::Bool),
        "bytea" => row.try_get(name.as_str()).map(Value::Bytes),
        _ => row.try_get(name.as_str()).map(Value::Text),
    };
    columns.iter().map(value).collect()
}
