//! Connecting to Postgres, directly or through PgBouncer in session mode.

use std::time::Duration;

use sqlx::{
    ConnectOptions, Connection, PgConnection, PgPool,
    pool::PoolConnectionMetadata,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use super::migrations::{LAST_APPLIED, POSTGRES_MIGRATIONS, migrate};
use crate::db::{LONGEST_ACQUIRE, LONGEST_SLOW_READ, Pools, Result, StoreError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// While the URL leads to a server that takes no writes, a connection is replaced no more often than this.
const READ_ONLY_KEPT: Duration = Duration::from_millis(500);

fn options(setting: &str, url: &str) -> Result<PgConnectOptions> {
    let options: PgConnectOptions =
        url.parse().map_err(|error| StoreError::Open(format!("{setting} is not a Postgres URL: {error}")))?;
    // PgBouncer refuses a connection that sets the digits of floats, of which we have none.
    Ok(options.application_name("linkwren").extra_float_digits(None).disable_statement_logging())
}

async fn connect(options: &PgConnectOptions) -> Result<PgConnection> {
    let failed = |cause: String| {
        StoreError::Open(format!(
            "cannot connect to Postgres at {}:{}: {cause}",
            options.get_host(),
            options.get_port()
        ))
    };
    let connected = tokio::time::timeout(CONNECT_TIMEOUT, options.connect()).await;
    connected.map_err(|_| failed("no answer".into()))?.map_err(|error| failed(error.to_string()))
}

pub(crate) async fn connect_to_partition(url: &str) -> Result<PgConnection> {
    let mut connection = connect(&options("a partition's address", url)?).await?;
    require_utf8(&mut connection).await.map(|()| connection)
}

async fn has_schema(connection: &mut PgConnection) -> Result<bool> {
    Ok(sqlx::query_scalar("SELECT to_regclass('links') IS NOT NULL").fetch_one(connection).await?)
}

pub(super) async fn is_blank(url: &str) -> Result<bool> {
    let mut connection = connect(&options("database_url", url)?).await?;
    let is_blank = !has_schema(&mut connection).await?;
    connection.close().await?;
    Ok(is_blank)
}

pub(super) async fn last_migration(url: &str) -> Result<Option<i64>> {
    let mut connection = connect(&options("database_url", url)?).await?;
    let applied = sqlx::query_scalar(LAST_APPLIED).fetch_one(&mut connection).await?;
    Ok(connection.close().await.map(|()| applied)?)
}

/// One that holds links already is let through, or an upgrade would stop them all.
async fn require_utf8(connection: &mut PgConnection) -> Result<()> {
    let encoding: String =
        sqlx::query_scalar("SELECT current_setting('server_encoding')").fetch_one(&mut *connection).await?;
    if encoding == "UTF8" {
        return Ok(());
    }
    let advice = format!(
        "the database's encoding is {encoding}, and Linkwren needs UTF-8. Make one with `createdb --encoding UTF8 \
         --template template0`"
    );
    if !has_schema(connection).await? {
        return Err(StoreError::Open(advice));
    }
    tracing::error!("{advice}, and move the data there with pg_dump");
    Ok(())
}

pub(super) async fn open(url: &str) -> Result<Pools> {
    let options = options("database_url", url)?;
    let mut connection = connect(&options).await?;
    require_utf8(&mut connection).await?;
    let applied = match has_schema(&mut connection).await? {
        true => sqlx::query_scalar(LAST_APPLIED).fetch_one(&mut connection).await?,
        false => None,
    };
    migrate(&POSTGRES_MIGRATIONS, &mut connection, applied).await?;
    connection.close().await?;
    let pool = |size: u32, limit: Option<Duration>| {
        PgPoolOptions::new()
            .max_connections(size)
            .acquire_timeout(limit.unwrap_or(LONGEST_ACQUIRE))
            .after_connect(move |connection, _| Box::pin(prepare_session(connection, limit)))
            .test_before_acquire(false)
            .before_acquire(|connection, about| Box::pin(is_still_good(connection, about)))
            .connect_lazy_with(options.clone())
    };
    // Together they fit in the 20 that PgBouncer allows as installed, with room for a command.
    Ok(Pools::Postgres {
        general: pool(8, None),
        slow: pool(3, Some(LONGEST_SLOW_READ)),
        redirects: pool(5, None),
        feed: pool(1, None),
    })
}

pub(super) fn open_replica(url: &str) -> Result<PgPool> {
    let pool = PgPoolOptions::new().max_connections(4).acquire_timeout(LONGEST_ACQUIRE);
    Ok(pool.connect_lazy_with(options("replica_url", url)?))
}

/// After a switch-over the old primary may stay up, read-only, and would go on telling an old story.
async fn is_still_good(connection: &mut PgConnection, about: PoolConnectionMetadata) -> sqlx::Result<bool> {
    let takes_writes: bool =
        sqlx::query_scalar("SELECT current_setting('transaction_read_only') = 'off'").fetch_one(connection).await?;
    Ok(takes_writes || about.age < READ_ONLY_KEPT)
}

async fn prepare_session(connection: &mut PgConnection, limit: Option<Duration>) -> sqlx::Result<()> {
    // Whatever the server's defaults: a commit waits for the disk, a lock is not waited for without end, and each
    // statement sees what was committed before it, which is what makes our locks work.
    let settings = "SELECT set_config('lock_timeout', '5s', false),
        set_config('idle_in_transaction_session_timeout', '60s', false),
        set_config('default_transaction_isolation', 'read committed', false),
        set_config('statement_timeout', COALESCE($1, current_setting('statement_timeout')), false),
        CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', false) END";
    sqlx::query(settings).bind(limit.map(|limit| limit.as_millis().to_string())).execute(connection).await.map(drop)
}
