//! TLS, limits, backups and monitoring.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use url::Url;

use super::{
    source::Source,
    values::{socket_address, web_url},
};

const YEAR: u32 = 31_536_000;

pub enum Certificates {
    /// Each chain with its key.
    Files(Vec<(PathBuf, PathBuf)>),
    Acme(Acme),
}

pub struct Acme {
    pub directory: Url,
    pub email: Option<String>,
    /// The root of a private authority's own certificate.
    pub root: Option<PathBuf>,
}

linkwren_domain::named_enum! {
    pub enum LogFormat {
        Text = "text",
        Json = "json",
    }
}

pub struct OperationSettings {
    pub certificates: Option<Certificates>,
    pub http_listen: Option<SocketAddr>,
    /// The value of `Strict-Transport-Security`, for hosts that are reached by https.
    pub hsts: String,
    pub max_connections: usize,
    pub metrics_listen: Option<SocketAddr>,
    pub log_format: LogFormat,
    /// In bytes.
    pub disk_floor: Option<u64>,
    pub backup_dir: PathBuf,
    /// Zero for never.
    pub backup_every: Duration,
    pub backups_kept: usize,
}

impl OperationSettings {
    pub fn read(source: &mut Source, data_dir: &Path) -> Result<Self> {
        let (max_age, preload) = (source.number("hsts_max_age", 0..=10 * YEAR, YEAR)?, source.flag("hsts_preload")?);
        ensure!(!preload || max_age >= YEAR, "`hsts_preload` needs an `hsts_max_age` of at least {YEAR}");
        Ok(Self {
            certificates: certificates(source)?,
            http_listen: source.with("http_listen", socket_address)?,
            hsts: format!("max-age={max_age}{}", if preload { "; includeSubDomains; preload" } else { "" }),
            max_connections: source.number("max_connections", 1..=1_000_000, 10_000)? as usize,
            metrics_listen: source.with("metrics_listen", socket_address)?,
            log_format: source.value("log_format")?.unwrap_or(LogFormat::Text),
            disk_floor: source.value::<u32>("min_free_mb")?.map(|mebibytes| u64::from(mebibytes) << 20),
            backup_dir: source.value("backup_dir")?.unwrap_or_else(|| data_dir.join("backups")),
            backup_every: Duration::from_secs(source.number("backup_every_secs", 0..=YEAR, 86_400)?.into()),
            backups_kept: source.number("backup_keep", 1..=100_000, 7)? as usize,
        })
    }
}

/// A list of them, unless the commas are part of one file's name.
fn paths(source: &mut Source, name: &str) -> Result<Vec<PathBuf>> {
    let parts: Vec<String> = source.list(name, str::parse)?;
    let whole = PathBuf::from(parts.join(","));
    Ok(if whole.is_file() { vec![whole] } else { parts.into_iter().map(PathBuf::from).collect() })
}

fn certificates(source: &mut Source) -> Result<Option<Certificates>> {
    let directory = source
        .with("acme_directory", web_url)?
        .map_or_else(|| web_url(instant_acme::LetsEncrypt::Production.url()), Ok)?;
    let acme = Acme { directory, email: source.value("acme_email")?, root: source.value("acme_root")? };
    let (chains, keys) = (paths(source, "tls_cert")?, paths(source, "tls_key")?);
    Ok(match (chains.len(), keys.len(), source.flag("acme")?) {
        (0, 0, false) => None,
        (0, 0, true) => Some(Certificates::Acme(acme)),
        (some, as_many, false) if some == as_many => Some(Certificates::Files(std::iter::zip(chains, keys).collect())),
        (_, _, false) => bail!("`tls_cert` and `tls_key` go together; set both, with a key for each certificate"),
        (_, _, true) => bail!("set either `acme` or `tls_cert` and `tls_key`, not both"),
    })
}
