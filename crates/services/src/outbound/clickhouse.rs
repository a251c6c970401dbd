//! ClickHouse's HTTP interface.

use std::sync::Arc;

use futures_util::FutureExt;
use linkwren_store::Post;
use reqwest::Method;
use url::Url;

use super::{Outbound, OutboundError, Target, read_any_body};

const MOST_MIB: usize = 512;
const MOST_OF_A_COMPLAINT: usize = 300;

/// The URL's path names the database.
pub fn clickhouse_at(mut url: Url) -> Post {
    let database = url.path().trim_matches('/').to_owned();
    url.set_path("/");
    // Otherwise an error that comes late would follow a 200 and some rows.
    url.query_pairs_mut().append_pair("database", &database).append_pair("wait_end_of_query", "1");
    url.query_pairs_mut().append_pair("buffer_size", &(64 << 20).to_string());
    let outbound = Arc::new(Outbound::default());
    Box::new(move |body, limit| {
        let request = outbound.request(Target::ConfiguredNoRedirects, Method::POST, url.clone());
        let reply = async move {
            let response = request?.timeout(limit).body(body).send().await?;
            let (status, body) = (response.status(), read_any_body(response, MOST_MIB).await?);
            match status.is_success() {
                true => Ok(body),
                false => Err(OutboundError(format!(
                    "{status}: {:.MOST_OF_A_COMPLAINT$}",
                    String::from_utf8_lossy(&body).trim()
                ))),
            }
        };
        reply.map(|reply| reply.map_err(|error: OutboundError| error.0)).boxed()
    })
}
