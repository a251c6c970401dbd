//! A running shortener's links, fetched through its API as a bundle, which is then imported like any file.

mod kutt;
mod shlink;
mod source;
mod yourls;

use std::{sync::Arc, time::Duration};

use futures_util::stream::BoxStream;
use linkwren_clicks::Calendar;
use linkwren_domain::{Error, Result, accounts::Actor};
use linkwren_formats::bundle::FOREIGN;

pub use self::source::Fetched;
use self::source::Source;
use super::{Imports, old_server::OldServer};
use crate::{
    access::{Action, Resource, authorize},
    files::produce,
};

linkwren_domain::named_enum! {
    pub enum Shortener {
        Shlink = "shlink",
        Yourls = "yourls",
        Kutt = "kutt",
    }
}

impl Shortener {
    pub fn name(self) -> &'static str {
        match self {
            Self::Shlink => "Shlink",
            Self::Yourls => "YOURLS",
            Self::Kutt => "Kutt",
        }
    }
}

/// It has no `Debug`, so the key cannot reach a log.
pub struct Server {
    pub kind: Shortener,
    pub url: String,
    pub key: String,
}

impl Imports {
    /// With what to call the import.
    pub async fn fetch(
        self: &Arc<Self>,
        actor: &Actor,
        Server { kind, url, key }: Server,
    ) -> Result<(String, BoxStream<'static, Result<Fetched>>)> {
        authorize(actor, Action::ImportWithoutLimits, Resource::Site)?;
        let (server, key) =
            (OldServer::new(self.outbound.clone(), actor, &url, Duration::ZERO)?, key.trim().to_owned());
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::invalid("key", format!("Give the API key as {} shows it.", kind.name())));
        }
        let name = format!("{} at {}", kind.name(), server.url.host_str().unwrap_or_default());
        let (head, domains) = (self.head(FOREIGN.to_owned()), self.links.domains.current().await?);
        let calendar = Calendar(self.config.time_zone.clone());
        let pieces = produce(move |outlet| async move {
            let mut source = Source::new(kind.name(), server, key, outlet);
            source.write(head);
            match kind {
                Shortener::Shlink => shlink::fetch(&mut source, &domains, &calendar).await?,
                Shortener::Yourls => yourls::fetch(&mut source).await?,
                Shortener::Kutt => kutt::fetch(&mut source).await?,
            }
            source.finish().await
        });
        Ok((name, pieces))
    }
}
