//! The address guard, which keeps users' URLs from reaching this machine's own network.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

pub(super) const REFUSED: &str = "its address is not public";
pub(super) const NO_SUCH_HOST: &str = "there is no such host";

/// How glibc, musl and macOS say that a name does not exist, as against DNS being down. Only the words reach us.
const NOT_FOUND: [&str; 4] = ["not known", "No address associated", "does not resolve", "no usable address"];

/// What IANA lists as not globally reachable. Of IPv6, only 2000::/3 is considered at all.
const NOT_PUBLIC: &[&str] = &[
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.0.2.0/24",
    "192.88.99.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "224.0.0.0/3",
    "2001::/23",
    "2001:db8::/32",
    "2002::/16",
    "3fff::/20",
];

fn is_public(address: IpAddr) -> bool {
    let address = address.to_canonical();
    let is_unicast = match address {
        IpAddr::V4(_) => true,
        IpAddr::V6(address) => address.segments()[0] >> 13 == 1,
    };
    is_unicast
        && NOT_PUBLIC.iter().all(|network| network.parse::<IpNet>().is_ok_and(|network| !network.contains(&address)))
}

/// Holds the networks that the operator allows, beyond public ones. As a resolver, it hands the client only addresses
/// that it has judged, so that no second look-up can give others.
#[derive(Clone, Default)]
pub(super) struct Guard(pub Arc<[IpNet]>);

impl Guard {
    pub fn allows(&self, address: IpAddr) -> bool {
        is_public(address) || self.0.iter().any(|network| network.contains(&address.to_canonical()))
    }
}

pub async fn addresses_of(host: &str) -> Result<Vec<SocketAddr>, Box<dyn std::error::Error + Send + Sync>> {
    // RFC 6761 has resolvers answer this themselves.
    if host.trim_end_matches('.').ends_with(".invalid") {
        return Err(NO_SUCH_HOST.into());
    }
    match tokio::net::lookup_host((host, 0)).await {
        Ok(found) => Ok(found.collect()),
        Err(error) if NOT_FOUND.iter().any(|words| error.to_string().contains(words)) => Err(NO_SUCH_HOST.into()),
        Err(error) => Err(error.into()),
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = addresses_of(name.as_str()).await?;
            let allowed: Vec<SocketAddr> = found.into_iter().filter(|address| guard.allows(address.ip())).collect();
            if allowed.is_empty() { Err(REFUSED.into()) } else { Ok(Box::new(allowed.into_iter()) as Addrs) }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_pass_the_guard() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.31.0.1 192.168.0.1 224.0.0.1 255.255.255.255 \
                       :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 fc00::1 fe80::1 ff02::1 2002:a00:1:: 2001:db8::1";
        private.split_whitespace().for_each(|address| assert!(!is_public(address.parse().unwrap()), "{address}"));
        "1.1.1.1 172.32.0.1 ::ffff:1.1.1.1 2606:4700::1"
            .split(' ')
            .for_each(|address| assert!(is_public(address.parse().unwrap()), "{address}"));
    }
}
