//! Missing codes that people keep asking for, and the links that they probably meant.

use std::collections::HashMap;

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    domains::{Domain, DomainTable},
    ids::{DomainId, LinkId},
    links::{Link, LinkInput, LinkView, NewLink, Status, alias::fold, code, routing::RoutingInput},
    workspaces::Workspace,
};
use linkwren_store::{Conn, MissedCode};

use super::Links;
use crate::{
    access::{Action, Resource, authorize, can, find_link},
    domains::known_domain,
};

const SHOWN: usize = 20;
const LOOKED_AT: usize = 200;
/// Each edit of a link is made to them all.
const MOST_OF_ONE_LINK: usize = 20;
/// Of a workspace's most clicked links, and again of its newest.
const CANDIDATES: usize = 1000;
const NEAREST_TRIED: usize = 5;

pub struct Misprint {
    pub hostname: String,
    pub spelling: String,
    pub visits: i64,
    pub nearest: Option<LinkView>,
}

/// What visitors type on a domain is the business of its own workspaces, and on a shared one of admins alone.
fn sees_misprints(actor: &Actor, domain: &Domain) -> bool {
    can(actor, Action::ManageDomains, Resource::Site)
        || domain.workspaces.iter().any(|(id, _)| *id == actor.workspace.id)
}

fn watched_domains(actor: &Actor, table: &DomainTable) -> Result<Vec<DomainId>> {
    authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
    Ok(table.iter().filter(|domain| sees_misprints(actor, domain)).map(|domain| domain.id).collect())
}

/// In slips of the finger, if it is near enough to have been meant.
fn distance(typed: &str, code: &str) -> Option<usize> {
    let most = if typed.len() < 6 { 1 } else { 2 };
    (typed.len().abs_diff(code.len()) <= 2 * most)
        .then(|| strsim::osa_distance(typed, code))
        .filter(|slips| *slips <= most)
}

/// Folded codes, by domain.
type Candidates = HashMap<DomainId, Vec<(LinkId, String)>>;

fn by_domain(keys: Vec<(LinkId, String)>) -> Candidates {
    let mut candidates = Candidates::new();
    for (link, key) in keys {
        let (domain, code) = code::split_key(&key);
        candidates.entry(domain).or_default().push((link, fold(code)));
    }
    candidates
}

async fn nearest(conn: &mut Conn, actor: &Actor, missed: &MissedCode, likeliest: &Candidates) -> Result<Option<Link>> {
    let (typed, neighbours) =
        (fold(&missed.spelling), by_domain(conn.neighbouring_codes(missed.domain, &missed.spelling).await?));
    let candidates = [likeliest, &neighbours].into_iter().filter_map(|all| all.get(&missed.domain)).flatten();
    let mut near: Vec<(usize, LinkId)> =
        candidates.filter_map(|(link, code)| Some((distance(&typed, code)?, *link))).collect();
    near.sort_unstable();
    near.dedup();
    let ids: Vec<LinkId> = near.into_iter().take(NEAREST_TRIED).map(|(_, link)| link).collect();
    for link in conn.links_by_id(&ids).await? {
        let is_visible = !link.state.deleted && can(actor, Action::ListLinks, Resource::Workspace(link.owner));
        if is_visible && !conn.is_misprint_link(link.id).await? {
            return Ok(Some(link));
        }
    }
    Ok(None)
}

impl Links {
    /// Without the work of finding their links.
    pub async fn has_misprints(&self, actor: &Actor) -> Result<bool> {
        let domains = watched_domains(actor, &*self.domains.current().await?)?;
        Ok(!domains.is_empty() && !self.store.read().await?.misprints(&domains, 1).await?.is_empty())
    }

    /// Those that are near a link first, and then by their visits.
    pub async fn misprints(&self, actor: &Actor) -> Result<Vec<Misprint>> {
        let table = self.domains.current().await?;
        let domains = watched_domains(actor, &table)?;
        if domains.is_empty() {
            return Ok(Vec::new());
        }
        let mut conn = self.slow_reads.for_account(actor.share()).await?;
        let (all, mut shown) = (conn.misprints(&domains, LOOKED_AT).await?, Vec::new());
        let likeliest =
            if all.is_empty() { Vec::new() } else { conn.likeliest_codes(actor.workspace.id, CANDIDATES).await? };
        let likeliest = by_domain(likeliest);
        let mut claimed = Vec::new();
        for missed in all {
            let Some(domain) = table.get(missed.domain) else { continue };
            if conn.route(missed.domain, &missed.spelling).await?.is_some() {
                claimed.push(missed);
                continue;
            }
            let nearest = nearest(&mut conn, actor, &missed, &likeliest).await?.map(|link| self.config.view(link));
            shown.push(Misprint {
                hostname: domain.host.clone(),
                spelling: missed.spelling,
                visits: missed.visits,
                nearest,
            });
        }
        drop(conn);
        for missed in claimed {
            let mut tx = self.store.begin().await?;
            tx.forget_misprint(missed.domain, &missed.spelling).await?;
            tx.commit().await?;
        }
        shown.sort_by_key(|misprint| misprint.nearest.is_none());
        shown.truncate(SHOWN);
        Ok(shown)
    }

    /// Makes a link of that spelling, beside the link of this name, that leads wherever that one does. See [`Link::following`].
    pub async fn adopt_misprint(&self, actor: &Actor, spelling: &str, name: &str) -> Result<LinkView> {
        let meant = find_link(&mut self.store.read().await?, &self.config, actor, Action::EditLink, name).await?;
        let (meant, table) = (self.config.view(meant), self.domains.current().await?);
        let owning = actor.within(Workspace { id: meant.owner, name: meant.workspace.clone(), suspension: None });
        if !sees_misprints(&owning, known_domain(&table, &meant.hostname)?) {
            return Err(Error::forbidden("On a domain that is shared, only an admin deals with misprints."));
        }
        if distance(&fold(spelling), &fold(&meant.code)).is_none() {
            return Err(Error::invalid(
                "spelling",
                format!("“{spelling:.80}” is too unlike {} to be a misprint of it.", meant.code),
            ));
        }
        let mut conn = self.store.read().await?;
        let (siblings, is_misprint) = (conn.misprint_links(meant.id).await?, conn.is_misprint_link(meant.id).await?);
        drop(conn);
        let is_made = |link: &&Link| fold(&link.code) == fold(spelling) && link.following(&meant, &meant).is_some();
        if let Some(made) = siblings.iter().find(is_made).filter(|made| !made.state.deleted) {
            return Ok(self.config.view(made.clone()));
        }
        let routing = meant.state.routing().clone();
        let refusal = match meant.status {
            Status::Deleted => Some("was deleted"),
            _ if routing.is_gated() => {
                Some("has a password or a click limit, and a second link would be a way round that")
            }
            _ if is_misprint => Some("is itself a misprint. Name the link that was meant"),
            _ if siblings.len() >= MOST_OF_ONE_LINK => Some("has as many misprints as a link can have"),
            Status::Live | Status::Scheduled => None,
            _ => Some("is stopped or under warning"),
        };
        if let Some(why) = refusal {
            return Err(Error::conflict(format!("{} {why}.", meant.label())));
        }
        let input = LinkInput {
            long_url: meant.long_url(),
            title: Some(format!("Misprint of {:.200}", meant.code)),
            expires_at: Some(meant.state.expires_at),
            routing: RoutingInput {
                rules: Some(routing.rules),
                split: Some(routing.split),
                forward_query: Some(routing.forward_query),
                starts_at: Some(routing.starts_at),
                fallback_url: Some(routing.fallback_url),
                ..RoutingInput::default()
            },
            ..LinkInput::default()
        };
        let new = NewLink {
            input,
            alias: Some(spelling.to_owned()),
            domain: Some(meant.hostname.clone()),
            lifetime_hours: None,
        };
        // A misprint of a generated code is no alias by the usual rules. Nobody chose that code, so this gains them no name.
        let draft = self.draft(&owning, &new, code::looks_generated(&meant.code) && !meant.is_alias).await?;
        let made = self.create_drafted(&owning, draft, None).await?;
        let mut tx = self.store.begin().await?;
        tx.forget_misprint(made.domain, spelling).await?;
        tx.add_misprint_link(meant.id, made.id).await?;
        if let Some(health) = &meant.health {
            tx.save_health(made.id, health).await?;
        }
        tx.commit().await?;
        Ok(made)
    }
}
