//! Working out what a replacement would do.

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    domains::DomainTable,
    ids::{ReplacementId, WorkspaceId},
    links::{
        Link, LinkQuery, Sort, Status, destination, parse_destination,
        replacement::{Outcome, ReplacedLink, Replacement, Stage, UrlChange},
    },
    text::{self, grouped},
};

use super::work::changed;
use crate::{
    access::{Action, Resource, authorize},
    disk_space::require_space,
    links::{
        Links,
        screen::{parse_elsewhere, unusable},
    },
    screening::ListsSnapshot,
};

const MAX_TEXT: usize = 500;
const PAGE: usize = 500;
/// Of the links that the filter and the text find, in any case and in any field.
const MAX_LINKS: usize = 5000;
/// Of the URLs, before and after.
const MAX_BYTES: usize = 8 << 20;
/// In a URL that is refused.
const REPLACEMENTS_SHOWN: usize = 10;
/// Of each workspace's, that were applied and that were not.
const KEPT: usize = 5;

fn too_many() -> Error {
    let most = grouped(MAX_LINKS as u64);
    Error::invalid(
        "find",
        format!("One replacement takes {most} links and 8 MiB of URLs. Narrow the filter or the text."),
    )
}

impl Links {
    /// Changes no link. `find` is taken literally, with its case, wherever it occurs in any of a link's destinations.
    pub async fn preview_replacement(
        &self,
        actor: &Actor,
        query: LinkQuery,
        find: &str,
        replace: &str,
    ) -> Result<Replacement> {
        let owner = actor.workspace.id;
        authorize(actor, Action::EditLink, Resource::Workspace(owner))?;
        if owner == WorkspaceId::ALL {
            return Err(Error::invalid("find", "A replacement is made in one workspace. Choose one first."));
        }
        let line = |field: &str, text: &str| text::line("text", text, MAX_TEXT).map_err(|error| error.on(field));
        let find = line("find", find)?.ok_or_else(|| Error::invalid("find", "Give the text to look for."))?;
        let replace = line("replace", replace)?.unwrap_or_default();
        if find == replace {
            return Err(Error::invalid("replace", "The two texts are the same."));
        }
        require_space(&self.store)?;
        self.bulk_limit.check_rate(&actor.share()).await?;
        let (created_at, stage, counts) = (Timestamp::now(), Stage::Preview, Vec::new());
        let new = Replacement {
            id: ReplacementId(0),
            owner,
            actor: actor.id,
            find,
            replace,
            created_at,
            stage,
            stopped: None,
            counts,
        };

        let turn = self.edit_turns.turn(actor.share()).await?;
        let links = self.plan_all(actor, query, &new).await?;
        let mut tx = self.store.begin_change(false).await?;
        let ended = tx.replacements(owner).await?.into_iter().filter(|job| !job.is_under_way());
        let (previews, applied): (Vec<Replacement>, Vec<Replacement>) = ended.partition(|job| job.stage == stage);
        for old in previews.iter().skip(KEPT - 1).chain(applied.iter().skip(KEPT)) {
            tx.delete_replacement(old.id).await?;
        }
        let id = tx.add_replacement(&new, &links).await?;
        let stored = tx.replacement(id).await?;
        tx.commit().await?;
        drop(turn);
        Ok(stored.unwrap_or(new))
    }

    async fn plan_all(&self, actor: &Actor, query: LinkQuery, job: &Replacement) -> Result<Vec<ReplacedLink>> {
        let query = LinkQuery { sort: Sort::Newest, cursor: None, ..query };
        let mut filter = self.filter(actor, query, PAGE).await?;
        filter.words.push(job.find.clone());
        self.screening.feeds.wait_until_loaded().await?;
        let (lists, domains) = (self.screening.lists.current().await?, self.domains.current().await?);
        let (mut conn, mut planned, mut seen, mut bytes) =
            (self.slow_reads.for_account(actor.share()).await?, Vec::new(), 0, 0);
        while filter.status != Some(Status::Deleted) {
            let page = conn.list_links(&filter, job.created_at).await?;
            seen += page.len();
            for replaced in page.iter().filter_map(|link| self.plan_one(link, job, &lists, &domains)) {
                bytes += replaced.changes.iter().map(|change| change.before.len() + change.after.len()).sum::<usize>();
                if bytes > MAX_BYTES {
                    return Err(too_many());
                }
                planned.push(replaced);
            }
            match page.get(PAGE - 1) {
                _ if seen > MAX_LINKS => return Err(too_many()),
                Some(last) => filter.after = Some((last.created_at.as_millisecond(), last.id)),
                None => break,
            }
        }
        if planned.is_empty() {
            return Err(Error::invalid(
                "find",
                "No destination of these links has that text. Write it as a link's Settings show it: capitals matter, and letters such as å are stored encoded.",
            ));
        }
        Ok(planned)
    }

    /// Only the lists are asked here. Outside services are, when it is applied.
    fn plan_one(
        &self,
        link: &Link,
        job: &Replacement,
        lists: &ListsSnapshot,
        domains: &DomainTable,
    ) -> Option<ReplacedLink> {
        let judge = |before: &str| {
            let (text, times) = (job.replace.len(), before.matches(&job.find).count());
            if text * times > destination::MAX_BYTES {
                return Err(Error::invalid("replace", "The URL would be too long."));
            }
            let url = parse_destination(&before.replace(&job.find, &job.replace), &self.config.urls)?;
            let url = parse_elsewhere(domains, url.as_str())?;
            self.screening.refusal(lists, &url).map_or(Ok(url.as_str().to_owned()), |finding| Err(unusable(&finding)))
        };
        let (mut changes, mut refusal) = (Vec::new(), None);
        for (place, before) in link.urls().enumerate().filter(|(_, url)| url.contains(&job.find)) {
            let after = judge(before).unwrap_or_else(|error| {
                refusal.get_or_insert(error);
                format!("{:.300}", before.replacen(&job.find, &job.replace, REPLACEMENTS_SHOWN))
            });
            changes.extend((after != before).then(|| UrlChange { place, before: before.to_owned(), after }));
        }
        changes.first()?;
        let planned = ReplacedLink { link: link.id, changes, outcome: Outcome::Planned, reason: None };
        Some(match refusal.or(changed(job, &planned, link).err()) {
            Some(error) => ReplacedLink { outcome: Outcome::Skipped, reason: Some(error.message), ..planned },
            None => planned,
        })
    }
}
