//! `linkwren partition`. The new layout takes effect in one transaction, and is then filled from the primary. The
//! installation works at every point of that, since a mapping that its server lacks is read from its listing.

use std::time::Duration;

use linkwren_domain::{ids::LinkId, urls::decode_path};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use url::Url;

use super::mover::PAGE;
use crate::{
    db::{Pools, Result, Store, StoreError, Tx, sql::sql},
    ops::connect_to_partition,
};

/// For a server to answer, a little longer than the primary waits for a connection to it.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(3);
const MOST_SERVERS: usize = 64;
/// The last link that an unfinished run has placed.
const PLACED_THROUGH: &str = "placed_through";
const COLUMNS: &str =
    "code TEXT COLLATE \"C\" NOT NULL, id BIGINT NOT NULL, destination TEXT, created_at BIGINT NOT NULL";

/// What changes on the primary the first time. No table is rewritten.
const FIRST_TIME: [&str; 7] = [
    "CREATE EXTENSION IF NOT EXISTS postgres_fdw",
    "ALTER TABLE listings ADD code TEXT COLLATE \"C\", ADD destination TEXT, ADD creator_id BIGINT",
    "ALTER TABLE links ADD is_placed BOOLEAN NOT NULL DEFAULT TRUE",
    "ALTER TABLE links ALTER is_placed SET DEFAULT FALSE",
    "CREATE INDEX links_unplaced ON links (id) WHERE NOT is_placed",
    "DROP VIEW whole_links",
    "CREATE VIEW whole_links AS SELECT i.link_id AS id, COALESCE(i.code, k.code) AS code, k.folded_alias, k.folded_import,
        COALESCE(i.destination, k.destination) AS destination, COALESCE(i.creator_id, k.creator_id) AS creator_id, i.created_at
    FROM listings i LEFT JOIN links k ON k.id = i.link_id",
];

pub struct Spread {
    /// Each server's address, with its number of mappings.
    pub held: Vec<(String, i64)>,
    /// The tables that could not be emptied on servers that have been left, each with its address.
    pub left_behind: Vec<(String, String)>,
}

struct Server {
    /// Without the password.
    address: String,
    /// By libpq's names.
    options: Vec<(String, String)>,
    connection: PgConnection,
}

fn refused(cause: impl Into<String>) -> StoreError {
    StoreError::Open(cause.into())
}

impl Server {
    async fn connect(text: &str) -> Result<Self> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "postgres" | "postgresql"));
        let url = url.filter(|url| url.has_host() && url.path().len() > 1 && !url.username().is_empty());
        let url = url.ok_or_else(|| refused("give each server as postgres://USER:PASSWORD@HOST/DATABASE"))?;
        let plain = |encoded: &str| decode_path(encoded).unwrap_or_default().into_owned();
        let (host, port) = (url.host_str().unwrap_or_default(), url.port().unwrap_or(5432));
        let given = [
            ("host", plain(host.trim_matches(['[', ']']))),
            ("port", port.to_string()),
            ("dbname", plain(&url.path()[1..])),
            ("user", plain(url.username())),
        ];
        let given = given.into_iter().chain(url.password().map(|password| ("password", plain(password))));
        let ours = [("connect_timeout", "2"), ("tcp_user_timeout", "5000"), ("batch_size", "500")];
        let mut options: Vec<(String, String)> = url.query_pairs().into_owned().collect();
        for (name, value) in given.chain(ours.map(|(name, value)| (name, value.to_owned()))) {
            if options.iter().all(|(known, _)| known != name) {
                options.push((name.to_owned(), value));
            }
        }
        Ok(Self {
            address: format!("{host}:{port}{}", url.path()),
            options,
            connection: connect_to_partition(text).await?,
        })
    }

    async fn run(&mut self, statement: String) -> Result<()> {
        let done = sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut self.connection).await;
        done.map(drop).map_err(|error| refused(format!("{}: {error}", self.address)))
    }
}

impl Tx {
    /// Postgres does the quoting.
    async fn quoted_options(&mut self, options: Vec<&(String, String)>) -> Result<String> {
        let mut quoted = Vec::new();
        for (name, value) in options {
            quoted.push(
                sql!("SELECT format('%I %L', $1, $2)", name.as_str(), value.as_str()).scalar::<String>(self).await?,
            );
        }
        Ok(quoted.join(", "))
    }

    /// `tables` are our own names, one for each server.
    async fn lay_out(&mut self, servers: &[Server], tables: &[String]) -> Result<()> {
        let current: Vec<String> =
            sql!("SELECT name FROM partitions WHERE remainder IS NOT NULL").scalars(self).await?;
        for statement in FIRST_TIME.into_iter().filter(|_| current.is_empty()) {
            sql!(statement).run(self).await?;
        }
        for table in &current {
            sql!(format!("ALTER TABLE mappings DETACH PARTITION {table}")).run(self).await?;
        }
        sql!(format!("CREATE TABLE IF NOT EXISTS mappings ({COLUMNS}) PARTITION BY HASH (code)")).run(self).await?;
        sql!("UPDATE partitions SET remainder = NULL").run(self).await?;
        for (remainder, (server, table)) in std::iter::zip(servers, tables).enumerate() {
            let (own, shared) = server.options.iter().partition(|(name, _)| name == "user" || name == "password");
            let (own, shared) = (self.quoted_options(own).await?, self.quoted_options(shared).await?);
            let statements = [
                format!("DROP SERVER IF EXISTS {table} CASCADE"),
                format!("CREATE SERVER {table} FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({shared})"),
                format!("CREATE USER MAPPING FOR CURRENT_USER SERVER {table} OPTIONS ({own})"),
                format!(
                    "CREATE FOREIGN TABLE {table} PARTITION OF mappings FOR VALUES WITH (MODULUS {}, REMAINDER {remainder})
                    SERVER {table} OPTIONS (schema_name 'public')",
                    servers.len()
                ),
                format!("SELECT 1 FROM {table} LIMIT 1"),
            ];
            for statement in statements {
                let done = sql!(statement).run(self).await;
                done.map_err(|error| refused(format!("the primary cannot use {}: {error}", server.address)))?;
            }
            let save = "INSERT INTO partitions VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET remainder = $3";
            sql!(save, table.as_str(), server.address.as_str(), remainder).run(self).await?;
        }
        if tables.iter().any(|table| !current.contains(table)) {
            self.set_option(PLACED_THROUGH, "").await?;
        }
        Ok(())
    }
}

impl Store {
    /// `urls` are all the servers that there are to be. `progress` is told how many links each step has placed.
    pub async fn partition(&self, urls: &[String], mut progress: impl FnMut(usize) + Send) -> Result<Spread> {
        let Pools::Postgres { general, .. } = &self.pools else {
            return Err(refused(
                "only Postgres can be partitioned. `linkwren copy-to-postgres` moves an installation there",
            ));
        };
        if !self.live_nodes().await?.is_empty() {
            return Err(refused("a server is running on this database. Stop every node first"));
        }
        let mut servers = Vec::new();
        for url in urls.iter().take(MOST_SERVERS + 1) {
            servers.push(Server::connect(url).await?);
        }
        servers.sort_by(|a, b| a.address.cmp(&b.address));
        if servers.len() > MOST_SERVERS || servers.windows(2).any(|pair| pair[0].address == pair[1].address) {
            return Err(refused(format!("name each database once, and at most {MOST_SERVERS}")));
        }
        let tables = self.name_tables(&servers).await?;
        for (server, table) in std::iter::zip(&mut servers, &tables) {
            server.run(format!("CREATE TABLE IF NOT EXISTS public.{table} ({COLUMNS}, PRIMARY KEY (code))")).await?;
        }
        let mut tx = self.begin().await?;
        tx.lay_out(&servers, &tables).await?;
        tx.commit().await?;
        self.fill(&mut progress).await?;
        let left_behind = self.leave_old_servers(&mut servers).await?;
        // Without a time limit. It gives the space of the rows that have left back to the disk.
        sqlx::raw_sql("VACUUM (FULL, ANALYZE) links").execute(general).await?;
        let mut held = Vec::new();
        for (Server { address, mut connection, .. }, table) in std::iter::zip(servers, tables) {
            let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM public.{table}")));
            held.push((address, count.fetch_one(&mut connection).await?));
            connection.close().await?;
        }
        Ok(Spread { held, left_behind })
    }

    /// The same names for the same servers, so that a second run finds the first one's tables, and no other installation's.
    async fn name_tables(&self, servers: &[Server]) -> Result<Vec<String>> {
        let addresses = servers.iter().flat_map(|server| server.address.bytes().chain([0]));
        let seed: Vec<u8> = self.secret("partitions").await?.into_iter().chain(addresses).collect();
        let layout: String =
            sql!("SELECT left(encode(sha256($1), 'hex'), 12)", seed).scalar(&mut self.read().await?).await?;
        Ok((0..servers.len()).map(|remainder| format!("linkwren_{layout}_{remainder}")).collect())
    }

    /// Goes on from where a run that was killed had got.
    async fn fill(&self, progress: &mut (impl FnMut(usize) + Send)) -> Result<()> {
        let Some(partitions) = self.read_partitions().await? else { return Ok(()) };
        loop {
            let mut tx = self.begin().await?;
            let after: i64 = tx.option(PLACED_THROUGH).await?.and_then(|id| id.parse().ok()).unwrap_or(-1);
            let page = sql!("SELECT link_id FROM listings WHERE link_id > $1 ORDER BY link_id LIMIT $2", after, PAGE);
            let ids: Vec<LinkId> = page.scalars(&mut tx).await?;
            tx.place(&partitions, &ids).await?;
            tx.set_option(PLACED_THROUGH, &ids.last().map(LinkId::to_string).unwrap_or_default()).await?;
            tx.commit().await?;
            match ids.len() {
                0 => return Ok(()),
                placed => progress(placed),
            }
        }
    }

    /// Returns the tables that it could not empty.
    async fn leave_old_servers(&self, servers: &mut [Server]) -> Result<Vec<(String, String)>> {
        let query = sql!("SELECT name, address FROM partitions WHERE remainder IS NULL");
        let old: Vec<(String, String)> =
            query.all(&mut self.read().await?, |row| Ok((row.get("name")?, row.get("address")?))).await?;
        let mut left_behind = Vec::new();
        for (table, address) in old {
            if let Some(server) = servers.iter_mut().find(|server| server.address == address) {
                server.run(format!("DROP TABLE IF EXISTS public.{table}")).await?;
            } else if sql!(format!("TRUNCATE {table}")).run(&mut self.read().await?).await.is_err() {
                left_behind.push((table.clone(), address));
            }
            let mut tx = self.begin().await?;
            sql!(format!("DROP SERVER {table} CASCADE")).run(&mut tx).await?;
            sql!("DELETE FROM partitions WHERE name = $1", table).run(&mut tx).await?;
            tx.commit().await?;
        }
        Ok(left_behind)
    }
}
