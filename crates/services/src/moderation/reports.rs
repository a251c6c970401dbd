//! What visitors and owners can add to the queue. Neither ever stops a link, or starts one.

use std::net::IpAddr;

use jiff::Timestamp;
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    links::{EditKind, Link, LinkView, Status},
    moderation::{Category, Cause, Finding, Report, Subject},
    text,
};
use linkwren_store::{Conn, NewCase, Tx};

use super::{
    Moderation,
    causes::{causes_of, grounds, review_case},
};
use crate::{
    access::{Action, Resource, authorize, can, find_link, find_link_again, name_of_short_url},
    audit::AuditContext,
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
    /// The gravest first.
    pub causes: Vec<Cause>,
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
        .open_case(NewCase { subject: Subject::Link(link.id), title: &link.label(), summary: &summary, severity })
        .await?;
    // With the start of each of its others, after a space.
    let others: String = link.destinations().into_iter().skip(1).map(|url| format!(" {url:.300}")).collect();
    let destination = link.destination().map(|url| format!("{url}{others}"));
    tx.add_report(case, reporter, Report { category, details, destination, at: Timestamp::now(), settled: false })
        .await?;
    let findings = tx.findings(link.id).await?;
    review_case(tx, link.id, &findings).await
}

async fn is_appealed(conn: &mut Conn, link: &Link) -> Result<bool> {
    Ok(conn.case(&Subject::Link(link.id)).await?.is_some_and(|case| case.is_appealed))
}

impl Moderation {
    pub async fn report(&self, report: NewReport, client: IpAddr) -> Result<()> {
        let details = text::paragraph("details", &report.details.unwrap_or_default(), MAX_DETAILS)?;
        // Before the look-up, or this would be a way to try codes.
        self.report_limit.check_rate(&client.into()).await?;
        let (table, mut conn) = (self.domains.cache.current().await?, self.store.read().await?);
        let name = name_of_short_url(&mut conn, &table, &report.link).await?;
        let found = find_link(&mut conn, &self.config, &Actor::operator(), Action::ReadLink, &name).await;
        drop(conn);
        let link = found.map_err(|error| match error.kind {
            ErrorKind::NotFound => {
                Error::not_found("There is no such short link here. Check how it is spelled.").on("link")
            }
            ErrorKind::Conflict => Error::conflict("Give the whole short link, with its domain.").on("link"),
            _ => error,
        })?;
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
        let link = find_link(&mut self.store.read().await?, &self.config, actor, Action::EditLink, code).await?;
        let mut tx = self.store.begin_change(false).await?;
        let link = find_link_again(&mut tx, actor, Action::EditLink, link.id).await?;
        if !is_sanctioned(&link) || is_appealed(&mut tx, &link).await? {
            return Err(Error::conflict("There is nothing to appeal against, or your appeal is waiting already."));
        }
        self.appeal_limit.check_rate_on(&mut tx, &actor.share()).await?;
        AuditContext::by(actor, &details).log_link(&mut tx, "appealed for", &link).await?;
        add(&mut tx, &link, &[], None, Some(details)).await?;
        Ok(tx.commit().await?)
    }

    pub async fn sanction(&self, actor: &Actor, code: &str) -> Result<Option<Sanction>> {
        let mut conn = self.store.read().await?;
        let link = find_link(&mut conn, &self.config, actor, Action::ReadLink, code).await?;
        if !is_sanctioned(&link) {
            return Ok(None);
        }
        let last = conn.moderation_history(link.id).await?.into_iter().next().map(|entry| entry.edit);
        let mut causes = causes_of(&mut conn, &link).await?;
        causes.iter_mut().for_each(|cause| cause.reason = Finding::for_owner(&cause.reason).into_owned());
        Ok(Some(Sanction {
            causes,
            upheld: last.filter(|edit| edit.what == EditKind::Upheld).and_then(|edit| edit.after),
            appeal_pending: is_appealed(&mut conn, &link).await?,
            may_appeal: actor.role_in(link.owner).is_some() && can(actor, Action::EditLink, Resource::Link(&link)),
        }))
    }

    /// The newest few of the workspace's links that are under warning or taken down.
    pub async fn sanctioned_links(&self, actor: &Actor) -> Result<Vec<LinkView>> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        let links = self
            .store
            .read()
            .await?
            .held_links(actor.workspace.id, HELD_SHOWN)
            .await?
            .into_iter()
            .map(|link| self.config.view(link));
        Ok(links.filter(|link| matches!(link.status, Status::Warned | Status::TakenDown)).collect())
    }
}
