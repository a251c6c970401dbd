//! Lists that others publish, threat feeds and crawler ranges: read from a file or a URL, and refreshed on a timer.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use axum::http::Method;
use linkwren_services::{
    Services, digest,
    outbound::{Outbound, Target, download},
};
use linkwren_store::Dependency;
use tokio::{io::AsyncReadExt, sync::Mutex};
use tokio_util::sync::CancellationToken;

use super::runner::Jobs;
use crate::settings::{ListSource, Settings};

const MAX_MIB: usize = 256;
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(120);
const RETRY_WITHOUT_LIST: Duration = Duration::from_secs(300);

/// Takes a list's content and returns its number of entries. If it refuses, whatever it had stays in force.
type Load = Arc<dyn Fn(&[u8]) -> Result<usize, String> + Send + Sync>;

pub struct List {
    source: ListSource,
    outbound: Arc<Outbound>,
    /// The last content that loaded, for a start at which the source is down.
    last_good: PathBuf,
    load: Load,
    /// Called whenever the source has answered with a good list, changed or not.
    on_refresh: Box<dyn Fn() + Send + Sync>,
    loaded: Mutex<Option<[u8; 32]>>,
}

impl List {
    pub fn new(
        source: ListSource,
        data_dir: &Path,
        outbound: Arc<Outbound>,
        load: impl Fn(&[u8]) -> Result<usize, String> + Send + Sync + 'static,
    ) -> Self {
        let address = match &source {
            ListSource::File(path) => path.as_os_str().as_encoded_bytes(),
            ListSource::Url(url) => url.as_str().as_bytes(),
        };
        let name: String = digest(address).iter().take(8).map(|byte| format!("{byte:02x}")).collect();
        Self {
            last_good: data_dir.join("lists").join(name),
            source,
            outbound,
            load: Arc::new(load),
            on_refresh: Box::new(|| ()),
            loaded: Mutex::new(None),
        }
    }

    pub fn threat_feeds(settings: &Settings, services: &Arc<Services>) -> Vec<Self> {
        let feed = |(index, source): (usize, &ListSource)| {
            let (loading, noting) = (services.screening.clone(), services.screening.clone());
            let list = Self::new(source.clone(), &settings.data_dir, services.outbound.clone(), move |content| {
                loading.load_feed(index, content)
            });
            Self { on_refresh: Box::new(move || noting.note_feed_refresh(index)), ..list }
        };
        settings.screening.feeds.iter().enumerate().map(feed).collect()
    }

    /// Two lists can come from one host, so any but the first has its number too.
    pub fn name(&self, position: usize) -> String {
        if position == 0 { self.source.to_string() } else { format!("{} ({})", self.source, position + 1) }
    }

    async fn adopt_last_good(&self) -> bool {
        async { self.adopt(tokio::fs::read(&self.last_good).await?).await }.await.is_ok()
    }

    /// As a server that has the last good copy would judge it. It keeps no copy.
    pub async fn try_source(&self) -> Result<()> {
        self.adopt_last_good().await;
        self.adopt(read(&self.source, &self.outbound).await?).await.map(drop)
    }

    /// For a command that does not stay: the list as it is now, or else its last good copy.
    pub async fn load_once(&self) -> Result<()> {
        let Err(error) = self.refresh().await else { return Ok(()) };
        if !self.adopt_last_good().await {
            return Err(error);
        }
        tracing::warn!("{error:#}; using an earlier copy");
        Ok(())
    }

    /// Loads a file, or the last good copy of a URL, and then keeps the list fresh. The token is cancelled once there
    /// is a list, or a first download has failed. A file that has never been readable is a mistake in the settings.
    pub async fn start(
        self,
        setting: &'static str,
        every: Duration,
        dependency: Dependency,
        jobs: &Jobs,
    ) -> Result<CancellationToken> {
        let is_file = matches!(self.source, ListSource::File(_));
        let mut has_list = self.adopt_last_good().await;
        let read = if is_file { Some(self.refresh().await) } else { None };
        has_list |= matches!(read, Some(Ok(())));
        if let Some(Err(error)) = read.filter(|_| !has_list) {
            return Err(error.context(format!("`{setting}`")));
        }
        let (list, tried) = (Arc::new(self), CancellationToken::new());
        if has_list {
            tried.cancel();
        }
        let signal = tried.clone();
        jobs.always(setting, move || {
            let (list, tried, dependency) = (list.clone(), signal.clone(), dependency.clone());
            async move {
                loop {
                    if let Err(error) = dependency.record(list.refresh().await) {
                        tracing::warn!("`{setting}`: {error:#}; any earlier copy stays in force");
                    }
                    tried.cancel();
                    let has_list = list.loaded.lock().await.is_some();
                    tokio::time::sleep(if has_list { every } else { every.min(RETRY_WITHOUT_LIST) }).await;
                }
            }
        });
        Ok(tried)
    }

    async fn refresh(&self) -> Result<()> {
        let adopted = async { self.adopt(read(&self.source, &self.outbound).await?).await };
        let adopted = adopted.await.with_context(|| format!("cannot load {}", self.source))?;
        (self.on_refresh)();
        let Some(content) = adopted else { return Ok(()) };
        let (folder, draft) = (self.last_good.parent().unwrap_or(Path::new(".")), self.last_good.with_extension("new"));
        let saved = async {
            tokio::fs::create_dir_all(folder).await?;
            tokio::fs::write(&draft, content).await?;
            tokio::fs::rename(&draft, &self.last_good).await
        };
        if let Err(error) = saved.await {
            tracing::warn!(list = %self.source, %error, "cannot keep a copy of a list");
        }
        Ok(())
    }

    /// Returns the content if it was new.
    async fn adopt(&self, content: Vec<u8>) -> Result<Option<Vec<u8>>> {
        let mut loaded = self.loaded.lock().await;
        let (load, known) = (self.load.clone(), *loaded);
        let work = tokio::task::spawn_blocking(move || {
            let hash = Some(digest(&content));
            (hash != known).then(|| load(&content).map(|entries| (hash, entries, content))).transpose()
        });
        let Some((hash, entries, content)) = work.await?.map_err(|cause| anyhow!(cause))? else { return Ok(None) };
        tracing::info!(list = %self.source, entries, "loaded a list");
        *loaded = hash;
        Ok(Some(content))
    }
}

async fn read(source: &ListSource, outbound: &Outbound) -> Result<Vec<u8>> {
    match source {
        ListSource::File(path) => {
            let mut content = Vec::new();
            tokio::fs::File::open(path).await?.take(((MAX_MIB as u64) << 20) + 1).read_to_end(&mut content).await?;
            ensure!(content.len() <= MAX_MIB << 20, "it is larger than {MAX_MIB} MiB");
            Ok(content)
        }
        ListSource::Url(url) => {
            let request = outbound.request(Target::Configured, Method::GET, url.clone())?;
            Ok(download(request.timeout(LONGEST_DOWNLOAD), MAX_MIB).await?)
        }
    }
}
