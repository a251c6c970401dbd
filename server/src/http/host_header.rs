//! RFC 9112 wants exactly one valid `Host`. A proxy that picked another of two would be steering the request.

use axum::http::{Request, Version, header::HOST};

/// A name or an address, with or without a port.
pub(super) fn is_valid(host: &[u8]) -> bool {
    let (name, port) = match host.iter().rposition(|byte| matches!(byte, b':' | b']')) {
        Some(at) if host[at] == b':' => (&host[..at], &host[at + 1..]),
        _ => (host, &[][..]),
    };
    let is_name = match name {
        [] => false,
        [b'[', address @ .., b']'] => {
            str::from_utf8(address).is_ok_and(|text| text.parse::<std::net::Ipv6Addr>().is_ok())
        }
        name => name.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_' | b'~')),
    };
    is_name && port.iter().all(u8::is_ascii_digit)
}

/// HTTP/1.0 may leave it out, and HTTP/2 has the host in its URI.
pub(super) fn is_acceptable<B>(request: &Request<B>) -> bool {
    let mut hosts = request.headers().get_all(HOST).iter();
    match (hosts.next(), hosts.next()) {
        (None, _) => request.version() != Version::HTTP_11,
        (Some(host), None) => is_valid(host.as_bytes()),
        (Some(_), Some(_)) => false,
    }
}
