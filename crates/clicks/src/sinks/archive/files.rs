//! Every event, unfiltered, as zstd JSON Lines: `day=2026-12-25/<time>-<id>-<events>.jsonl.zst`.

use std::{
    io::{BufRead, BufReader, Read},
    path::PathBuf,
    str::FromStr,
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use jiff::civil::Date;
use linkwren_store::Dependency;
use object_store::{
    ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    local::LocalFileSystem,
    path::Path,
    prefix::PrefixStore,
};
use url::Url;

use crate::{error::Result, event::Event};

pub(super) const SUFFIX: &str = ".jsonl.zst";
/// Far above anything that the writer makes.
const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_LINE_BYTES: u64 = 64 << 10;
const S3_RETRY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub enum ArchiveLocation {
    Folder(PathBuf),
    /// `s3://BUCKET/PREFIX`. Credentials, region and endpoint come from the usual `AWS_*` variables.
    S3(Url),
}

impl FromStr for ArchiveLocation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match Url::parse(text) {
            Err(_) => Ok(Self::Folder(text.into())),
            Ok(url) if url.scheme() == "s3" && url.has_host() => Ok(Self::S3(url)),
            Ok(url) if url.scheme() == "file" => {
                url.to_file_path().map(Self::Folder).map_err(|()| "give an absolute path after file://")
            }
            Ok(_) => Err("give a folder, or s3://BUCKET/PREFIX"),
        }
    }
}

#[derive(Clone)]
pub struct Archive {
    pub(super) objects: Arc<dyn ObjectStore>,
    pub(super) is_local: bool,
    pub(super) dependency: Option<Dependency>,
}

pub(crate) struct ArchiveFile {
    pub path: Path,
    bytes: u64,
}

impl ArchiveFile {
    /// As its name says.
    pub fn events(&self) -> i64 {
        let count = || self.path.filename()?.strip_suffix(SUFFIX)?.rsplit('-').next()?.parse::<u32>().ok();
        count().map_or(0, i64::from)
    }
}

pub(super) fn folder(day: Date) -> Path {
    format!("day={day}").into()
}

impl Archive {
    pub fn open(location: &ArchiveLocation) -> Result<Self> {
        let objects: Arc<dyn ObjectStore> = match location {
            ArchiveLocation::Folder(path) => {
                linkwren_store::create_private_dir(path)?;
                Arc::new(LocalFileSystem::new_with_prefix(path)?.with_automatic_cleanup(true).with_fsync(true))
            }
            ArchiveLocation::S3(url) => {
                // Our own writer keeps trying, so the client's retries only have to cover a blip.
                let retry = RetryConfig { max_retries: 2, retry_timeout: S3_RETRY_TIMEOUT, ..RetryConfig::default() };
                let mut bucket =
                    AmazonS3Builder::from_env().with_bucket_name(url.host_str().unwrap_or_default()).with_retry(retry);
                // An operator who names a plain endpoint means it, and needs no certificates for it.
                let endpoints = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint];
                if endpoints
                    .iter()
                    .find_map(|key| bucket.get_config_value(key))
                    .is_some_and(|url| url.starts_with("http://"))
                {
                    bucket = bucket
                        .with_allow_http(true)
                        .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::NoSystemCertificates), "true");
                }
                Arc::new(PrefixStore::new(bucket.build()?, url.path().trim_matches('/')))
            }
        };
        Ok(Self { objects, is_local: matches!(location, ArchiveLocation::Folder(_)), dependency: None })
    }

    /// Each write's outcome is then told there.
    pub fn watched_as(self, dependency: Dependency) -> Self {
        Self { dependency: Some(dependency), ..self }
    }

    /// In order.
    pub async fn days(&self) -> Result<Vec<Date>> {
        let folders = self.objects.list_with_delimiter(None).await?.common_prefixes;
        let mut days: Vec<Date> =
            folders.iter().filter_map(|folder| folder.filename()?.strip_prefix("day=")?.parse().ok()).collect();
        days.sort_unstable();
        Ok(days)
    }

    /// Oldest first.
    pub(crate) async fn files(&self, day: Date) -> Result<Vec<ArchiveFile>> {
        let listed =
            self.objects.list(Some(&folder(day))).map_ok(|meta| ArchiveFile { path: meta.location, bytes: meta.size });
        let mut files: Vec<ArchiveFile> = listed.try_collect().await?;
        files.retain(|file| file.path.as_ref().ends_with(SUFFIX) && file.bytes <= MAX_FILE_BYTES);
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// Empty if retention has dropped it since it was listed.
    pub(crate) async fn fetch(&self, file: &ArchiveFile) -> Result<Bytes> {
        match self.objects.get(&file.path).await {
            Err(object_store::Error::NotFound { .. }) => Ok(Bytes::new()),
            found => Ok(found?.bytes().await?),
        }
    }

    /// Drops the days before `first_kept`, whole.
    pub async fn drop_days_before(&self, first_kept: Date) -> Result<()> {
        for day in self.days().await?.into_iter().filter(|day| *day < first_kept) {
            let paths = self.objects.list(Some(&folder(day))).map_ok(|meta| meta.location).boxed();
            self.objects.delete_stream(paths).try_for_each(async |_| Ok(())).await?;
        }
        Ok(())
    }
}

/// A file's events, as far as it can be read.
pub(crate) struct EventReader<R> {
    lines: BufReader<zstd::Decoder<'static, R>>,
    line: Vec<u8>,
}

impl<R: BufRead> EventReader<R> {
    pub fn new(file: R) -> std::io::Result<Self> {
        Ok(Self { lines: BufReader::new(zstd::Decoder::with_buffer(file)?), line: Vec::new() })
    }

    pub fn read(&mut self) -> std::io::Result<Option<Event>> {
        self.line.clear();
        let length = self.lines.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line)?;
        Ok((length > 0).then(|| serde_json::from_slice(&self.line)).transpose()?)
    }
}

pub(crate) fn read_events(file: &[u8], mut each: impl FnMut(Event)) -> std::io::Result<()> {
    let mut reader = EventReader::new(file)?;
    while let Some(event) = reader.read()? {
        each(event);
    }
    Ok(())
}
