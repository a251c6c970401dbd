//! The export of single clicks, from the archive.

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, stream};
use jiff::civil::Date;
use linkwren_clicks::{Archive, ClickError, SingleClicks};
use linkwren_domain::{
    Error, Result,
    analytics::DayRange,
    ids::{DomainId, LinkId},
    text::grouped,
};
use linkwren_formats::stats::{CLICKS_HEADER, click_row};
use linkwren_store::Scope;

use super::Report;
use crate::files::Download;

const MAX_LINKS: usize = 1_000_000;
/// Of the whole installation, since a day's files hold everyone's.
const MAX_EVENTS_READ: i64 = 100_000_000;

const NOT_ARCHIVED: &str =
    "The archive has none of these clicks. New ones reach it within 15 seconds, and old ones are dropped from it.";

pub(super) fn unreadable(error: ClickError) -> Error {
    tracing::error!(%error, "cannot export clicks");
    Error::unavailable("The archive of clicks cannot be read right now. Its operator's log says why.")
}

impl Report {
    /// The links, and the days on which they had clicks.
    pub(super) async fn clicked(&self) -> Result<(HashMap<LinkId, DomainId>, HashSet<Date>)> {
        let mut conn = self.connect().await?;
        let days = conn.day_counts(&self.scope, self.range).await?.into_iter().map(|count| count.day).collect();
        let links: HashMap<LinkId, DomainId> = match &self.scope {
            Scope::Link(_) => self.link.iter().map(|link| (link.id, link.domain)).collect(),
            Scope::Links(set) => {
                let members = conn.active_links(set, self.range.from, LinkId(i64::MIN), MAX_LINKS + 1).await?;
                members.into_iter().map(|member| (member.link, member.domain)).collect()
            }
        };
        if links.len() > MAX_LINKS {
            return Err(Error::invalid(
                "tag",
                "Over a million links have had clicks. Export a tag or a domain at a time.",
            ));
        }
        Ok((links, days))
    }

    /// With the days that it covers, which begin later than the range if the archive does.
    pub async fn clicks_csv(self) -> Result<(Download, DayRange)> {
        if self.is_for_guest() {
            return Err(Error::forbidden("A share link does not give single clicks."));
        }
        let (turn, (links, days)) = (self.download_turn().await?, self.clicked().await?);
        self.note_export("single clicks").await;
        let archive = Archive::open(&self.analytics.config.archive).map_err(unreadable)?;
        let clicks =
            SingleClicks::open(archive, |day| days.contains(&day), links, self.filters).await.map_err(unreadable)?;
        let covered = match (clicks.first_day(), days.iter().min()) {
            (Some(first), Some(counted)) if first > *counted => DayRange { from: first, ..self.range },
            (None, Some(_)) => return Err(Error::invalid("from", NOT_ARCHIVED)),
            _ => self.range,
        };
        if clicks.events() > MAX_EVENTS_READ {
            let cause = format!(
                "An export looks through at most {} archived clicks. Choose fewer days.",
                grouped(MAX_EVENTS_READ)
            );
            return Err(Error::invalid("from", cause));
        }
        let start = (clicks, self.analytics.domains.current().await?, turn);
        let rows = stream::try_unfold(start, |(mut clicks, domains, turn)| async move {
            let Some(some) = clicks.next().await.map_err(unreadable)? else { return Ok(None) };
            let mut rows = Vec::new();
            for click in some {
                click_row(&click, domains.get(click.domain).map_or("", |domain| &domain.host), &mut rows);
            }
            Ok(Some((rows, (clicks, domains, turn))))
        });
        Ok((stream::iter([Ok(CLICKS_HEADER.into())]).chain(rows).boxed(), covered))
    }
}
