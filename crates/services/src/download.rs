//! Reading a reply from outside, within a bound.

use reqwest::RequestBuilder;

/// The body of a successful reply. An error never names the URL, which may hold a key.
pub async fn download(request: RequestBuilder, most_mib: usize) -> Result<Vec<u8>, String> {
    let cause = |error: reqwest::Error| {
        let error = error.without_url();
        let first = std::iter::successors(std::error::Error::source(&error), |error| error.source()).last();
        first.map_or_else(|| error.to_string(), |first| format!("{error}: {first}"))
    };
    let mut response = request.send().await.and_then(|response| response.error_for_status()).map_err(cause)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(cause)? {
        if body.len() + chunk.len() > most_mib << 20 {
            return Err(format!("it is larger than {most_mib} MiB"));
        }
        body.extend(chunk);
    }
    Ok(body)
}
