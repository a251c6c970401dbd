//! Finds a thing and authorizes an action on it, in one step.

use std::collections::{HashMap, hash_map::Entry};

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Account, Actor, ApiKey, MAX_EMAIL},
    domains::{DomainTable, normal_host},
    ids::{AccountId, ApiKeyId, DomainId, LinkId, UploadId},
    links::{Link, code},
    text,
    workspaces::Workspace,
};
use linkwren_store::{Conn, StoredUpload};

use super::policy::{
    Action, Resource, authorize, can, no_such_api_key, no_such_link, no_such_upload, no_such_workspace, require_scope,
};
use crate::config::Config;

async fn domain_named(conn: &mut Conn, config: &Config, typed: &str) -> Result<Option<DomainId>> {
    Ok(match normal_host(typed) {
        Some(host) if host == config.urls.main_host() => Some(DomainId::MAIN),
        Some(host) => conn.domain_with_host(&host).await?,
        None => None,
    })
}

/// `name` is a code, or one with its domain as [`code::name`] joins them. A code alone is the main domain's link if the
/// actor can see one, and else their only link of that code.
pub(crate) async fn find_link(
    conn: &mut Conn,
    config: &Config,
    actor: &Actor,
    action: Action,
    name: &str,
) -> Result<Link> {
    require_scope(actor, action)?;
    let is_visible = |link: &Link| can(actor, Action::ReadLink, Resource::Link(link));
    let link = if let Some((code, host)) = code::split_name(name)
        && let Some(domain) = domain_named(conn, config, host).await?
    {
        conn.link(domain, code).await?
    } else if let Some(link) = conn.link(DomainId::MAIN, name).await?.filter(is_visible) {
        Some(link)
    } else {
        let mut visible: Vec<Link> = conn.links_on_other_domains(name).await?.into_iter().filter(is_visible).collect();
        // The workspace in a dashboard address may settle it.
        let is_here = |link: &Link| link.owner == actor.workspace.id && link.owner.is_team();
        if visible.iter().any(is_here) {
            visible.retain(is_here);
        }
        if let [first, second, ..] = &visible[..] {
            let [first, second] = [first, second].map(|link| link.host.as_deref().unwrap_or_default());
            let message =
                format!("Several domains have a link with this code, such as {first} and {second}. Say which domain.");
            return Err(Error::conflict(message).on("domain"));
        }
        visible.pop()
    };
    let link = link.ok_or_else(|| no_such_link(actor))?;
    authorize(actor, action, Resource::Link(&link)).map(|()| link)
}

/// In a few queries, the links that [`find_link`] would give for those of the names that spell a code exactly, on a
/// domain that they name or on the main one. The other names are left to it.
pub(crate) async fn find_exact_links(
    conn: &mut Conn,
    config: &Config,
    actor: &Actor,
    action: Action,
    names: &[&str],
) -> Result<HashMap<String, Link>> {
    require_scope(actor, action)?;
    let (mut domains, mut wanted) = (HashMap::new(), HashMap::new());
    for name in names {
        let (code, domain) = match code::split_name(name) {
            Some((code, host)) => match domains.entry(host) {
                Entry::Occupied(known) => (code, *known.get()),
                Entry::Vacant(new) => (code, *new.insert(domain_named(conn, config, host).await?)),
            },
            None => (*name, Some(DomainId::MAIN)),
        };
        let domain = domain.filter(|_| code::spellings(code).next() == Some(code));
        wanted.extend(domain.map(|domain| ((domain, code.to_owned()), *name)));
    }
    let links = conn.links_spelled_like(&Vec::from_iter(wanted.keys().cloned())).await?;
    let allowed = links.into_iter().filter(|link| can(actor, action, Resource::Link(link)));
    Ok(allowed.filter_map(|link| Some(((*wanted.get(&(link.domain, link.code.clone()))?).to_owned(), link))).collect())
}

/// Under a lock, since the link may have moved while that was waited for.
pub(crate) async fn find_link_again(conn: &mut Conn, actor: &Actor, action: Action, id: LinkId) -> Result<Link> {
    let link = conn.link_by_id(id).await?.ok_or_else(|| no_such_link(actor))?;
    authorize(actor, action, Resource::Link(&link)).map(|()| link)
}

/// The name of the link that a visitor would reach by a short URL. A code alone is its own name.
pub(crate) async fn name_of_short_url(conn: &mut Conn, domains: &DomainTable, typed: &str) -> Result<String> {
    let (host, code) = code::split_short_url(typed);
    let Some(host) = host else { return Ok(code.into_owned()) };
    let domain = domains.named(host).unwrap_or(domains.main());
    let falls_back = domain.fallback_to_main && conn.link(domain.id, &code).await?.is_none();
    Ok(code::name(&code, if falls_back { &domains.main().host } else { &domain.host }))
}

/// By a team's name, or an account's address.
pub(crate) async fn find_workspace(conn: &mut Conn, actor: &Actor, name: &str) -> Result<Workspace> {
    let name = text::line("workspace", name, MAX_EMAIL)?.unwrap_or_default();
    let found = match name.contains('@') {
        true => conn.account_named(&text::fold(&name)).await?.filter(|it| !it.is_service).map(|it| it.workspace()),
        false => conn.team_named(&name).await?,
    };
    let visible = found.filter(|workspace| can(actor, Action::ListLinks, Resource::Workspace(workspace.id)));
    visible.ok_or_else(|| no_such_workspace(actor, &name))
}

pub(crate) async fn find_api_key(conn: &mut Conn, actor: &Actor, id: ApiKeyId) -> Result<ApiKey> {
    require_scope(actor, Action::ManageApiKeys)?;
    let key = conn.api_key(id).await?.ok_or_else(no_such_api_key)?;
    let action = if key.holder == actor.id { Action::ManageApiKeys } else { Action::ManageTeam };
    authorize(actor, action, Resource::ApiKey(&key)).map(|()| key)
}

pub(crate) async fn find_upload(conn: &mut Conn, actor: &Actor, id: &UploadId) -> Result<StoredUpload> {
    let upload = conn.upload(id).await?.ok_or_else(no_such_upload)?;
    authorize(actor, Action::ManageUploads, Resource::Upload(&upload))?;
    Ok(upload)
}

pub(crate) async fn with_teams(conn: &mut Conn, account: &Account) -> Result<Actor> {
    Ok(Actor { memberships: conn.memberships(account.id).await?.into(), ..account.actor() })
}

/// The actor of a long job, with the rights that they have now.
pub(crate) async fn current_actor(conn: &mut Conn, id: AccountId) -> Result<Actor> {
    if id == Actor::operator().id {
        return Ok(Actor::operator());
    }
    let account = conn.account(id).await?.ok_or_else(|| Error::not_found("There is no such account."))?;
    match account.blocked_reason() {
        Some(blocked) => Err(Error::forbidden(format!("{} has been {blocked}.", account.email))),
        None => with_teams(conn, &account).await,
    }
}

/// Under [`linkwren_store::Lock::Accounts`], or a request that was under way could undo a reset or a release.
pub(crate) async fn require_session_live(tx: &mut Conn, actor: &Actor) -> Result<()> {
    let epoch = tx.account(actor.id).await?.map(|account| account.session_epoch);
    match &actor.session {
        Some(session) if Some(session.epoch) != epoch => {
            Err(Error::new(ErrorKind::Unauthenticated, "Your session has ended. Sign in again."))
        }
        _ => Ok(()),
    }
}

/// The same for the key that they came with, if any.
pub(crate) async fn key_in_use(conn: &mut Conn, actor: &Actor) -> Result<Option<ApiKey>> {
    let Some(hash) = &actor.key_hash else { return Ok(None) };
    let revoked = || Error::new(ErrorKind::Unauthenticated, "This API key has just been revoked.");
    conn.api_key_by_hash(hash).await?.map(Some).ok_or_else(revoked)
}
