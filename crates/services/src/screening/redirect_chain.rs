//! Follows a destination's own redirects, so that each hop can be screened. It is off unless the operator turns it on.

use std::time::Duration;

use linkwren_domain::links::Destination;
use reqwest::{Method, header::LOCATION};

use crate::outbound::{Outbound, Target};

const MAX_REDIRECTS: usize = 5;
const LONGEST_WALK: Duration = Duration::from_secs(10);

/// The URLs that `start` redirects through, as far as they can be followed. No body is ever read.
pub(crate) async fn follow(start: &Destination, outbound: &Outbound) -> Vec<Destination> {
    let mut chain: Vec<Destination> = Vec::new();
    let walk = async {
        while chain.len() < MAX_REDIRECTS {
            let Some(next) = step(chain.last().unwrap_or(start), outbound).await else { break };
            chain.push(next);
        }
    };
    let _ = tokio::time::timeout(LONGEST_WALK, walk).await;
    chain
}

async fn step(from: &Destination, outbound: &Outbound) -> Option<Destination> {
    let url = from.url();
    let response = outbound.request(Target::Untrusted, Method::GET, url.clone()).ok()?.send().await.ok()?;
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

    #[tokio::test]
    async fn a_loop_ends_and_a_guarded_address_is_never_contacted() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let (note_read, mut reads) = tokio::sync::mpsc::channel(16);
        tokio::spawn(async move {
            while let Ok((mut socket, _)) = listener.accept().await {
                note_read.send(socket.read(&mut [0; 1024]).await.unwrap()).await.unwrap();
                socket
                    .write_all(b"HTTP/1.1 302 Found\r\nLocation: again/\r\nContent-Length: 999999999\r\n\r\n")
                    .await
                    .unwrap();
            }
        });
        let at = |host: &str| Destination::parse(&format!("http://{host}:{port}/")).unwrap();
        for host in ["127.0.0.1", "localhost"] {
            assert!(follow(&at(host), &Outbound::default()).await.is_empty(), "{host}");
        }
        assert!(reads.try_recv().is_err());
        let chain = follow(&at("127.0.0.1"), &Outbound::allowing(&["127.0.0.1/32".parse().unwrap()])).await;
        assert_eq!(chain.last().unwrap().url().path(), format!("/{}", "again/".repeat(MAX_REDIRECTS)));
    }
}
