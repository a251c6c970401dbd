use std::path::Path;

use anyhow::{Context, Result, ensure};
use linkwren_domain::text::count;
use linkwren_store::{Disk, Space, Store};
use rustix::fs::{Access, access};

use super::report::{Report, in_time};
use crate::{installation, settings::Settings};

/// Or the nearest above it, in which it would be made.
fn check_folder(path: &Path, floor: Option<u64>) -> Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.ancestors().find(|folder| folder.exists()).unwrap_or(&path);
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    access(folder, Access::WRITE_OK).with_context(|| format!("cannot write to {}", folder.display()))?;
    let disk = Disk::new(folder, floor)?;
    let free = disk.measure()? >> 20;
    ensure!(disk.space() == Space::Ample, "only {free} MiB are free, so new links and backups stop");
    Ok(())
}

pub fn check_folders(settings: &Settings, report: &mut Report) {
    for (setting, path) in [("data_dir", &settings.data_dir), ("backup_dir", &settings.operations.backup_dir)] {
        let remedy = format!("Run this as the service's user, make room, or change `{setting}`.");
        report.record(
            &format!("The folder {}", path.display()),
            check_folder(path, settings.operations.disk_floor),
            &remedy,
        );
    }
}

/// The store, unless opening it would make or upgrade a database.
pub async fn check_databases(settings: &Settings, report: &mut Report) -> Option<Store> {
    const DATABASE: &str = "The database";
    match in_time(settings.database.migrations_due()).await {
        Err(cause) => report.fail(DATABASE, cause, "Check `database_url`, and that its server is running."),
        Ok(None) => match installation::require_not_lost(settings).await {
            Ok(()) => report.note(DATABASE, "it is empty, and will be set up at the first start."),
            Err(cause) => report.fail(DATABASE, cause, ""),
        },
        Ok(Some(due @ 1..)) => {
            report.note(DATABASE, &format!("the next start upgrades it, in {}.", count(due as u64, "step")));
        }
        Ok(Some(0)) => {
            let store = report.check(DATABASE, installation::open(settings), "").await?;
            check_others(settings, &store, report).await;
            return Some(store);
        }
    }
    None
}

async fn check_others(settings: &Settings, store: &Store, report: &mut Report) {
    if let Ok(0) = async { store.read().await?.active_admins().await }.await {
        report.note("Accounts", "no admin can sign in. Add one with `linkwren user add EMAIL --role admin`.");
    }
    if let Some(url) = &settings.cluster.replica_url {
        let connect = async { store.clone().with_replica(url)?.read_replica().await.context("it cannot be reached") };
        report.check("The replica", connect, "Check `replica_url`. Until then, redirects read the primary.").await;
    }
    for partition in store.partitions() {
        let remedy = "Start its server. Until then, its links that are not cached answer 503.";
        report.check(&format!("The partition {}", partition.label), partition.check(store), remedy).await;
    }
    if store.clickhouse().is_some() {
        report
            .check("ClickHouse", store.check_clickhouse(), "Check `clickhouse_url`. Until then, there are no figures.")
            .await;
    }
}
