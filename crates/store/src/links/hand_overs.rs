//! Moving an account's links to another, a page at a time, under [`crate::Lock::Changes`].

use std::collections::BTreeMap;

use linkwren_domain::{
    ids::{AccountId, LinkId},
    text::fold,
};

use crate::db::{
    Conn, Result, Row, Tx,
    sql::{Sql, sql},
};

const PAGE_LINKS: usize = 250;
/// Each different tag takes a statement.
const PAGE_TAGS: usize = 250;
const MOST_LISTED: usize = 100;

#[derive(Clone, Debug)]
pub struct StoredHandOver {
    pub from: AccountId,
    pub to: AccountId,
    pub actor: AccountId,
    pub moved: i64,
    /// As counted at the start.
    pub total: i64,
    pub finished: bool,
    /// Why it finished early.
    pub stopped: Option<String>,
}

fn hand_over(row: &Row) -> Result<StoredHandOver> {
    Ok(StoredHandOver {
        from: row.get("from_id")?,
        to: row.get("to_id")?,
        actor: row.get("actor_id")?,
        moved: row.get("moved")?,
        total: row.get("total")?,
        finished: row.get("finished")?,
        stopped: row.get("stopped")?,
    })
}

impl Conn {
    /// The latest from this account.
    pub async fn hand_over(&mut self, from: AccountId) -> Result<Option<StoredHandOver>> {
        sql!("SELECT * FROM hand_overs WHERE from_id = $1", from).optional(self, hand_over).await
    }

    /// Some of the accounts whose links are on their way.
    pub async fn unfinished_hand_overs(&mut self) -> Result<Vec<AccountId>> {
        sql!("SELECT from_id FROM hand_overs WHERE NOT finished LIMIT $1", MOST_LISTED).scalars(self).await
    }

    /// The deleted too.
    pub async fn count_listings(&mut self, owner: AccountId) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM listings WHERE owner_id = $1", owner).number(self).await
    }
}

impl Tx {
    pub async fn save_hand_over(&mut self, hand_over: &StoredHandOver) -> Result<()> {
        let row = [
            ("from_id", hand_over.from.into()),
            ("to_id", hand_over.to.into()),
            ("actor_id", hand_over.actor.into()),
            ("moved", hand_over.moved.into()),
            ("total", hand_over.total.into()),
            ("finished", hand_over.finished.into()),
            ("stopped", hand_over.stopped.as_deref().into()),
        ];
        Sql::upsert("hand_overs", "from_id", &[], [row]).run(self).await.map(drop)
    }

    /// Returns how many it moved, which is 0 once there are none left.
    pub async fn move_some_links(&mut self, from: AccountId, to: AccountId) -> Result<usize> {
        let oldest = "SELECT link_id, tags FROM listings WHERE owner_id = $1 ORDER BY created_at, link_id LIMIT $2";
        let page: Vec<(LinkId, String)> =
            sql!(oldest, from, PAGE_LINKS).all(self, |row| Ok((row.get("link_id")?, row.get("tags")?))).await?;
        let (mut links, mut tagged) = (Vec::new(), BTreeMap::<String, Vec<LinkId>>::new());
        for (link, tags) in page {
            if tagged.len() >= PAGE_TAGS {
                break;
            }
            tags.lines().for_each(|tag| tagged.entry(fold(tag)).or_default().push(link));
            links.push(link);
        }
        if links.is_empty() {
            return Ok(0);
        }
        let among = |mut statement: Sql, links: &[LinkId]| {
            statement.push(" link_id IN ").list(links.iter().copied());
            statement
        };
        // Or the former owner could go on looking.
        among(sql!("DELETE FROM shares WHERE"), &links).run(self).await?;
        among(sql!("UPDATE listings SET owner_id = $1 WHERE", to), &links).run(self).await?;
        for (tag, links) in tagged {
            let update =
                sql!("UPDATE link_tags SET owner_id = $1 WHERE owner_id = $2 AND folded_tag = $3 AND", to, from, tag);
            among(update, &links).run(self).await?;
        }
        Ok(links.len())
    }
}
