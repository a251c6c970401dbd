//! Adding, changing and removing a domain. A call returns once that is in force on every live node, or after 2 s.

use std::collections::BTreeSet;

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    audit::Topic,
    domains::{Domain, DomainTable, parse_host},
    ids::{DomainId, WorkspaceId},
    text,
    urls::hostname,
};
use linkwren_store::{Lock, Tx};

use super::{Domains, files::parse_files, input::DomainInput, no_such_domain, redirects::require_no_loop};
use crate::{
    access::{Action, Resource, authorize, find_workspace},
    audit::AuditContext,
};

const MAX_DOMAINS: usize = 5000;
const MAX_HOSTS: usize = 20;
const MAX_WORKSPACES: usize = 100;
const MAX_NAME: usize = 60;

fn few<'a>(field: &str, given: &'a [String], most: usize) -> Result<impl Iterator<Item = &'a String> + use<'a>> {
    let filled = given.iter().filter(|text| !text.trim().is_empty());
    if filled.clone().count() > most { Err(Error::invalid(field, format!("Give at most {most}."))) } else { Ok(filled) }
}

async fn workspaces_named(tx: &mut Tx, actor: &Actor, names: &[String]) -> Result<Vec<(WorkspaceId, String)>> {
    let mut found = BTreeSet::new();
    for name in few("workspaces", names, MAX_WORKSPACES)? {
        let workspace = find_workspace(tx, actor, name).await.map_err(|error| match error.field {
            Some(_) => Error::invalid("workspaces", error.message),
            None => error,
        })?;
        found.insert((workspace.name, workspace.id));
    }
    Ok(found.into_iter().map(|(name, id)| (id, name)).collect())
}

impl Domains {
    /// One that no other domain, nor the dashboard or the API, has.
    fn free_host(&self, table: &DomainTable, domain: DomainId, field: &str, typed: &str) -> Result<String> {
        let (host, urls) = (parse_host(field, typed)?, &self.config.urls);
        if [&urls.dashboard, &urls.api].into_iter().any(|url| hostname(url) == host) {
            let cause =
                format!("{host} is where the dashboard or the API is. Short links need a hostname of their own.");
            return Err(Error::invalid(field, cause));
        }
        match table.named(&host).filter(|holder| holder.id != domain) {
            Some(holder) if holder.host == host => {
                Err(Error::conflict(format!("{host} is a domain already.")).on(field))
            }
            Some(holder) => Err(Error::conflict(format!("{host} is another name of {}.", holder.host)).on(field)),
            None => Ok(host),
        }
    }

    pub async fn add(&self, actor: &Actor, host: &str, input: DomainInput) -> Result<Domain> {
        let new = |table: &DomainTable| {
            if table.iter().count() >= MAX_DOMAINS {
                return Err(Error::invalid("host", format!("There can be at most {MAX_DOMAINS} domains.")));
            }
            let id = DomainId(table.iter().map(|domain| domain.id.0).max().unwrap_or(0) + 1);
            Ok(Domain::new(id, self.free_host(table, id, "host", host)?))
        };
        self.save(actor, "added the domain", new, input).await
    }

    pub async fn update(&self, actor: &Actor, host: &str, input: DomainInput) -> Result<Domain> {
        let known = |table: &DomainTable| table.named(host).cloned().ok_or_else(|| no_such_domain(host));
        self.save(actor, "changed the domain", known, input).await
    }

    async fn save(
        &self,
        actor: &Actor,
        deed: &str,
        pick: impl FnOnce(&DomainTable) -> Result<Domain>,
        input: DomainInput,
    ) -> Result<Domain> {
        authorize(actor, Action::ManageDomains, Resource::Site)?;
        let files = parse_files(&input)?;
        let root = self.screened(actor, "root_redirect", input.root_redirect.as_deref()).await?;
        let not_found = self.screened(actor, "not_found_redirect", input.not_found_redirect.as_deref()).await?;
        let mut tx = self.store.begin_with(Lock::Changes).await?;
        let table = tx.domain_table(self.config.urls.main_host()).await?;
        let old = pick(&table)?;
        let mut domain = Domain {
            root_redirect: root.unwrap_or(old.root_redirect.clone()),
            not_found_redirect: not_found.unwrap_or(old.not_found_redirect.clone()),
            fallback_to_main: input.fallback_to_main.unwrap_or(old.fallback_to_main),
            closed: input.closed.unwrap_or(old.closed),
            ..old.clone()
        };
        if let Some(name) = &input.name {
            domain.name = text::line("name", name, MAX_NAME)?;
        }
        if let Some(also) = &input.also {
            let hosts = few("also", also, MAX_HOSTS)?.map(|host| self.free_host(&table, old.id, "also", host));
            domain.also =
                hosts.collect::<Result<BTreeSet<String>>>()?.into_iter().filter(|it| *it != old.host).collect();
        }
        if let Some(names) = &input.workspaces {
            domain.workspaces = workspaces_named(&mut tx, actor, names).await?;
        }
        // Those who have a domain to themselves take names from nobody else.
        let is_owned = |domain: &Domain| !domain.workspaces.is_empty();
        let by_default = if is_owned(&domain) == is_owned(&old) { old.free_aliases } else { is_owned(&domain) };
        domain.free_aliases = input.free_aliases.unwrap_or(by_default);
        if domain.is_main() && domain.fallback_to_main {
            return Err(Error::invalid("fallback_to_main", "This is the main domain, which has none to fall back to."));
        }
        require_no_loop(&table, &domain, &self.config.urls)?;
        if table.get(old.id) == Some(&domain) && files.is_empty() {
            return Ok(tx.commit().await.map(|()| domain)?);
        }
        let changed = describe(&old, &domain, !files.is_empty());
        for (name, file) in files {
            domain.files.retain(|other| *other != name);
            domain.files.extend(file.as_ref().map(|_| name));
            tx.set_domain_file(domain.id, name, file).await?;
        }
        let change = tx.save_domain(&domain).await?;
        AuditContext::by(actor, &changed).about(Topic::Domain).log(&mut tx, deed, None, &domain.host, None).await?;
        tx.commit().await?;
        self.cache.settle(Some(change)).await;
        Ok(domain)
    }

    /// Only one that has never had a link.
    pub async fn remove(&self, actor: &Actor, host: &str) -> Result<String> {
        authorize(actor, Action::ManageDomains, Resource::Site)?;
        let mut tx = self.store.begin_with(Lock::NewLinks).await?;
        tx.lock(Lock::Changes).await?;
        let table = tx.domain_table(self.config.urls.main_host()).await?;
        let domain = table.named(host).ok_or_else(|| no_such_domain(host))?;
        if domain.is_main() {
            return Err(Error::conflict("The main domain cannot be removed. The setting short_url names it."));
        }
        if tx.domain_has_links(domain.id).await? {
            let cause = format!("{} has links, which may be in print, so it stays. Close it instead.", domain.host);
            return Err(Error::conflict(cause));
        }
        if domain.fallback_to_main {
            let cause = format!(
                "The main domain's links answer on {}, and may be in print there. Stop its fallback first.",
                domain.host
            );
            return Err(Error::conflict(cause));
        }
        let change = tx.delete_domain(domain.id).await?;
        AuditContext::by(actor, "")
            .about(Topic::Domain)
            .log(&mut tx, "removed the domain", None, &domain.host, None)
            .await?;
        tx.commit().await?;
        self.cache.settle(Some(change)).await;
        Ok(domain.host.clone())
    }
}

/// For the audit log.
fn describe(old: &Domain, new: &Domain, has_new_files: bool) -> String {
    let settings = |domain: &Domain| {
        let workspaces: Vec<&str> = domain.workspaces.iter().map(|(_, name)| name.as_str()).collect();
        [
            ("workspaces", workspaces.join(", ")),
            ("also", domain.also.join(", ")),
            ("root_redirect", domain.root_redirect.iter().map(|to| to.url.as_str()).collect()),
            ("not_found_redirect", domain.not_found_redirect.iter().map(|to| to.url.as_str()).collect()),
            ("fallback_to_main", domain.fallback_to_main.to_string()),
            ("free_aliases", domain.free_aliases.to_string()),
            ("closed", domain.closed.to_string()),
            ("name", domain.name.clone().unwrap_or_default()),
        ]
    };
    let changed = std::iter::zip(settings(old), settings(new)).filter(|(before, after)| before != after);
    let changed =
        changed.map(|(_, (name, value))| format!("{name}: {:.300}", if value.is_empty() { "none" } else { &value }));
    changed.chain(has_new_files.then(|| "its files".to_owned())).collect::<Vec<String>>().join("; ")
}
