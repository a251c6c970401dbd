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
const LOOKED_AT: usize = 60;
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
    let is_offered =
        |link: &Link| !link.state.deleted && can(actor, Action::ListLinks, Resource::Workspace(link.owner));
    Ok(conn.links_by_id(&ids).await?.into_iter().find(is_offered))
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
        for missed in all {
            if let Some(domain) = table.get(missed.domain)
                && conn.route(missed.domain, &missed.spelling).await?.is_none()
            {
                let nearest = nearest(&mut conn, actor, &missed, &likeliest).await?.map(|link| self.config.view(link));
                shown.push(Misprint {
                    hostname: domain.host.clone(),
                    spelling: missed.spelling,
                    visits: missed.visits,
                    nearest,
                });
            }
        }
        shown.sort_by_key(|misprint| misprint.nearest.is_none());
        shown.truncate(SHOWN);
        Ok(shown)
    }

    /// Makes a link of that spelling, beside the link of this name, that leads wherever that one does now.
    pub async fn adopt_misprint(&self, actor: &Actor, spelling: &str, name: &str) -> Result<LinkView> {
        let meant = find_link(&mut self.store.read().await?, &self.config, actor, Action::EditLink, name).await?;
        let (meant, table) = (self.config.view(meant), self.domains.current().await?);
        let owning = actor.within(Workspace { id: meant.owner, name: meant.workspace.clone(), suspension: None });
        if !sees_misprints(&owning, known_domain(&table, &meant.hostname)?) {
            return Err(Error::forbidden("On a domain that is shared, only an admin deals with misprints."));
        }
        let routing = meant.state.routing().clone();
        if routing.is_gated() || !matches!(meant.status, Status::Live | Status::Scheduled) {
            return Err(Error::conflict(format!(
                "{} is stopped, or has a password or a click limit, and a second link would be a way round that.",
                meant.label()
            )));
        }
        if distance(&fold(spelling), &fold(&meant.code)).is_none() {
            return Err(Error::invalid(
                "spelling",
                format!("“{spelling:.80}” is too unlike {} to be a misprint of it.", meant.code),
            ));
        }
        let made = self.store.read().await?.link(meant.domain, spelling).await?;
        if let Some(made) =
            made.filter(|made| made.id != meant.id && made.owner == meant.owner && made.checks_like(&meant))
        {
            return Ok(self.config.view(made));
        }
        let input = LinkInput {
            long_url: meant.long_url(),
            title: meant.title.clone(),
            tags: Some(meant.tags.clone()),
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
        let made = self.create_named(&owning, new, None, code::looks_generated(&meant.code) && !meant.is_alias).await?;
        let mut tx = self.store.begin().await?;
        tx.forget_misprint(made.domain, spelling).await?;
        tx.commit().await?;
        Ok(made)
    }
}
