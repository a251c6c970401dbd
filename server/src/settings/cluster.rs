//! What only an installation of several machines needs.

use anyhow::{Result, anyhow, ensure};
use axum::http::{HeaderName, HeaderValue, Method};
use linkwren_store::Location;
use url::Url;

use super::{
    source::Source,
    values::{database, web_url},
};

linkwren_domain::named_enum! {
    pub enum PurgeFormat {
        /// One request for each key, which is in a header and perhaps in the URL.
        SurrogateKey = "surrogate-key",
        /// Many keys in a JSON body.
        Cloudflare = "cloudflare",
    }
}

#[derive(Clone)]
pub struct Purge {
    pub format: PurgeFormat,
    /// `{key}` in one stands for what is to be purged.
    pub urls: Vec<String>,
    pub method: Method,
    pub header: Option<(HeaderName, HeaderValue)>,
}

pub struct ClusterSettings {
    pub replica_url: Option<String>,
    pub nats_urls: Vec<Url>,
    pub clickhouse_url: Option<Url>,
    pub edge_max_age: u32,
    pub purge: Purge,
}

impl ClusterSettings {
    pub fn read(source: &mut Source, on: &Location) -> Result<Self> {
        let replica = |text: &str| match (database(text), on) {
            (Ok(Location::Postgres(url)), Location::Postgres(_)) => Ok(url),
            _ => Err("give a postgres:// URL, here and in `database_url`"),
        };
        let broker = |text: &str| {
            Url::parse(text)
                .ok()
                .filter(|url| matches!(url.scheme(), "nats" | "tls"))
                .ok_or("give nats:// or tls:// URLs")
        };
        let format = source.value("edge_purge_format")?.unwrap_or(PurgeFormat::SurrogateKey);
        let usual_method = if format == PurgeFormat::Cloudflare { "POST" } else { "PURGE" };
        let purge = Purge {
            format,
            urls: source.list("edge_purge_url", |text| web_url(text).map(|_| text.to_owned()))?,
            method: source.value("edge_purge_method")?.map_or_else(|| usual_method.parse(), Ok)?,
            header: source.with("edge_purge_header", header)?,
        };
        let edge_max_age = source.number("edge_max_age", 0..=86_400, 0)?;
        ensure!(
            edge_max_age <= 300 || !purge.urls.is_empty(),
            "an `edge_max_age` above 300 needs an `edge_purge_url`, or a takedown would wait that long",
        );
        Ok(Self {
            replica_url: source.with("replica_url", replica)?,
            nats_urls: source.list("nats_url", broker)?,
            clickhouse_url: source.with("clickhouse_url", clickhouse)?,
            edge_max_age,
            purge,
        })
    }
}

fn header(text: &str) -> Result<(HeaderName, HeaderValue)> {
    let parse = |(name, value): (&str, &str)| Some((name.trim().parse().ok()?, value.trim().parse().ok()?));
    text.split_once(':').and_then(parse).ok_or_else(|| anyhow!("give it as Name: value"))
}

fn clickhouse(text: &str) -> Result<Url, &'static str> {
    let names_a_database = |url: &Url| {
        let name = url.path().trim_matches('/');
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    };
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && names_a_database(url));
    url.ok_or("give it as http://[USER:PASSWORD@]HOST:PORT/DATABASE")
}
