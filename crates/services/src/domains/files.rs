//! A domain's logo, and the files by which phones let an app open its links.

use base64::{Engine, prelude::BASE64_STANDARD};
use linkwren_domain::{
    Error, Result,
    domains::{Domain, DomainFile},
};
use linkwren_store::StoredFile;
use serde_json::Value;

use super::{Domains, input::DomainInput};

/// Apple reads no more.
const MAX_BYTES: usize = 128 << 10;

/// As JSON text.
#[derive(Default)]
pub struct AppLinks {
    pub apple: Option<String>,
    pub android: Option<String>,
}

/// By its content, whatever the URL calls it.
fn image(data_url: &str) -> Result<StoredFile, &'static str> {
    let encoded = data_url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
    let content = encoded
        .and_then(|(_, text)| BASE64_STANDARD.decode(text).ok())
        .ok_or("Give the logo as a base64 data: URL.")?;
    let media_type = match &content[..] {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        text if text.windows(4).any(|tag| tag == b"<svg") => "image/svg+xml",
        _ => return Err("The logo must be a PNG, JPEG, WebP or SVG image."),
    };
    Ok(StoredFile { media_type: media_type.to_owned(), content })
}

fn parse(name: DomainFile, text: &str) -> Result<StoredFile> {
    let refuse = |cause: &str| Error::invalid(name.as_str(), cause);
    let file = match name {
        DomainFile::Logo => image(text).map_err(refuse)?,
        _ => {
            match serde_json::from_str::<Value>(text).map_err(|error| refuse(&format!("This is not JSON: {error}.")))? {
                json if name == DomainFile::Apple && !json.is_object() => {
                    return Err(refuse("Apple's file is a JSON object."));
                }
                json if name == DomainFile::Android && !json.is_array() => {
                    return Err(refuse("Android's file is a JSON list."));
                }
                _ => StoredFile { media_type: "application/json".to_owned(), content: text.into() },
            }
        }
    };
    if file.content.len() > MAX_BYTES { Err(refuse("The file may have at most 128 KiB.")) } else { Ok(file) }
}

/// Those that are to be replaced, or removed.
pub(super) fn parse_files(input: &DomainInput) -> Result<Vec<(DomainFile, Option<StoredFile>)>> {
    let given =
        [(DomainFile::Logo, &input.logo), (DomainFile::Apple, &input.apple), (DomainFile::Android, &input.android)];
    let given = given.into_iter().filter_map(|(name, text)| Some((name, text.as_deref()?.trim())));
    given.map(|(name, text)| Ok((name, (!text.is_empty()).then(|| parse(name, text)).transpose()?))).collect()
}

impl Domains {
    /// The domain serves them to anyone.
    pub async fn app_links(&self, domain: &Domain) -> Result<AppLinks> {
        let mut links = AppLinks::default();
        for (name, text) in [(DomainFile::Apple, &mut links.apple), (DomainFile::Android, &mut links.android)] {
            if domain.files.contains(&name) {
                let file = self.store.read().await?.domain_file(domain.id, name).await?;
                *text = file.map(|file| String::from_utf8_lossy(&file.content).into_owned());
            }
        }
        Ok(links)
    }
}
