//! Judging an existing link's URLs again, with no hurry: by the lists, by Google, and along their redirects.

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
    pub findings: Vec<Finding>,
    /// Why Google could not be asked, if it could not.
    pub unknown: Option<String>,
}

impl Screening {
    /// Screens each URL and, if the operator has allowed it, each hop of its redirects.
    pub(crate) async fn recheck(&self, urls: &[&str], cleared: &[String]) -> Result<Recheck> {
        let mut recheck = Recheck::default();
        for url in urls.iter().filter_map(|url| Destination::parse(url).ok()) {
            let lists = self.lists.current().await?;
            let listed = self.recheck_url(&lists, &url, cleared, &mut recheck).await;
            recheck.findings.extend(listed);
            // Not while Google is silent: the check is then repeated, and would fetch the destination each time.
            if !self.config.follow_redirects || recheck.unknown.is_some() {
                continue;
            }
            for hop in follow(&url, &self.outbound).await {
                if let Some(finding) = self.recheck_url(&lists, &hop, cleared, &mut recheck).await {
                    let detail = format!("The destination redirects to {}. {}", hop.as_str(), finding.detail);
                    recheck.findings.push(Finding { detail, ..finding });
                }
            }
        }
        Ok(recheck)
    }

    /// Returns what a list says against the URL. Of a URL that no list has, Google's word goes into `recheck`.
    async fn recheck_url(
        &self,
        lists: &ListsSnapshot,
        url: &Destination,
        cleared: &[String],
        recheck: &mut Recheck,
    ) -> Option<Finding> {
        let canonical = Canonical::of(url.as_str());
        match self.listing(lists, &canonical, cleared) {
            Listing::Allowed => {}
            Listing::Listed(finding) => return Some(finding),
            Listing::Unlisted => match self.google.check(url.as_str()).await {
                Ok(advisory) => {
                    recheck.findings.extend(advisory.map(|advisory| advisory_finding(advisory, &canonical)));
                    recheck.advisory = recheck.advisory.or(advisory);
                }
                Err(unknown) => recheck.unknown = Some(unknown.0),
            },
        }
        None
    }
}
