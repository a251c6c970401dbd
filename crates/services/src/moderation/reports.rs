//! What visitors and owners can add to the queue. Neither ever stops a link, or starts one.

use std::net::IpAddr;

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    account::Actor,
    code,
    history::Edited,
    link::{Link, Status},
    moderation::{Case, Category, Report, Severity, Subject},
    text,
    views::LinkView,
};
use linkwren_store::{Opening, Tx};

use super::Ruling;
use crate::{
    Services,
    limits::Network,
    links::{editable, visible},
    secret::digest,
};

const MAX_DETAILS: usize = 2000;
const HELD_SHOWN: usize = 4;

pub struct NewReport {
    /// A short URL or a code.
    pub link: String,
    pub category: Category,
    pub details: Option<String>,
}

/// What is held against a link, as its owner is told.
pub struct Sanction {
    pub reason: String,
    /// Why the last appeal was turned down, if it was.
    pub upheld: Option<String>,
    pub appeal_pending: bool,
    pub may_appeal: bool,
}

fn is_sanctioned(link: &Link) -> bool {
    !link.state.deleted && super::findings::sanction(&link.state).is_some()
}

/// `None` is an appeal.
pub(super) fn grounds(category: Option<Category>) -> (Severity, String) {
    let severity = match category {
        None | Some(Category::Phishing | Category::Malware) => Severity::Medium,
        Some(_) => Severity::Low,
    };
    (severity, category.map_or(Case::APPEALED.to_owned(), |category| format!("Reported: {category}")))
}

async fn add(
    tx: &mut Tx,
    link: &Link,
    reporter: &[u8],
    category: Option<Category>,
    details: Option<String>,
) -> Result<()> {
    let (severity, summary) = grounds(category);
    let case = tx
        .open_case(Opening { subject: Subject::Link(link.id), title: &link.code, summary: &summary, severity })
        .await?;
    let destination = link.destination().map(str::to_owned);
    Ok(tx
        .add_report(case, reporter, Report { category, details, destination, at: Timestamp::now(), settled: false })
        .await?)
}

impl Services {
    pub async fn report(&self, report: NewReport, client: IpAddr) -> Result<()> {
        let details = text::paragraph("details", &report.details.unwrap_or_default(), MAX_DETAILS)?;
        // Before the look-up, or this would be a way to try codes.
        self.limits.report.spend(&client.into())?;
        let typed = code::from_short_url(&report.link);
        let found = self.store.read().await?.link(&typed).await?;
        let link = found
            .ok_or_else(|| Error::not_found("There is no such short link here. Check how it is spelled.").on("link"))?;
        if link.state.status(Timestamp::now()) == Status::TakenDown {
            return Ok(());
        }
        // Tells reporters apart without keeping their addresses.
        let reporter = digest(
            [&self.store.secret("reporters").await?[..], format!("{} {}", link.id, Network::from(client).0).as_bytes()]
                .concat(),
        );
        let mut tx = self.store.begin_change(false).await?;
        add(&mut tx, &link, &reporter[..16], Some(report.category), details).await?;
        Ok(tx.commit().await?)
    }

    pub async fn appeal(&self, actor: &Actor, code: &str, details: &str) -> Result<()> {
        let details = text::paragraph("details", details, MAX_DETAILS)?
            .ok_or_else(|| Error::invalid("details", "Say why the link should be reinstated."))?;
        let mut tx = self.store.begin_change(false).await?;
        let link = editable(&mut tx, actor, code).await?;
        if !is_sanctioned(&link) || tx.has_open_appeal(link.id).await? {
            return Err(Error::conflict("There is nothing to appeal against, or your appeal is waiting already."));
        }
        self.limits.appeal.spend(&actor.id)?;
        Ruling { by: &actor.name, reason: &details }.log_on_link(&mut tx, "appealed for", &link).await?;
        add(&mut tx, &link, &[], None, Some(details)).await?;
        Ok(tx.commit().await?)
    }

    pub async fn sanction(&self, actor: &Actor, code: &str) -> Result<Option<Sanction>> {
        let mut conn = self.store.read().await?;
        let link = visible(&mut conn, actor, code).await?;
        if !is_sanctioned(&link) {
            return Ok(None);
        }
        let mut rulings = conn.rulings(link.id).await?.into_iter().peekable();
        let upheld = rulings.next_if(|(what, _)| *what == Edited::Upheld).map(|(_, reason)| reason);
        let reason = rulings.find(|(what, _)| *what != Edited::Upheld).map(|(_, reason)| reason).unwrap_or_default();
        Ok(Some(Sanction {
            reason,
            upheld,
            appeal_pending: conn.has_open_appeal(link.id).await?,
            may_appeal: link.owner == actor.id,
        }))
    }

    /// The newest few of the actor's links that are under warning or taken down.
    pub async fn sanctioned_links(&self, actor: &Actor) -> Result<Vec<LinkView>> {
        let links =
            self.store.read().await?.held_links(actor.id, HELD_SHOWN).await?.into_iter().map(|link| self.view(link));
        Ok(links.filter(|link| matches!(link.status, Status::Warned | Status::TakenDown)).collect())
    }
}
