//! Writing links and their state.

use linkwren_domain::{
    ids::LinkId,
    links::{Link, LinkState, Verdict, alias, code, edits_between},
    moderation::Subject,
    webhooks::EventType,
};

use crate::{
    db::{
        Result, Tx,
        sql::{MOST_ROWS, Value, sql},
    },
    journal::{JournalEntry, JournalEvent},
};

const MOST_IN_ARRAYS: usize = 500;

fn events_between(old: &Link, new: &Link) -> impl Iterator<Item = EventType> + use<> {
    let is_gone = new.state.deleted;
    let events = [
        (EventType::Deleted, is_gone && !old.state.deleted),
        (EventType::Updated, !is_gone && !edits_between(old, new).is_empty()),
        (EventType::Moderated, !is_gone && new.state.sanction() != old.state.sanction()),
    ];
    events.into_iter().filter_map(|(event, has_happened)| has_happened.then_some(event))
}

impl Tx {
    /// Returns the ids of those that were written. One is not if its code belongs to another link, or its creator,
    /// workspace or domain has just been suspended or removed; the database decides any race. One that is marked as
    /// suspended gets in, to keep its code. Every link needs a share of
    /// [`crate::Lock::NewLinks`], and aliases and imported codes need [`crate::Lock::Codes`] too.
    pub async fn insert_links(&mut self, links: &[&Link]) -> Result<Vec<LinkId>> {
        let mut written = Vec::with_capacity(links.len());
        for links in
            links.chunks(if self.is_postgres() && self.partitions().is_none() { MOST_IN_ARRAYS } else { MOST_ROWS })
        {
            let mut ids = self.insert_mappings(links).await?;
            self.take_back_clashes(links, &mut ids).await?;
            let links: Vec<&Link> = links.iter().copied().filter(|link| ids.contains(&link.id)).collect();
            self.save_listings(&links).await?;
            let tags = links.iter().flat_map(|link| link.tags.iter().map(|tag| (*link, tag)));
            self.insert_tags(&tags.collect::<Vec<(&Link, &String)>>()).await?;
            self.emit(EventType::Created, &links).await?;
            let with_state: Vec<&Link> = links.into_iter().filter(|link| link.state != LinkState::default()).collect();
            self.save_states(&with_state).await?;
            self.insert_targets(&with_state).await?;
            written.extend(ids);
        }
        Ok(written)
    }

    /// Writes an edit, under [`crate::Lock::Changes`]. If it alters how the link answers it enters the change feed,
    /// and its position there is returned.
    pub async fn update_link(&mut self, old: &Link, new: &Link) -> Result<Option<i64>> {
        self.update_links(&[(old, new)]).await
    }

    /// The same for several, each as it was and as it is to be. No link may come twice.
    pub async fn update_links(&mut self, edits: &[(&Link, &Link)]) -> Result<Option<i64>> {
        let mut newest = None;
        for edits in edits.chunks(MOST_ROWS) {
            self.save_listings(&Vec::from_iter(edits.iter().map(|(_, new)| *new))).await?;
            self.update_tags(edits).await?;
            let altered = Vec::from_iter(edits.iter().copied().filter(|(old, new)| new.state != old.state));
            newest = self.update_states(&altered).await?.or(newest);
            let events =
                edits.iter().flat_map(|(old, new)| events_between(old, new).map(|kind| (new.owner, kind, *new)));
            self.emit_to(&Vec::from_iter(events)).await?;
        }
        Ok(newest)
    }

    async fn update_states(&mut self, edits: &[(&Link, &Link)]) -> Result<Option<i64>> {
        self.save_states(&Vec::from_iter(edits.iter().map(|(_, new)| *new))).await?;
        let unchecked = Vec::from_iter(edits.iter().filter(|(old, new)| !new.checks_like(old)).map(|(_, new)| new.id));
        if !unchecked.is_empty() {
            let mut forget = sql!("DELETE FROM link_health WHERE link_id IN ");
            forget.list(unchecked);
            forget.run(self).await?;
        }
        for (old, new) in edits {
            self.update_targets(old, new).await?;
            if new.state.clicks_used != old.state.clicks_used {
                sql!("UPDATE link_state SET clicks_used = $2 WHERE link_id = $1", new.id, new.state.clicks_used)
                    .run(self)
                    .await?;
            }
            let (link, code) = (new.id.0, new.code.clone());
            if new.state.verdict != old.state.verdict {
                let reason = self.ruling(&Subject::Link(new.id)).await?.map(|(_, reason)| reason);
                let event = JournalEvent::Verdict { link, code: code.clone(), verdict: new.state.verdict };
                self.entries.push(JournalEntry { reason, ..event.into() });
            }
            if new.state.deleted && !old.state.deleted {
                self.entries.push(JournalEvent::Deletion { link, code }.into());
                self.erase_mapping(new).await?;
                sql!("DELETE FROM replaced_links WHERE link_id = $1", new.id).run(self).await?;
                self.erase_destinations_from_history(new.id).await?;
                self.erase_from_deliveries(new).await?;
            }
        }
        let changes = edits.iter().map(|(old, new)| (Some(new.id), new.state.sanction() > old.state.sanction()));
        self.publish_all(&Vec::from_iter(changes)).await
    }

    async fn insert_mappings(&mut self, links: &[&Link]) -> Result<Vec<LinkId>> {
        let row = |link: &&Link| -> [Value; 11] {
            let folded = code::key(link.domain, &alias::fold(&link.code)).into_owned();
            // A generated code has no folded form of its own, and keeps clear of the aliases that are spelled like it.
            let [as_alias, as_import, avoided] = match (link.is_alias, code::looks_generated(&link.code)) {
                (true, _) => [Some(folded), None, None],
                (false, true) => [None, None, Some(folded)],
                (false, false) => [None, Some(folded).filter(|_| link.code.chars().count() <= alias::MAX_LENGTH), None],
            };
            [
                link.id.into(),
                code::key(link.domain, &link.code).into_owned().into(),
                as_alias.into(),
                as_import.into(),
                link.original.as_deref().into(),
                link.creator.into(),
                link.created_at.into(),
                link.owner.into(),
                link.domain.into(),
                avoided.into(),
                link.state.suspended.into(),
            ]
        };
        let mut insert = sql!(
            "WITH new (id, code, folded_alias, folded_import, destination, creator_id, created_at, owner_id, domain_id, avoided, is_stopped)
            AS ("
        );
        insert.table(self, links.iter().map(row)).push(
            ") INSERT INTO links (id, code, folded_alias, folded_import, destination, creator_id, created_at)
            SELECT id, code, folded_alias, folded_import, destination, creator_id, created_at FROM new
            WHERE (new.is_stopped OR EXISTS (SELECT 1 FROM accounts a WHERE a.id = new.owner_id AND NOT a.suspended)
                OR (EXISTS (SELECT 1 FROM workspaces w WHERE w.id = new.owner_id AND w.suspension IS NULL)
                    AND NOT EXISTS (SELECT 1 FROM accounts a WHERE a.id = new.creator_id AND a.suspended)))
            AND (new.domain_id = 0 OR EXISTS (SELECT 1 FROM domains d WHERE d.id = new.domain_id))
            AND (new.folded_alias IS NULL OR NOT EXISTS (SELECT 1 FROM links l WHERE l.folded_import = new.folded_alias))
            AND (new.avoided IS NULL OR (SELECT 1 FROM links l WHERE l.folded_alias = new.avoided) IS NULL)
            ON CONFLICT DO NOTHING RETURNING id",
        );
        insert.scalars(self).await
    }

    async fn save_states(&mut self, links: &[&Link]) -> Result<()> {
        if links.is_empty() {
            return Ok(());
        }
        let row = |link: &&Link| {
            let LinkState {
                disabled,
                deleted,
                expires_at,
                verdict,
                hold,
                advisory,
                suspended: _,
                replacement,
                routing,
                clicks_used,
                locked,
            } = &link.state;
            let routing = routing.as_deref().filter(|_| !deleted);
            [
                ("link_id", link.id.into()),
                ("disabled", (*disabled).into()),
                ("deleted", (*deleted).into()),
                ("expires_at", (*expires_at).into()),
                ("verdict", verdict.map(Verdict::as_str).into()),
                ("hold", hold.map(Verdict::as_str).into()),
                ("advisory", advisory.map(|advisory| advisory.threat.as_str()).into()),
                ("advisory_until", advisory.map(|advisory| advisory.until).into()),
                ("replacement", replacement.as_deref().filter(|_| !deleted).into()),
                ("routing", routing.and_then(|routing| serde_json::to_string(routing).ok()).into()),
                ("starts_at", routing.and_then(|routing| routing.starts_at).into()),
                ("max_clicks", routing.and_then(|routing| routing.max_clicks).into()),
                ("has_fallback", routing.is_some_and(|routing| routing.fallback_url.is_some()).into()),
                ("clicks_used", (*clicks_used).into()),
                ("locked", (*locked).into()),
            ]
        };
        // Only visitors move the count on.
        self.upsert("link_state", "link_id", &["clicks_used"], links.iter().map(row)).run(self).await.map(drop)
    }
}
