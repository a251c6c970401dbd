//! Takes new links and erasures from the primary to their servers.

use std::sync::atomic::Ordering;

use linkwren_domain::{
    ids::LinkId,
    links::{Link, code},
};

use super::{Partition, Partitions};
use crate::db::{
    Result, Store, Tx,
    sql::{Sql, sql},
};

pub(super) const PAGE: usize = 2000;

/// A statement whose `$1` is these ids, to be read as [`ids!`].
fn with_ids(statement: &'static str, ids: impl IntoIterator<Item = LinkId>) -> Sql {
    sql!(statement, ids.into_iter().map(|id| id.to_string()).collect::<Vec<String>>().join(","))
}

macro_rules! ids {
    () => {
        " ANY (CAST(string_to_array($1, ',') AS BIGINT[])) "
    };
}

impl Partition {
    /// Moves all that waits for this server, unless it is down. Several nodes can do so at once.
    pub async fn catch_up(&self, store: &Store) -> Result<()> {
        let Some(partitions) = store.layout.partitions.get() else { return Ok(()) };
        while !self.is_down.load(Ordering::Relaxed) {
            // The probe's links have negative ids.
            let (mut tx, mut query) =
                (store.begin().await?, sql!("SELECT id FROM links WHERE NOT is_placed AND id >= 0 AND "));
            self.holds(&mut query).push("code) ORDER BY id LIMIT ").bind(PAGE).push(" FOR UPDATE SKIP LOCKED");
            let ids: Vec<LinkId> = query.scalars(&mut tx).await?;
            if !ids.is_empty() {
                // A deletion waits for these rows, and must not wait on a server that hangs.
                sql!("SET LOCAL statement_timeout = '4s'").run(&mut tx).await?;
                tx.place(partitions, &ids).await?;
            }
            tx.commit().await?;
            if ids.len() < PAGE {
                break;
            }
        }
        Ok(())
    }
}

impl Tx {
    /// Makes the servers agree with the primary about these links. They commit first, so the primary lets go only of what they have.
    pub(super) async fn place(&mut self, partitions: &Partitions, ids: &[LinkId]) -> Result<()> {
        let all = |statement: &'static str| with_ids(statement, ids.iter().copied());
        let read = concat!("SELECT id, code, destination IS NULL AS is_erased FROM whole_links WHERE id =", ids!());
        let links: Vec<(LinkId, String, bool)> =
            all(read).all(self, |row| Ok((row.get("id")?, row.get("code")?, row.get("is_erased")?))).await?;
        let insert = concat!(
            "INSERT INTO mappings SELECT code, id, destination, created_at FROM whole_links WHERE id =",
            ids!(),
            "ON CONFLICT DO NOTHING"
        );
        all(insert).run(self).await?;
        for (_, key, _) in links.iter().filter(|(.., is_erased)| *is_erased) {
            sql!("UPDATE mappings SET destination = NULL WHERE code = $1", key.as_str()).run(self).await?;
        }
        // For links from before the partitions. Their search text loses the destination, as a new link's never has it.
        let list = concat!(
            "UPDATE listings i SET code = k.code, destination = k.destination, creator_id = k.creator_id,
                search = CASE WHEN octet_length(k.destination) = length(k.destination)
                        AND NOT EXISTS (SELECT 1 FROM link_state s WHERE s.link_id = k.id AND s.replacement IS NOT NULL)
                    THEN replace(i.search, chr(10) || lower(k.destination COLLATE \"C\") || chr(10), chr(10) || chr(10)) ELSE i.search END
            FROM links k WHERE k.id = i.link_id AND i.code IS NULL AND i.link_id =",
            ids!(),
            "AND k.id =",
            ids!()
        );
        all(list).run(self).await?;
        let generated = links.iter().filter(|(id, key, _)| partitions.id_of(key) == Some(*id)).map(|(id, ..)| *id);
        with_ids(concat!("DELETE FROM links WHERE folded_alias IS NULL AND id =", ids!()), generated).run(self).await?;
        all(concat!("UPDATE links SET destination = NULL, is_placed = TRUE WHERE id =", ids!()))
            .run(self)
            .await
            .map(drop)
    }

    /// Erases a link's first destination, and with partitions leaves word for the mover.
    pub(crate) async fn erase_mapping(&mut self, link: &Link) -> Result<()> {
        self.has_unplaced = true;
        let erase = match self.partitions() {
            None => sql!("UPDATE links SET destination = NULL WHERE id = $1", link.id),
            Some(_) => sql!(
                "INSERT INTO links (id, code, creator_id, created_at) VALUES ($1, $2, $3, $4)
                ON CONFLICT (id) DO UPDATE SET destination = NULL, is_placed = FALSE",
                link.id,
                &*code::key(link.domain, &link.code),
                link.creator,
                link.created_at,
            ),
        };
        erase.run(self).await.map(drop)
    }

    /// The indexes of `links` do not know the ids and codes that have moved on. This takes back the new rows that clash with one.
    pub(crate) async fn take_back_clashes(&mut self, links: &[&Link], written: &mut Vec<LinkId>) -> Result<()> {
        let Some(partitions) = self.partitions().filter(|_| !written.is_empty()) else { return Ok(()) };
        self.has_unplaced = true;
        let new = links.iter().filter(|link| written.contains(&link.id));
        let mut delete = sql!("DELETE FROM links k USING (VALUES ");
        delete.rows(new.map(|link| [link.id.into(), partitions.id_of(&link.code).unwrap_or(link.id).into()])).push(
            ") AS new (id, twin) WHERE k.id = new.id AND (SELECT 1 FROM listings i WHERE i.link_id IN (new.id, new.twin)
                AND (i.link_id = new.id OR i.code = k.code) LIMIT 1) = 1 RETURNING k.id",
        );
        let clashed: Vec<LinkId> = delete.scalars(self).await?;
        written.retain(|id| !clashed.contains(id));
        Ok(())
    }
}
