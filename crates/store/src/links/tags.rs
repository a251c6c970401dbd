//! The index of tags. Each link's own spellings are in its listing.

use std::collections::BTreeMap;

use linkwren_domain::{
    ids::{LinkId, WorkspaceId},
    links::{Link, Tag},
    text::fold,
};

use crate::db::{
    Conn, Result, Row, Tx,
    sql::{MOST_ROWS, sql},
};

fn tag(row: &Row) -> Result<Tag> {
    let (folded, spellings): (String, String) = (row.get("folded_tag")?, row.get("spellings")?);
    let name = spellings.lines().find(|tag| fold(tag) == folded).map_or(folded.clone(), str::to_owned);
    Ok(Tag { name, links: row.get("links")?, clicks: row.get("clicks")? })
}

impl Conn {
    /// The tags of links that are not deleted, folded and in order. Each step seeks the next one, so the number of links does not matter.
    pub async fn tags(&mut self, owner: WorkspaceId, limit: usize) -> Result<Vec<String>> {
        let walk = sql!(
            "WITH RECURSIVE walk (tag) AS (
                 SELECT MIN(folded_tag) FROM link_tags WHERE owner_id = $1
                 UNION ALL
                 SELECT (SELECT MIN(folded_tag) FROM link_tags WHERE owner_id = $1 AND folded_tag > walk.tag)
                 FROM walk WHERE tag IS NOT NULL
             )
             SELECT tag FROM walk WHERE (
                 SELECT 1 FROM link_tags t WHERE t.owner_id = $1 AND t.folded_tag = walk.tag
                     AND (SELECT standing FROM listings i WHERE i.link_id = t.link_id) <> 'deleted' LIMIT 1
             ) = 1 LIMIT $2",
            owner,
            limit,
        );
        walk.scalars(self).await
    }

    /// Those from one on that hold `search`, each as its newest link spells it.
    pub async fn counted_tags(
        &mut self,
        owner: WorkspaceId,
        (from, search): (&str, &str),
        limit: usize,
    ) -> Result<Vec<Tag>> {
        let query = "SELECT counted.*, (SELECT tags FROM listings WHERE link_id = newest) AS spellings FROM (
                SELECT folded_tag, COUNT(*) AS links, CAST(SUM(i.clicks) AS BIGINT) AS clicks, MAX(i.link_id) AS newest
                FROM link_tags t CROSS JOIN listings i
                WHERE t.owner_id = $1 AND folded_tag >= $2 AND folded_tag LIKE $3 ESCAPE '\\'
                    AND i.link_id = t.link_id AND i.standing <> 'deleted'
                GROUP BY folded_tag ORDER BY folded_tag LIMIT $4
            ) AS counted ORDER BY folded_tag";
        sql!(query, owner, fold(from), crate::db::sql::containing(&fold(search)), limit).all(self, tag).await
    }

    /// In the order of their ids, the deleted too.
    pub async fn tagged_links(
        &mut self,
        owner: WorkspaceId,
        tag: &str,
        after: LinkId,
        limit: usize,
    ) -> Result<Vec<Link>> {
        let query = "SELECT link_id FROM link_tags WHERE owner_id = $1 AND folded_tag = $2 AND link_id > $3
            ORDER BY link_id LIMIT $4";
        let ids: Vec<LinkId> = sql!(query, owner, fold(tag), after, limit).scalars(self).await?;
        self.links_by_id(&ids).await
    }

    /// The links that have ever been visited and are not deleted, each with its folded tags, one on a line.
    pub async fn tags_of_visited_links(
        &mut self,
        owner: WorkspaceId,
        limit: usize,
    ) -> Result<Vec<(LinkId, String, i64)>> {
        let query = "SELECT link_id, tags, imported_bots FROM listings
            WHERE owner_id = $1 AND (active_on IS NOT NULL OR imported_bots > 0) AND tags <> '' AND standing <> 'deleted' LIMIT $2";
        sql!(query, owner, limit)
            .all(self, |row| Ok((row.get("link_id")?, fold(&row.get::<String>("tags")?), row.get("imported_bots")?)))
            .await
    }
}

impl Tx {
    pub(crate) async fn insert_tags(&mut self, tags: &[(&Link, &String)]) -> Result<()> {
        for tags in tags.chunks(MOST_ROWS) {
            let mut insert = sql!("INSERT INTO link_tags (owner_id, folded_tag, link_id) VALUES ");
            insert.rows(tags.iter().map(|(link, tag)| [link.owner.into(), fold(tag).into(), link.id.into()]));
            insert.run(self).await?;
        }
        Ok(())
    }

    pub(super) async fn update_tags(&mut self, edits: &[(&Link, &Link)]) -> Result<()> {
        let (mut removed, mut added) = (BTreeMap::<(WorkspaceId, String), Vec<LinkId>>::new(), Vec::new());
        for (old, new) in edits.iter().filter(|(old, new)| old.tags != new.tags) {
            let [before, after] = [old, new].map(|link| Vec::from_iter(link.tags.iter().map(|tag| fold(tag))));
            added.extend(new.tags.iter().filter(|tag| !before.contains(&fold(tag))).map(|tag| (*new, tag)));
            for tag in before.into_iter().filter(|tag| !after.contains(tag)) {
                removed.entry((old.owner, tag)).or_default().push(old.id);
            }
        }
        // Tag by tag: given a list, Postgres may read all the owner's tags instead.
        for ((owner, tag), links) in removed {
            let mut delete =
                sql!("DELETE FROM link_tags WHERE owner_id = $1 AND folded_tag = $2 AND link_id IN ", owner, tag);
            delete.list(links);
            delete.run(self).await?;
        }
        self.insert_tags(&added).await
    }
}
