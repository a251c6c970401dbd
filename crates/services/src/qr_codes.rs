//! QR codes, of one link or of all that have a tag.

use std::{collections::HashMap, sync::Arc, time::Duration};

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    domains::DomainFile,
    ids::{AccountId, DomainId},
    links::{LinkQuery, LinkView},
};
use linkwren_formats::qr::{self, Logo, Qr, Style};
pub use linkwren_formats::qr::{Paper, QrFormat, QrOptions};
use linkwren_store::Store;

use crate::{fair_share::FairShare, files::run_blocking, links::Links};

const MAX_CODES: u32 = 500;
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// How the codes of a tag come.
#[derive(Clone, Copy)]
pub enum Bundle {
    Zip(QrFormat),
    Labels(Paper),
}

/// What there is to say of some codes before they are drawn.
pub struct QrPlan {
    pub min_millimetres: u32,
    /// Why there can be no PNG or PDF, if there cannot.
    pub only_svg: Option<String>,
}

pub struct QrCodes {
    store: Store,
    links: Arc<Links>,
    /// Drawing takes a thread.
    turns: FairShare<AccountId>,
}

impl QrCodes {
    pub(crate) fn new(store: Store, links: Arc<Links>) -> Self {
        Self { store, links, turns: FairShare::new(1, LONGEST_WAIT, "Too many QR codes at once.") }
    }

    /// With the least width at which to print it, in millimetres.
    pub async fn file(
        &self,
        actor: &Actor,
        code: &str,
        options: &QrOptions,
        (format, pixels): (QrFormat, Option<u32>),
    ) -> Result<(Vec<u8>, u32)> {
        let link = self.links.get(actor, code).await?;
        self.draw(actor, &[link], options, move |codes| {
            Ok((codes[0].file(format, pixels)?, codes[0].min_millimetres()))
        })
        .await
    }

    pub async fn bundle(&self, actor: &Actor, tag: &str, options: &QrOptions, bundle: Bundle) -> Result<Vec<u8>> {
        let draw = move |codes: Vec<Qr>| match bundle {
            Bundle::Zip(format) => qr::zip(&codes, format),
            Bundle::Labels(paper) => qr::labels(&codes, paper),
        };
        self.draw(actor, &self.tagged(actor, tag).await?, options, draw).await
    }

    /// The links that a bundle is of, the oldest first. There is at least one.
    pub async fn tagged(&self, actor: &Actor, tag: &str) -> Result<Vec<LinkView>> {
        let query = LinkQuery { tag: Some(tag.to_owned()), limit: Some(MAX_CODES), ..LinkQuery::default() };
        let page = self.links.list(actor, query).await?;
        let fault = match (&page.items[..], page.next_cursor) {
            _ if tag.trim().is_empty() => "Say which tag's QR codes you want.".to_owned(),
            ([], _) => format!("No link has the tag “{tag}”."),
            (_, Some(_)) => {
                format!("More than {MAX_CODES} links have this tag. Give each {MAX_CODES} a tag of their own.")
            }
            (_, None) => return Ok(page.items.into_iter().rev().collect()),
        };
        Err(Error::invalid("tag", fault))
    }

    /// For links that the actor has been given already.
    pub async fn plan(&self, actor: &Actor, links: &[LinkView], options: &QrOptions) -> Result<QrPlan> {
        let plan = |codes: Vec<Qr>| {
            let only_svg = codes.iter().find_map(|code| code.require_raster_logo().err()).map(|error| error.message);
            Ok(QrPlan { min_millimetres: codes.iter().map(Qr::min_millimetres).max().unwrap_or_default(), only_svg })
        };
        self.draw(actor, links, options, plan).await
    }

    /// In a bundle, a link whose domain has no logo goes without.
    async fn draw<T: Send + 'static>(
        &self,
        actor: &Actor,
        links: &[LinkView],
        options: &QrOptions,
        work: impl FnOnce(Vec<Qr>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (style, mut logos) = (Style::parse(options)?, HashMap::<DomainId, Option<Arc<Logo>>>::new());
        let turn = self.turns.turn(actor.share()).await?;
        for link in links.iter().filter(|_| options.logo) {
            if let std::collections::hash_map::Entry::Vacant(entry) = logos.entry(link.domain) {
                let file = self.store.read().await?.domain_file(link.domain, DomainFile::Logo).await?;
                entry.insert(file.map(|file| Arc::new(Logo::new(file.media_type, file.content, &style))));
            }
        }
        if options.logo && logos.values().all(Option::is_none) {
            return Err(Error::invalid("logo", "The domain has no logo. An admin can give it one."));
        }
        let logo_of = |link: &LinkView| logos.get(&link.domain).cloned().flatten();
        let wanted: Vec<(String, Option<Arc<Logo>>)> =
            links.iter().map(|link| (link.short_url.clone(), logo_of(link))).collect();
        run_blocking(move || {
            let _until_drawn = turn;
            work(wanted.into_iter().map(|(url, logo)| Qr::new(&url, style, logo)).collect::<Result<Vec<Qr>>>()?)
        })
        .await
    }
}
