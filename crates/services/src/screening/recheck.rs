//! Judging an existing link's URLs again, with no hurry: by the lists, by Google, and along their redirects.

use futures_util::future::join_all;
use linkwren_domain::{
    Result,
    canonical::Canonical,
    links::{Advisory, Destination},
    moderation::Finding,
};

use super::{Listing, Screening, advisory_finding, local_lists::ListsSnapshot, redirect_chain::follow};

/// What was learnt of all the URLs of one link.
#[derive(Default)]
pub(crate) struct Recheck {
    pub advisory: Option<Advisory>,
    /// Each with the URL that was asked about.
    pub findings: Vec<(String, Finding)>,
    /// Why Google could not be asked, if it could not.
    pub unknown: Option<String>,
}

impl Screening {
    /// Screens each URL and, if the operator has allowed it, each hop of its redirects.
    pub(crate) async fn recheck(&self, urls: &[&str], cleared: &[String]) -> Result<Recheck> {
        let (mut recheck, lists) = (Recheck::default(), self.lists.current().await?);
        let urls: Vec<Destination> = urls.iter().filter_map(|url| Destination::parse(url).ok()).collect();
        for url in &urls {
            let listed = self.recheck_url(&lists, (url, url), cleared, &mut recheck).await;
            recheck.findings.extend(listed.map(|finding| (url.as_str().to_owned(), finding)));
        }
        // Not while Google is silent: the check is then repeated, and would fetch the destination each time.
        if !self.config.follow_redirects || recheck.unknown.is_some() {
            return Ok(recheck);
        }
        let chains = join_all(urls.iter().map(|url| follow(url, &self.outbound))).await;
        for (url, hops) in std::iter::zip(&urls, chains) {
            for hop in hops {
                if let Some(finding) = self.recheck_url(&lists, (url, &hop), cleared, &mut recheck).await {
                    let detail = format!("The destination redirects to {}. {}", hop.as_str(), finding.detail);
                    recheck.findings.push((url.as_str().to_owned(), Finding { detail, ..finding }));
                }
            }
        }
        Ok(recheck)
    }

    /// Returns what a list says against the URL. Of a URL that no list has, Google's word goes into `recheck`.
    async fn recheck_url(
        &self,
        lists: &ListsSnapshot,
        (start, url): (&Destination, &Destination),
        cleared: &[String],
        recheck: &mut Recheck,
    ) -> Option<Finding> {
        let canonical = Canonical::of(url.as_str());
        match self.listing(lists, &canonical, cleared) {
            Listing::Allowed => {}
            Listing::Listed(finding) => return Some(finding),
            Listing::Unlisted => match self.google.check(url.as_str()).await {
                Ok(advisory) => {
                    let finding = advisory.map(|advisory| advisory_finding(advisory, &canonical));
                    recheck.findings.extend(finding.map(|finding| (start.as_str().to_owned(), finding)));
                    recheck.advisory = recheck.advisory.or(advisory);
                }
                Err(unknown) => recheck.unknown = Some(unknown.0),
            },
        }
        None
    }
}
