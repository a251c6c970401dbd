//! Where a list that others publish comes from.

use std::{fmt, path::PathBuf};

use anyhow::{Context, Result, anyhow};
use url::Url;

#[derive(Clone)]
pub enum ListSource {
    File(PathBuf),
    Url(Url),
}

impl ListSource {
    pub fn parse(text: &str) -> Result<Self> {
        match text.split_once("://") {
            None => Ok(Self::File(text.into())),
            Some(("file", path)) => Ok(Self::File(path.into())),
            Some(("http" | "https", _)) => Ok(Self::Url(text.parse().context("one of the URLs is not valid")?)),
            Some(_) => Err(anyhow!("give files or http(s) URLs")),
        }
    }
}

/// A URL's path or query may hold a key, so only its host is ever shown.
impl fmt::Display for ListSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.file_name().unwrap_or(path.as_os_str()).display().fmt(f),
            Self::Url(url) => f.write_str(url.host_str().unwrap_or_default()),
        }
    }
}
