//! Moving a workspace's links to another, a page at a time, under [`crate::Lock::Changes`].

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use linkwren_domain::{
    ids::{AccountId, DomainId, LinkId, WorkspaceId},
    links::EditKind,
    text::fold,
    webhooks::EventType,
    workspaces::Workspace,
};

use crate::db::{
    Conn, Lock, Result, Row, Tx,
    sql::{Sql, sql},
};

const PAGE_LINKS: usize = 250;
/// Each different tag takes a statement.
const PAGE_TAGS: usize = 250;
const MOST_LISTED: usize = 100;

#[derive(Clone, Debug)]
pub struct StoredHandOver {
    pub from: WorkspaceId,
    pub to: WorkspaceId,
    /// Only the links with this tag, which is folded.
    pub tag: Option<String>,
    pub actor: AccountId,
    pub moved: i64,
    /// As counted at the start.
    pub total: i64,
    pub finished: bool,
    /// Why it finished early.
    pub stopped: Option<String>,
}

/// What it takes to move a link.
pub struct Movable {
    pub id: LinkId,
    pub domain: DomainId,
    pub tags: Vec<String>,
}

/// Finishes `SELECT ...` with the listings, as `i`, of a workspace or of one of its tags. The deleted are among them.
fn selected(select: &'static str, from: WorkspaceId, tag: Option<&str>) -> Sql {
    let mut query = sql!(select, from);
    match tag {
        None => query.push(" FROM listings i WHERE i.owner_id = $1"),
        Some(tag) => query
            .push(
                " FROM link_tags t JOIN listings i ON i.link_id = t.link_id WHERE t.owner_id = $1 AND t.folded_tag = ",
            )
            .bind(tag),
    };
    query
}

fn hand_over(row: &Row) -> Result<StoredHandOver> {
    Ok(StoredHandOver {
        from: row.get("from_id")?,
        to: row.get("to_id")?,
        tag: row.get("tag")?,
        actor: row.get("actor_id")?,
        moved: row.get("moved")?,
        total: row.get("total")?,
        finished: row.get("finished")?,
        stopped: row.get("stopped")?,
    })
}

impl Conn {
    /// The latest from this workspace.
    pub async fn hand_over(&mut self, from: WorkspaceId) -> Result<Option<StoredHandOver>> {
        sql!("SELECT * FROM hand_overs WHERE from_id = $1", from).optional(self, hand_over).await
    }

    /// Some of the workspaces whose links are on their way.
    pub async fn unfinished_hand_overs(&mut self) -> Result<Vec<WorkspaceId>> {
        sql!("SELECT from_id FROM hand_overs WHERE NOT finished LIMIT $1", MOST_LISTED).scalars(self).await
    }

    /// How many links there are to move, on each domain.
    pub async fn count_movable(&mut self, from: WorkspaceId, tag: Option<&str>) -> Result<Vec<(DomainId, i64)>> {
        let mut query = selected("SELECT i.domain_id, COUNT(*) AS links", from, tag);
        query.push(" GROUP BY i.domain_id");
        query.all(self, |row| Ok((row.get("domain_id")?, row.get("links")?))).await
    }

    /// How many of them have share links.
    pub async fn count_shared(&mut self, from: WorkspaceId, tag: Option<&str>) -> Result<i64> {
        let mut query = selected("SELECT COUNT(*)", from, tag);
        query.push(" AND i.standing <> 'deleted' AND i.link_id IN (SELECT link_id FROM shares)");
        query.number(self).await
    }

    /// As many as one transaction should move.
    pub async fn next_movable(&mut self, from: WorkspaceId, tag: Option<&str>) -> Result<Vec<Movable>> {
        let mut query = selected("SELECT i.link_id, i.domain_id, i.tags", from, tag);
        query.push(if tag.is_some() { " ORDER BY t.link_id" } else { " ORDER BY i.created_at, i.link_id" });
        query.push(" LIMIT ").bind(PAGE_LINKS);
        let read = |row: &Row| {
            let tags = row.get::<String>("tags")?.lines().map(str::to_owned).collect();
            Ok(Movable { id: row.get("link_id")?, domain: row.get("domain_id")?, tags })
        };
        let (mut page, mut tags) = (query.all(self, read).await?, BTreeSet::new());
        page.retain(|link: &Movable| (tags.len() < PAGE_TAGS).then(|| tags.extend(link.tags.clone())).is_some());
        Ok(page)
    }
}

impl Tx {
    pub async fn save_hand_over(&mut self, hand_over: &StoredHandOver) -> Result<()> {
        let row = [
            ("from_id", hand_over.from.into()),
            ("to_id", hand_over.to.into()),
            ("tag", hand_over.tag.as_deref().into()),
            ("actor_id", hand_over.actor.into()),
            ("moved", hand_over.moved.into()),
            ("total", hand_over.total.into()),
            ("finished", hand_over.finished.into()),
            ("stopped", hand_over.stopped.as_deref().into()),
        ];
        self.upsert("hand_overs", "from_id", &[], [row]).run(self).await.map(drop)
    }

    /// There must be at least one. Into or out of a team, the move enters their history as by `by`.
    pub async fn move_links(&mut self, links: &[Movable], from: &Workspace, to: &Workspace, by: &str) -> Result<()> {
        let mut tagged = BTreeMap::<String, Vec<LinkId>>::new();
        for link in links {
            link.tags.iter().for_each(|tag| tagged.entry(fold(tag)).or_default().push(link.id));
        }
        let among = |mut statement: Sql, links: &[LinkId]| {
            statement.push(" link_id IN ").list(links.iter().copied());
            statement
        };
        let ids: Vec<LinkId> = links.iter().map(|link| link.id).collect();
        self.lock(Lock::Rollups).await?;
        for owner in [from.id, to.id] {
            self.outdate_workspace_rollups(owner, &ids).await?;
        }
        // Or the former owner could go on looking.
        among(sql!("DELETE FROM shares WHERE"), &ids).run(self).await?;
        // Whoever brings a link to a team still answers for it there.
        let bringer = from.id.account().filter(|_| to.id.is_team());
        let update = "UPDATE listings SET owner_id = $1, maker_id = NULLIF(COALESCE($2, maker_id), $1) WHERE";
        among(sql!(update, to.id, bringer), &ids).run(self).await?;
        for (tag, links) in tagged {
            let update = "UPDATE link_tags SET owner_id = $1 WHERE owner_id = $2 AND folded_tag = $3 AND";
            among(sql!(update, to.id, from.id, tag), &links).run(self).await?;
        }
        if from.id.is_team() || to.id.is_team() {
            let insert = "INSERT INTO link_history (link_id, at, actor, what, old_value, new_value)
                SELECT link_id, $1, $2, $3, $4, $5 FROM listings WHERE";
            let insert = sql!(insert, Timestamp::now(), by, EditKind::Moved.as_str(), &*from.name, &*to.name);
            among(insert, &ids).run(self).await?;
        }
        if self.has_webhooks().await? {
            let moved = self.links_by_id(&ids).await?;
            let told = moved.iter().flat_map(|link| [from.id, to.id].map(|owner| (owner, EventType::Updated, link)));
            self.emit_to(&Vec::from_iter(told)).await?;
        }
        Ok(())
    }
}
