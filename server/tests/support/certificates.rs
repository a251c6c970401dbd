use std::{net::SocketAddr, path::Path};

use reqwest::blocking::{Client, ClientBuilder};

use super::app::App;

/// Writes `NAME.crt` and `NAME.key`, self-signed for the local names, and returns the certificate.
pub fn self_signed(folder: &Path, name: &str) -> Vec<u8> {
    self_signed_for(folder, name, &["localhost", "127.0.0.1"])
}

pub fn self_signed_for(folder: &Path, name: &str, hosts: &[&str]) -> Vec<u8> {
    let made =
        rcgen::generate_simple_self_signed(hosts.iter().map(|host| host.to_string()).collect::<Vec<_>>()).unwrap();
    std::fs::write(folder.join(format!("{name}.key")), made.signing_key.serialize_pem()).unwrap();
    std::fs::write(folder.join(format!("{name}.crt")), made.cert.pem()).unwrap();
    made.cert.pem().into()
}

/// Starts it again with a certificate of its own, which is returned.
pub fn switch_to_tls(app: &mut App, settings: &[(&str, &str)]) -> Vec<u8> {
    app.stop();
    let certificate = self_signed(&app.path(""), "site");
    [("tls_cert", "site.crt"), ("tls_key", "site.key")]
        .iter()
        .chain(settings)
        .for_each(|(name, value)| app.set(name, value));
    app.serve();
    certificate
}

/// A client that trusts only this root, and finds the test hostnames on loopback.
pub fn https_client(root: &[u8]) -> ClientBuilder {
    let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).pool_max_idle_per_host(0);
    let names =
        ["localhost", "dashboard.test", "api.test", "short.test", "brand.test", "go.brand.test", "new.test"].iter();
    names
        .fold(client, |client, name| client.resolve(name, SocketAddr::from(([127, 0, 0, 1], 0))))
        .tls_certs_only([reqwest::Certificate::from_pem(root).unwrap()])
}
