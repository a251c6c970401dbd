//! Parsers for the values that settings take.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Result, anyhow, bail};
use ipnet::IpNet;
use jiff::tz::TimeZone;
use linkwren_domain::links::Destination;
use linkwren_store::Location;
use url::Url;

pub(super) fn origin(text: &str) -> Result<Url> {
    let url = Destination::parse(text).ok().map(|url| url.url().clone());
    url.filter(|url| url.path() == "/" && url.query().is_none() && url.fragment().is_none())
        .ok_or_else(|| anyhow!("give a scheme and a host with no path, such as https://go.example.com"))
}

pub(super) fn socket_address(text: &str) -> Result<SocketAddr> {
    text.replacen("localhost:", "127.0.0.1:", 1)
        .parse()
        .map_err(|_| anyhow!("give an IP address and a port, such as 127.0.0.1:3000"))
}

pub(super) fn database(text: &str) -> Result<Location> {
    match text.split_once(':') {
        Some(("postgres" | "postgresql", _)) => Ok(Location::Postgres(text.to_owned())),
        Some(("sqlite", path)) if !path.contains(['?', ':']) && !path.trim_matches('/').is_empty() => {
            Ok(Location::Sqlite(path.strip_prefix("//").unwrap_or(path).into()))
        }
        _ => bail!("give postgres://USER:PASSWORD@HOST/DATABASE or sqlite:PATH"),
    }
}

pub(super) fn network(text: &str) -> Result<IpNet> {
    let single = || text.parse::<IpAddr>().map(|address| address.to_canonical().into());
    text.parse().or_else(|_| single()).map_err(|_| anyhow!("{text:?} is not an IP address or a CIDR range"))
}

pub(super) fn time_zone(text: &str) -> Result<TimeZone> {
    TimeZone::get(text).map_err(|_| anyhow!("{text:?} is not an IANA time zone, such as Europe/Berlin"))
}

pub(super) fn web_url(text: &str) -> Result<Url> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| anyhow!("give an http or https URL"))
}
