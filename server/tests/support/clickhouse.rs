//! Databases in ClickHouse. `TEST_CLICKHOUSE_URL` gives every app one.

use super::client;

/// Runs a statement in the database that a `clickhouse_url` names.
#[track_caller]
pub fn ask(url: &str, statement: &str) -> String {
    let url: url::Url = url.parse().unwrap();
    let path = format!("/?database={}", &url.path()[1..]);
    let reply = client::send(url.port().unwrap(), "POST", "127.0.0.1", &path, &[], Some(statement.into()));
    reply.expect(200).text().trim().to_owned()
}

/// A new, empty database: its URL.
pub fn create(server: &str) -> String {
    let name = format!("test_{:x}", rand::random::<u64>());
    ask(&format!("{server}/default"), &format!("CREATE DATABASE {name}"));
    format!("{server}/{name}")
}
