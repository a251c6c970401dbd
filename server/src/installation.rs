//! Opens an installation's database, unless it has evidently been lost.

use std::path::PathBuf;

use anyhow::{Result, bail};
use linkwren_services::outbound::clickhouse_at;
use linkwren_store::{Location, Store};

use crate::{jobs::backups, settings::Settings};

/// In the data folder, from the time at which its database has had an account.
const MARKER: &str = "in-use";
const MARKER_TEXT: &str = "This folder has been used with a database that has accounts. While this file is here, \
                           Linkwren refuses to start with an empty one.\n";

/// Something in the data folder that only an installation in use leaves.
fn sign_of_use(settings: &Settings) -> Option<PathBuf> {
    let (marker, archive) = (settings.data_dir.join(MARKER), settings.data_dir.join("clicks"));
    let has_clicks = std::fs::read_dir(&archive).is_ok_and(|mut days| days.next().is_some());
    marker.exists().then_some(marker).or(has_clicks.then_some(archive))
}

fn refuse<T>(settings: &Settings, sign: &std::path::Path) -> Result<T> {
    let (database, remedy) = match &settings.database {
        Location::Sqlite(path) => {
            let backup = backups::newest(&settings.operations.backup_dir).unwrap_or_else(|| "BACKUP".into());
            (format!("the database {}", path.display()), format!("run `linkwren restore {}`", backup.display()))
        }
        Location::Postgres(_) => (
            "the Postgres database".to_owned(),
            "restore it with pg_restore, and run `linkwren recovery begin`".to_owned(),
        ),
    };
    bail!(
        "{database} is missing or empty, but this installation has been used ({} is there). Serving would answer 404 for \
         every link. If `database_url` is right, {remedy}. To start afresh instead, choose another `data_dir` and `backup_dir`",
        sign.display(),
    )
}

/// Before it is opened, which would make a new one.
pub async fn require_not_lost(settings: &Settings) -> Result<()> {
    // Backups count only here: one that was never set up has them too.
    let own_backup =
        backups::newest(&settings.operations.backup_dir).filter(|_| matches!(settings.database, Location::Sqlite(_)));
    match sign_of_use(settings).or(own_backup) {
        Some(sign) if settings.database.is_blank().await? => refuse(settings, &sign),
        _ => Ok(()),
    }
}

pub async fn open(settings: &Settings) -> Result<Store> {
    require_not_lost(settings).await?;
    let (sign, backup_dir) = (sign_of_use(settings), &settings.operations.backup_dir);
    let store = Store::open(&settings.database, backup_dir).await?;
    if let Some(sign) = &sign
        && !store.read().await?.has_accounts().await?
    {
        store.close().await;
        return refuse(settings, sign);
    }
    if let Some(url) = &settings.cluster.clickhouse_url {
        store.use_clickhouse(clickhouse_at(url.clone()));
    }
    if let Err(error) = store.require_its_rollups().await {
        store.close().await;
        return Err(error.into());
    }
    Ok(store)
}

/// Writes the marker, once it is due. A folder that is not there is not made for it.
pub async fn note_use(data_dir: &std::path::Path, store: &Store) -> Result<()> {
    let marker = data_dir.join(MARKER);
    if data_dir.is_dir() && !marker.exists() && store.read().await?.has_accounts().await? {
        std::fs::write(marker, MARKER_TEXT)?;
    }
    Ok(())
}
