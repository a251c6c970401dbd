//! Who a request is really from.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Once,
};

use ipnet::IpNet;

pub struct Proxies {
    trusted: Vec<IpNet>,
    warning: Once,
}

impl Proxies {
    pub fn new(trusted: Vec<IpNet>) -> Self {
        Self { trusted, warning: Once::new() }
    }

    pub fn trusts(&self, address: IpAddr) -> bool {
        self.trusted.iter().any(|network| network.contains(&address))
    }

    /// Reads `X-Forwarded-For` from the right, as far as the first hop that is not ours. What lies beyond that hop is
    /// whatever the visitor chose to send.
    pub fn client<'a>(&self, peer: IpAddr, lines: impl DoubleEndedIterator<Item = &'a [u8]>) -> IpAddr {
        let mut client = peer;
        for hop in lines.rev().flat_map(|line| line.rsplit(|byte| *byte == b',')) {
            if !self.trusts(client) {
                if client == peer {
                    self.warning.call_once(|| {
                        tracing::warn!(
                            "ignoring X-Forwarded-For from {peer}; if that is your proxy, add it to `trusted_proxies`"
                        )
                    });
                }
                break;
            }
            let Some(address) = parse_hop(hop) else { break };
            client = address;
        }
        client
    }
}

fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let address: IpAddr = hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok()?;
    Some(address.to_canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trusted_hops_are_believed() {
        let proxies = Proxies::new(vec!["127.0.0.0/8".parse().unwrap()]);
        for (peer, lines, client) in [
            ("127.0.0.1", &[][..], "127.0.0.1"),
            ("127.0.0.1", &["192.0.2.1, 192.0.2.2"], "192.0.2.2"),
            ("127.0.0.1", &["192.0.2.1", "[2001:db8::1]:443 , 127.0.0.2"], "2001:db8::1"),
            ("127.0.0.1", &["192.0.2.1, unknown"], "127.0.0.1"),
            ("192.0.2.9", &["192.0.2.1"], "192.0.2.9"),
        ] {
            let lines = lines.iter().map(|line| line.as_bytes());
            assert_eq!(proxies.client(peer.parse().unwrap(), lines).to_string(), client);
        }
    }
}
