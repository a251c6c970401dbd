//! Requests by machines over a link's whole life. Unlike its clicks, they are not added up as they come.

use std::collections::HashMap;

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    analytics::{DayRange, MAX_DAYS},
    ids::LinkId,
    links::LinkView,
};
use linkwren_store::Conn;

use super::{Analytics, if_available};
use crate::access::{Action, Resource, authorize};

const LINKS_AT_ONCE: usize = 256;
const MOST_TAGGED: usize = 200_000;

impl Analytics {
    /// Empty while figures are unavailable.
    async fn count_bots(&self, conn: &mut Conn, links: &[LinkId]) -> Result<HashMap<LinkId, i64>> {
        let (range, mut bots) =
            (DayRange::ending(conn.latest_day(self.config.today()).await?, MAX_DAYS), HashMap::new());
        for links in links.chunks(LINKS_AT_ONCE) {
            let Some(totals) = if_available(conn.totals_of(links, range).await)? else { break };
            bots.extend(totals.into_iter().map(|(link, _, bots)| (link, bots)));
        }
        Ok(bots)
    }

    /// Of links that the actor has been given.
    pub async fn bots_of(&self, actor: &Actor, links: &[LinkView]) -> Result<HashMap<LinkId, i64>> {
        let mut conn = self.slow_reads.for_account(actor.share()).await?;
        let mut bots = self.count_bots(&mut conn, &Vec::from_iter(links.iter().map(|link| link.id))).await?;
        links.iter().for_each(|link| *bots.entry(link.id).or_default() += link.imported_bots);
        Ok(bots)
    }

    /// By folded tag, in the actor's workspace.
    pub async fn bots_by_tag(&self, actor: &Actor) -> Result<HashMap<String, i64>> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        let mut conn = self.slow_reads.for_account(actor.share()).await?;
        let tagged = conn.tags_of_visited_links(actor.workspace.id, MOST_TAGGED + 1).await?;
        if tagged.len() > MOST_TAGGED {
            return Err(Error::invalid(
                "tag",
                "Too many links have tags and visits to count them for all tags at once.",
            ));
        }
        let bots = self.count_bots(&mut conn, &Vec::from_iter(tagged.iter().map(|(link, ..)| *link))).await?;
        let mut by_tag = HashMap::<String, i64>::new();
        for (link, tags, imported) in &tagged {
            let bots = imported + bots.get(link).unwrap_or(&0);
            tags.lines().for_each(|tag| *by_tag.entry(tag.to_owned()).or_default() += bots);
        }
        Ok(by_tag)
    }
}
