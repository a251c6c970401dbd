//! What visitors and owners can add to the queue. Neither ever stops a link, or starts one.

use std::net::IpAddr;

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    links::{EditKind, Link, LinkView, Status, code},
    moderation::{Category, Report, Subject},
    text,
};
use linkwren_store::{NewCase, Tx};

use super::{Moderation, audit::AuditContext, findings::grounds};
use crate::{
    access::{Action, Resource, authorize, find_link},
    rate_limit::Network,
    secret::digest,
};

const MAX_DETAILS: usize = 2000;
const HELD_SHOWN: usize = 4;
/// Of the digest that tells reporters apart.
const REPORTER_BYTES: usize = 16;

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
    !link.state.deleted && link.state.sanction().is_some()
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
        .open_case(NewCase { subject: Subject::Link(link.id), title: &link.code, summary: &summary, severity })
        .await?;
    let destination = link.destination().map(str::to_owned);
    Ok(tx
        .add_report(case, reporter, Report { category, details, destination, at: Timestamp::now(), settled: false })
        .await?)
}

impl Moderation {
    pub async fn report(&self, report: NewReport, client: IpAddr) -> Result<()> {
        let details = text::paragraph("details", &report.details.unwrap_or_default(), MAX_DETAILS)?;
        // Before the look-up, or this would be a way to try codes.
        self.report_limit.check_rate(&client.into())?;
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
        add(&mut tx, &link, &reporter[..REPORTER_BYTES], Some(report.category), details).await?;
        Ok(tx.commit().await?)
    }

    pub async fn appeal(&self, actor: &Actor, code: &str, details: &str) -> Result<()> {
        let details = text::paragraph("details", details, MAX_DETAILS)?
            .ok_or_else(|| Error::invalid("details", "Say why the link should be reinstated."))?;
        find_link(&mut self.store.read().await?, actor, Action::EditLink, code).await?;
        let mut tx = self.store.begin_change(false).await?;
        let link = find_link(&mut tx, actor, Action::EditLink, code).await?;
        if !is_sanctioned(&link) || tx.has_open_appeal(link.id).await? {
            return Err(Error::conflict("There is nothing to appeal against, or your appeal is waiting already."));
        }
        self.appeal_limit.check_rate(&actor.id)?;
        AuditContext { by: &actor.name, reason: &details }.log_link(&mut tx, "appealed for", &link).await?;
        add(&mut tx, &link, &[], None, Some(details)).await?;
        Ok(tx.commit().await?)
    }

    pub async fn sanction(&self, actor: &Actor, code: &str) -> Result<Option<Sanction>> {
        let mut conn = self.store.read().await?;
        let link = find_link(&mut conn, actor, Action::ReadLink, code).await?;
        if !is_sanctioned(&link) {
            return Ok(None);
        }
        let mut decisions = conn.decisions(link.id).await?.into_iter().peekable();
        let upheld = decisions.next_if(|(what, _)| *what == EditKind::Upheld).map(|(_, reason)| reason);
        let reason =
            decisions.find(|(what, _)| *what != EditKind::Upheld).map(|(_, reason)| reason).unwrap_or_default();
        Ok(Some(Sanction {
            reason,
            upheld,
            appeal_pending: conn.has_open_appeal(link.id).await?,
            may_appeal: link.owner == actor.id,
        }))
    }

    /// The newest few of the actor's links that are under warning or taken down.
    pub async fn sanctioned_links(&self, actor: &Actor) -> Result<Vec<LinkView>> {
        authorize(actor, Action::ListLinks, Resource::Account(actor.id))?;
        let links = self
            .store
            .read()
            .await?
            .held_links(actor.id, HELD_SHOWN)
            .await?
            .into_iter()
            .map(|link| self.config.view(link));
        Ok(links.filter(|link| matches!(link.status, Status::Warned | Status::TakenDown)).collect())
    }
}
