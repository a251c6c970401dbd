use std::path::Path;

use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

/// A new, empty database: its URL.
pub fn create(folder: &Path) -> String {
    let Ok(server) = std::env::var("TEST_POSTGRES_URL") else {
        return format!("sqlite:{}", folder.join("data/linkwren.db").display());
    };
    let name = format!("test_{:x}", rand::random::<u64>());
    execute(&server, &format!("CREATE DATABASE {name}")).unwrap();
    format!("{}/{name}", server.rsplit_once('/').unwrap().0)
}

macro_rules! on_either {
    ($url:ident, |$conn:ident| $body:expr) => {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            if $url.starts_with("sqlite") {
                let $conn = &mut SqliteConnection::connect($url).await.unwrap();
                $body
            } else {
                let $conn = &mut PgConnection::connect($url).await.unwrap();
                $body
            }
        })
    };
}

pub fn execute(url: &str, sql: &str) -> Result<(), String> {
    on_either!(url, |conn| sqlx::raw_sql(AssertSqlSafe(sql))
        .execute(conn)
        .await
        .map(drop)
        .map_err(|error| error.to_string()))
}

pub fn number(url: &str, sql: &str) -> i64 {
    on_either!(url, |conn| sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(conn).await.unwrap())
}

pub fn bytes(url: &str, sql: &str) -> Vec<u8> {
    on_either!(url, |conn| sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(conn).await.unwrap())
}

/// Keeps everyone else from writing to a table while `meanwhile` runs.
pub fn locked(url: &str, table: &str, meanwhile: impl FnOnce() + Send) {
    let lock = if url.starts_with("sqlite") {
        "BEGIN IMMEDIATE".to_owned()
    } else {
        format!("BEGIN; LOCK TABLE {table} IN EXCLUSIVE MODE")
    };
    on_either!(url, |conn| {
        sqlx::raw_sql(AssertSqlSafe(lock)).execute(&mut *conn).await.unwrap();
        std::thread::scope(|scope| scope.spawn(meanwhile).join().unwrap());
        sqlx::raw_sql("ROLLBACK").execute(conn).await.unwrap();
    })
}

/// Gives a new Postgres database the schema that the first migrations make.
pub fn migrate_to(url: &str, version: i64) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/store/migrations/postgres");
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let migrator = sqlx::migrate::Migrator::new(folder).await.unwrap();
        migrator.run_direct(Some(version), &mut PgConnection::connect(url).await.unwrap(), false).await.unwrap();
    });
}
