//! A domain's root and not-found destinations, which are screened as a link's is.

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    canonical::Canonical,
    domains::{Domain, DomainRedirect, DomainTable},
    links::{Destination, leads_back_here, parse_destination},
    urls::{BaseUrls, hostname},
};
use linkwren_store::Lock;

use super::Domains;
use crate::{
    audit::{AuditContext, SCREENING},
    screening::{Listing, ListsSnapshot, Screened},
};

/// Against the hostnames that there are, and those that this domain is about to have.
pub(super) fn require_no_loop(table: &DomainTable, domain: &Domain, urls: &BaseUrls) -> Result<()> {
    let old = table.get(domain.id);
    let fields = [
        ("root_redirect", &domain.root_redirect, old.map(|old| &old.root_redirect)),
        ("not_found_redirect", &domain.not_found_redirect, old.map(|old| &old.not_found_redirect)),
    ];
    for (field, to, before) in fields {
        let Some(url) = to.as_ref().and_then(|to| to.url.parse::<url::Url>().ok()) else { continue };
        let is_ours = urls.is_short_host(&url) || table.has_other_host_of(&url);
        if domain.hosts().any(|host| host == hostname(&url) && url.domain().is_some())
            || (is_ours && before != Some(to))
        {
            return Err(leads_back_here().on(field));
        }
    }
    Ok(())
}

impl Domains {
    /// For one that is yet to be set.
    pub(crate) async fn require_usable_redirect(&self, actor: &Actor, table: &DomainTable, url: &str) -> Result<()> {
        let destination = parse_destination(url, &self.config.urls)?;
        if table.has_other_host_of(destination.url()) {
            return Err(leads_back_here());
        }
        self.screened(actor, "long_url", Some(url)).await.map(drop)
    }

    /// `None` if it was not given, and `Some(None)` if it is blank.
    pub(super) async fn screened(
        &self,
        actor: &Actor,
        field: &str,
        url: Option<&str>,
    ) -> Result<Option<Option<DomainRedirect>>> {
        let Some(url) = url.filter(|url| !url.trim().is_empty()) else { return Ok(url.map(|_| None)) };
        let destination = Destination::parse(url).map_err(|error| error.on(field))?;
        match self.screening.destination(actor, &destination).await? {
            Screened::Refused(finding) => {
                Err(Error::invalid(field, format!("This destination cannot be used. {}", finding.detail)))
            }
            Screened::Accepted { .. } => {
                Ok(Some(Some(DomainRedirect { url: destination.as_str().to_owned(), hold: None })))
            }
        }
    }

    /// The domain with its holds as these lists have them, if that is a change.
    fn reassessed(&self, domain: &Domain, lists: &ListsSnapshot) -> Option<Domain> {
        let mut new = domain.clone();
        for to in new.root_redirect.iter_mut().chain(&mut new.not_found_redirect) {
            to.hold = match self.screening.listing(lists, &Canonical::of(&to.url), &[]) {
                Listing::Listed(finding) => Some(finding.detail),
                Listing::Allowed | Listing::Unlisted => None,
            };
        }
        (new != *domain).then_some(new)
    }

    /// Holds the destinations that a rule or a feed has come to list, and releases those that none lists any more.
    pub async fn rescreen(&self) -> Result<()> {
        // Or what a feed holds would be released.
        if !self.screening.feeds.are_settled() {
            return Ok(());
        }
        let table = self.cache.current().await?;
        for known in table.iter().filter(|it| it.root_redirect.is_some() || it.not_found_redirect.is_some()) {
            let lists = self.screening.lists.current().await?;
            if self.reassessed(known, &lists).is_none() {
                continue;
            }
            // Both again, so that neither a stale list nor a stale domain is written back.
            let lists = self.screening.lists.revalidate().await?;
            let mut tx = self.store.begin_with(Lock::Changes).await?;
            let current = tx.domain_table(&table.main().host).await?;
            let Some(domain) = current.get(known.id).and_then(|domain| self.reassessed(domain, &lists)) else {
                continue;
            };
            let hold = domain.root_redirect.iter().chain(&domain.not_found_redirect).find_map(|to| to.hold.as_deref());
            let deed = if hold.is_some() { "stopped a redirect of" } else { "released the redirects of" };
            AuditContext::new(SCREENING, hold.unwrap_or_default()).log(&mut tx, deed, None, &domain.host, None).await?;
            let change = tx.save_domain(&domain).await?;
            tx.commit().await?;
            self.cache.settle(Some(change)).await;
        }
        Ok(())
    }
}
