//! Short domains: which there are, who may use them, and what admins set for each.

mod edit;
mod files;
mod input;
mod redirects;

use std::{sync::Arc, time::Duration};

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    audit::Topic,
    domains::{Domain, DomainTable, normal_host, parse_host},
    ids::AccountId,
    paging::Paged,
    urls::hostname,
};
use linkwren_store::{Lock, Store};

pub use self::{files::AppLinks, input::DomainInput};
use crate::{
    access::{Action, Resource, authorize, can, may_use_domain, require_domain_open},
    audit::AuditContext,
    config::Config,
    domain_cache::DomainCache,
    paging::{page_size, search_words},
    rate_limit::{HOUR, RateLimit},
    screening::Screening,
};

const LONGEST_READ: Duration = Duration::from_millis(300);

pub struct Domains {
    store: Store,
    config: Arc<Config>,
    pub(crate) cache: Arc<DomainCache>,
    screening: Arc<Screening>,
    /// Each has every process read the domains again.
    default_limit: RateLimit<AccountId>,
}

fn no_such_domain(typed: &str) -> Error {
    Error::not_found(format!("There is no domain called “{:.80}” here.", typed.escape_debug().to_string()))
}

/// The one that is named, or else the default of the actor's workspace, if a link can be made on it.
pub(crate) fn domain_for_new_link<'a>(actor: &Actor, table: &'a DomainTable, host: Option<&str>) -> Result<&'a Domain> {
    let domain = match host.filter(|host| !host.trim().is_empty()) {
        Some(host) => known_domain(table, host)?,
        None => table.default_for(actor.workspace.id),
    };
    require_domain_open(actor, domain, &actor.workspace).map(|()| domain)
}

/// For a field or a filter.
pub(crate) fn known_domain<'a>(table: &'a DomainTable, host: &str) -> Result<&'a Domain> {
    table.named(host).ok_or_else(|| Error::invalid("domain", no_such_domain(host).message))
}

impl Domains {
    pub(crate) fn new(store: Store, config: Arc<Config>, cache: Arc<DomainCache>, screening: Arc<Screening>) -> Self {
        Self {
            config,
            cache,
            screening,
            default_limit: RateLimit::new(&store, 60, HOUR, "Too many changes of default domain.")
                .named("default-domain"),
            store,
        }
    }

    /// For the server's own use. With the database down, as they were last known.
    pub async fn table(&self) -> Arc<DomainTable> {
        let current = tokio::time::timeout(LONGEST_READ, self.cache.current()).await;
        current.ok().and_then(Result::ok).unwrap_or_else(|| self.cache.last_known())
    }

    /// However often it is asked, the database is asked only a few times a second.
    pub async fn is_database_up(&self) -> bool {
        self.cache.current().await.is_ok()
    }

    /// Refuses settings under which a domain's links would stop answering.
    pub async fn require_no_clash(&self) -> Result<()> {
        let (table, urls) = (self.table().await, &self.config.urls);
        for (setting, url) in [("short_url", &urls.short), ("dashboard_url", &urls.dashboard), ("api_url", &urls.api)] {
            if let Some(domain) =
                table.named(hostname(url)).filter(|domain| !(domain.is_main() && setting == "short_url"))
            {
                let (name, host) = (hostname(url), &domain.host);
                return Err(Error::conflict(format!(
                    "`{setting}` names {name}, which belongs to the domain {host}, and its links would stop answering. \
                     Choose another name, or take this one off the domain first"
                )));
            }
        }
        Ok(())
    }

    /// So that the name is still known as ours once `short_url` has changed. An address or a local name is not worth it.
    pub async fn remember_main_host(&self) -> Result<()> {
        let Some(host) = parse_host("", self.config.urls.main_host()).ok().filter(|host| host.contains('.')) else {
            return Ok(());
        };
        if self.store.read().await?.domain_with_host(&host).await?.is_none() {
            let mut tx = self.store.begin_with(Lock::Changes).await?;
            tx.remember_main_host(&host).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Those that the actor may use in their workspace, the closed too. Its default comes first, then they go by name.
    pub async fn usable(&self, actor: &Actor) -> Result<Vec<Domain>> {
        let (table, workspace) = (self.cache.current().await?, actor.workspace.id);
        authorize(actor, Action::ListLinks, Resource::Workspace(workspace))?;
        let mut usable: Vec<Domain> = table.iter().filter(|it| may_use_domain(actor, it, workspace)).cloned().collect();
        let default = table.default_for(workspace).id;
        usable.sort_by(|a, b| (a.id != default, &a.host).cmp(&(b.id != default, &b.host)));
        if !can(actor, Action::ManageDomains, Resource::Site) {
            // Who else has it is not their business.
            usable.iter_mut().for_each(|domain| domain.workspaces.retain(|(id, _)| *id == workspace));
        }
        Ok(usable)
    }

    /// A page of the usable ones: the main one, and then by name.
    pub async fn list(&self, actor: &Actor, search: &str, cursor: &str, limit: Option<u32>) -> Result<Paged<Domain>> {
        let (words, limit, mut domains) = (search_words(search)?, page_size(limit)?, self.usable(actor).await?);
        let words: Vec<String> = words.into_iter().map(|word| normal_host(&word).unwrap_or(word)).collect();
        domains
            .retain(|it| *it.cursor() > *cursor && words.iter().all(|word| it.hosts().any(|host| host.contains(word))));
        domains.sort_by_cached_key(Domain::cursor);
        Ok(Paged::from_overfetch(domains, limit, Domain::cursor))
    }

    pub async fn get(&self, actor: &Actor, host: &str) -> Result<Domain> {
        authorize(actor, Action::ManageDomains, Resource::Site)?;
        self.cache.current().await?.named(host).cloned().ok_or_else(|| no_such_domain(host))
    }

    /// For the actor's workspace. Returns its host.
    pub async fn set_default(&self, actor: &Actor, host: &str) -> Result<String> {
        authorize(actor, Action::ManageTeam, Resource::Workspace(actor.workspace.id))?;
        actor.workspace.require_open()?;
        let table = self.cache.current().await?;
        let domain = domain_for_new_link(actor, &table, Some(host))?;
        if !domain.is_for(actor.workspace.id) {
            return Err(Error::invalid("domain", format!("Give {} to this workspace first.", domain.host)));
        }
        self.default_limit.check_rate(&actor.id).await?;
        let mut tx = self.store.begin_with(Lock::Changes).await?;
        tx.set_default_domain(actor.workspace.id, domain.id).await?;
        let audit = AuditContext::by(actor, &actor.workspace.name).about(Topic::Domain).within(actor.workspace.id);
        audit.record(&mut tx, "set the default domain to", &domain.host).await?;
        tx.commit().await?;
        self.cache.settle(None).await;
        Ok(domain.host.clone())
    }
}
