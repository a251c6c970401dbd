//! Follows a destination's own redirects, so that each hop can be screened. It is off unless the operator turns it on.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use ipnet::IpNet;
use linkwren_domain::{USER_AGENT, links::Destination};
use reqwest::{Client, header::LOCATION, redirect::Policy};
use url::Host;

const MAX_HOPS: usize = 5;
const LONGEST_WALK: Duration = Duration::from_secs(10);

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

pub(crate) fn is_public(address: IpAddr) -> bool {
    let address = address.to_canonical();
    let is_unicast = match address {
        IpAddr::V4(_) => true,
        IpAddr::V6(address) => address.segments()[0] >> 13 == 1,
    };
    is_unicast
        && NOT_PUBLIC.iter().all(|network| network.parse::<IpNet>().is_ok_and(|network| !network.contains(&address)))
}

/// The URLs that `start` redirects through, as far as they can be followed. No body is ever read.
pub(crate) async fn follow(start: &Destination, may_connect: fn(IpAddr) -> bool) -> Vec<Destination> {
    let mut hops: Vec<Destination> = Vec::new();
    let walk = async {
        while hops.len() < MAX_HOPS {
            let Some(next) = step(hops.last().unwrap_or(start), may_connect).await else { break };
            hops.push(next);
        }
    };
    let _ = tokio::time::timeout(LONGEST_WALK, walk).await;
    hops
}

async fn step(from: &Destination, may_connect: fn(IpAddr) -> bool) -> Option<Destination> {
    let (url, port) = (from.url(), from.url().port_or_known_default()?);
    let addresses: Vec<SocketAddr> = match url.host()? {
        Host::Domain(name) => tokio::net::lookup_host((name, port)).await.ok()?.collect(),
        Host::Ipv4(address) => vec![(address, port).into()],
        Host::Ipv6(address) => vec![(address, port).into()],
    };
    if addresses.is_empty() || !addresses.iter().all(|address| may_connect(address.ip())) {
        return None;
    }
    // Pinned to the addresses that were judged, or a second look-up could give others.
    let client = Client::builder().no_proxy().redirect(Policy::none()).user_agent(USER_AGENT);
    let response =
        client.resolve_to_addrs(url.host_str()?, &addresses).build().ok()?.get(url.clone()).send().await.ok()?;
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    let mut next = url.join(&String::from_utf8_lossy(location.as_bytes())).ok()?;
    // A hop cannot slip past screening by carrying a user name.
    next.set_username("").and(next.set_password(None)).ok()?;
    Destination::parse(next.as_str()).ok()
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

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

    #[tokio::test]
    async fn a_loop_ends_and_a_guarded_address_is_never_contacted() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let (contact, mut contacts) = tokio::sync::mpsc::channel(16);
        tokio::spawn(async move {
            while let Ok((mut socket, _)) = listener.accept().await {
                contact.send(socket.read(&mut [0; 1024]).await.unwrap()).await.unwrap();
                socket
                    .write_all(b"HTTP/1.1 302 Found\r\nLocation: again/\r\nContent-Length: 999999999\r\n\r\n")
                    .await
                    .unwrap();
            }
        });
        let at = |host: &str| Destination::parse(&format!("http://{host}:{port}/")).unwrap();
        assert!(
            follow(&at("127.0.0.1"), is_public).await.is_empty()
                && follow(&at("localhost"), is_public).await.is_empty()
        );
        assert!(contacts.try_recv().is_err());
        let hops = follow(&at("127.0.0.1"), |address| address.is_loopback()).await;
        assert_eq!(hops.last().unwrap().url().path(), format!("/{}", "again/".repeat(MAX_HOPS)));
    }
}
