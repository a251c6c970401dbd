//! What each setting means, and its default. docs/configuration.md is the same list, for operators.

mod clicks;
mod cluster;
mod list_source;
mod operations;
mod screening;
mod sign_in;
mod source;
mod values;

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use ipnet::IpNet;
use jiff::tz::TimeZone;
use linkwren_domain::{
    links::Destination,
    urls::{BaseUrls, hostname},
};
use linkwren_services::{
    Config, Services,
    config::{MailConfig, SignInConfig},
};
use linkwren_store::{Disk, Location, Store, create_private_dir};

use self::{
    clicks::ClickSettings,
    screening::ScreeningSettings,
    values::{database, network, origin, socket_address, time_zone},
};
pub use self::{
    cluster::{ClusterSettings, Purge, PurgeFormat},
    list_source::ListSource,
    operations::{Acme, Certificates, LogFormat, OperationSettings},
    source::Source,
};

linkwren_domain::named_enum! {
    /// A part of the product that a process can run.
    pub enum NodeRole {
        Redirect = "redirect",
        Web = "web",
        Worker = "worker",
    }
}

pub struct Settings {
    pub data_dir: PathBuf,
    pub database: Location,
    pub listen: SocketAddr,
    pub urls: BaseUrls,
    roles: Vec<NodeRole>,
    pub create_per_minute: u32,
    import_rows_per_day: u32,
    pub redirect_max_age: u32,
    pub visits_per_minute: u32,
    pub root_redirect: Option<Destination>,
    pub trusted_proxies: Vec<IpNet>,
    outbound_allow: Vec<IpNet>,
    pub check_destinations: bool,
    pub shlink_on_short_hosts: bool,
    pub time_zone: TimeZone,
    pub feed_refresh: Duration,
    pub clicks: ClickSettings,
    pub screening: ScreeningSettings,
    pub operations: OperationSettings,
    pub cluster: ClusterSettings,
    sign_in: SignInConfig,
    mail: Option<MailConfig>,
    /// Not a setting: `linkwren demo` raises it.
    pub is_demo: bool,
    /// Nor is this: the command line names its own program, to read imported files.
    pub file_reader: Option<PathBuf>,
}

impl Settings {
    pub fn read(mut source: Source) -> Result<Self> {
        let data_dir: PathBuf = source.value("data_dir")?.unwrap_or_else(|| "data".into());
        let listen = source.with("listen", socket_address)?.unwrap_or(SocketAddr::from((Ipv4Addr::LOCALHOST, 3000)));
        let operations = OperationSettings::read(&mut source, &data_dir)?;
        let scheme = if operations.certificates.is_some() { "https" } else { "http" };
        let database =
            source.with("database_url", database)?.unwrap_or_else(|| Location::Sqlite(data_dir.join("linkwren.db")));
        let settings = Self {
            cluster: ClusterSettings::read(&mut source, &database)?,
            operations,
            database,
            urls: base_urls(&mut source, scheme, listen.port())?,
            roles: source.list("roles", str::parse)?,
            create_per_minute: source.number("create_per_minute", 0..=10_000_000, 60)?,
            import_rows_per_day: source.number("import_rows_per_day", 0..=100_000_000, 10_000)?,
            redirect_max_age: source.number("redirect_max_age", 0..=300, 0)?,
            visits_per_minute: source.number("visits_per_minute", 0..=10_000_000, 0)?,
            root_redirect: source.with("root_redirect", Destination::parse)?,
            trusted_proxies: source.list("trusted_proxies", network)?,
            outbound_allow: source.list("outbound_allow", network)?,
            check_destinations: source.flag("check_destinations")?,
            shlink_on_short_hosts: source.flag("shlink_on_short_hosts")?,
            time_zone: source.with("time_zone", time_zone)?.unwrap_or(TimeZone::UTC),
            feed_refresh: Duration::from_secs(source.number("feed_refresh_secs", 1..=2_592_000, 900)?.into()),
            clicks: ClickSettings::read(&mut source, &data_dir)?,
            screening: ScreeningSettings::read(&mut source)?,
            sign_in: sign_in::sign_in(&mut source)?,
            mail: sign_in::mail(&mut source)?,
            data_dir,
            listen,
            is_demo: false,
            file_reader: None,
        };
        source.finish()?;
        ensure!(
            settings.operations.http_listen.is_none() || settings.urls.short.scheme() == "https",
            "`http_listen` sends visitors on to https, so `short_url` must start with https://",
        );
        let loops = |to: &Destination| settings.urls.is_short_host(to.url()) && to.url().path() == "/";
        ensure!(!settings.root_redirect.as_ref().is_some_and(loops), "`root_redirect` leads back to itself");
        Ok(settings)
    }

    /// For the `linkwren` program itself, which can then read files in processes of their own.
    pub fn in_own_program(self) -> Result<Self> {
        // On Linux this stays the running version, even after an upgrade has replaced its file.
        let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        Ok(Self { file_reader: Some(program), ..self })
    }

    pub fn runs(&self, role: NodeRole) -> bool {
        self.roles.is_empty() || self.roles.contains(&role)
    }

    /// The same after a restart, so that a process takes its own place among the nodes.
    pub fn node_name(&self) -> String {
        format!("{} {}", gethostname::gethostname().to_string_lossy(), self.listen)
    }

    /// Whether the dashboard is still where only this machine can reach it.
    pub fn is_local(&self) -> bool {
        hostname(&self.urls.dashboard) == "localhost"
    }

    /// The data folder's disk. The folder is made if it is not there.
    pub fn disk(&self) -> Result<Disk> {
        let disk =
            create_private_dir(&self.data_dir).and_then(|()| Disk::new(&self.data_dir, self.operations.disk_floor));
        disk.with_context(|| format!("`data_dir`: cannot use {}", self.data_dir.display()))
    }

    pub async fn services(&self, store: Store) -> Result<Services> {
        store.use_event_format(crate::api::event_format(self.urls.clone()));
        let config = Config {
            urls: self.urls.clone(),
            time_zone: self.time_zone.clone(),
            archive: self.clicks.archive.clone(),
            outbound_allow: self.outbound_allow.clone(),
            check_destinations: self.check_destinations,
            purged_caches: self.cluster.purge.urls.len(),
            create_per_minute: self.create_per_minute,
            import_rows_per_day: self.import_rows_per_day,
            file_reader: self.file_reader.clone(),
            sign_in: self.sign_in.clone(),
            mail: self.mail.clone(),
        };
        Ok(Services::new(store, config, self.screening.config.clone()).await?)
    }
}

fn base_urls(source: &mut Source, scheme: &str, port: u16) -> Result<BaseUrls> {
    let dashboard =
        source.with("dashboard_url", origin)?.map_or_else(|| origin(&format!("{scheme}://localhost:{port}")), Ok)?;
    let short =
        source.with("short_url", origin)?.map_or_else(|| origin(&format!("{scheme}://127.0.0.1:{port}")), Ok)?;
    let api = source.with("api_url", origin)?.unwrap_or_else(|| dashboard.clone());
    for (name, url) in [("dashboard_url", &dashboard), ("api_url", &api)] {
        ensure!(
            hostname(url) != hostname(&short),
            "`short_url` and `{name}` have the same hostname, {}. Short links need a hostname of their own; a \
             different port is not enough",
            hostname(url),
        );
    }
    Ok(BaseUrls { dashboard, api, short })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str) -> Result<Settings> {
        Settings::read(Source::layered("test.toml", file, Default::default())?)
    }

    #[test]
    fn the_default_addresses_follow_the_port() {
        let settings = read("listen = '0.0.0.0:8080'\nroles = ['web']\ntrusted_proxies = '::1, 192.0.2.0/24'").unwrap();
        assert_eq!(settings.urls.short_url(None, "a"), "http://127.0.0.1:8080/a");
        assert_eq!(settings.urls.api_url("/v1"), "http://localhost:8080/v1");
        assert_eq!((settings.runs(NodeRole::Web), settings.runs(NodeRole::Worker)), (true, false));
        assert_eq!(settings.trusted_proxies.len(), 2);
    }

    #[test]
    fn a_refusal_names_the_setting() {
        for (line, name) in [
            ("lisen = '127.0.0.1:1'", "lisen"),
            ("listen = 3000", "listen"),
            ("redirect_max_age = 301", "redirect_max_age"),
            ("create_per_minute = -1", "create_per_minute"),
            ("roles = ['web', 'chef']", "roles"),
            ("time_zone = 'Mars/Olympus'", "time_zone"),
            ("short_url = 'https://a.example/go'", "short_url"),
            ("short_url = 'https://LOCALHOST:1'", "short_url"),
            ("oidc_issuer = 'http://id.example.com'", "oidc_issuer"),
            ("oidc_domains = ['example.com']", "oidc_client_id"),
            ("password_sign_in = false", "password_sign_in"),
            ("smtp_url = 'smtp://u:hunter2@mail.example.com?tls=none'", "smtp_url"),
            ("smtp_url = 'smtp://u:hunter2@mail.example.com'", "mail_from"),
            ("clickhouse_url = 'http://u:hunter2@h:8123'", "clickhouse_url"),
            ("data_dir = ['a', 'b']", "data_dir"),
            ("database_url = 'mysql://u:hunter2@h/d'", "database_url"),
        ] {
            let message = read(line).err().unwrap().to_string();
            assert!(message.contains(&format!("`{name}`")), "{message}");
            assert!(!message.contains("hunter2"), "{message}");
        }
    }
}
