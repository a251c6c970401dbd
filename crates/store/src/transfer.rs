//! What imports and exports ask of many links at once.

use jiff::civil::Date;
use linkwren_domain::{
    account::AccountId,
    code::{looks_generated, without_trailing_punctuation},
    link::Link,
};

use crate::{
    Conn, Result, Tx,
    links::{LinkRow, SELECT_LINK},
    sql::{MOST_ROWS, sql},
};

/// An imported code that has the shape of a generated one, after the change that announced it.
pub type Lookalike = (i64, String);

impl Conn {
    /// The links that answer to these spellings, or that an alias so spelled would shadow.
    pub async fn links_spelled_like(&mut self, spellings: &[&str]) -> Result<Vec<Link>> {
        let folded: Vec<String> =
            spellings.iter().filter(|code| !looks_generated(code)).map(|code| code.to_ascii_lowercase()).collect();
        let (folded, mut links): (Vec<&str>, _) = (folded.iter().map(String::as_str).collect(), Vec::new());
        for (column, values) in [("code", spellings), ("folded_alias", &folded), ("folded_import", &folded)] {
            for values in values.chunks(MOST_ROWS) {
                let mut query = sql!(SELECT_LINK);
                query.push("WHERE l.").push(column).push(" IN ").list(values.iter().copied());
                links.extend(query.all_as::<LinkRow, Link>(self).await?);
            }
        }
        Ok(links)
    }

    /// A page of an account's links by age, or of everyone's in the order in which they came. The deleted are among them.
    pub async fn links_after(
        &mut self,
        owner: Option<AccountId>,
        last: Option<&Link>,
        limit: usize,
    ) -> Result<Vec<Link>> {
        let (made, id) = last.map_or((i64::MIN, i64::MIN), |link| (link.created_at.as_millisecond(), link.id));
        let mut query = sql!(SELECT_LINK);
        match owner {
            None => query.push("WHERE i.link_id > ").bind(id).push(" AND l.id > ").bind(id).push(" ORDER BY i.link_id"),
            Some(owner) => {
                query
                    .push("WHERE i.owner_id = ")
                    .bind(owner)
                    .push(" AND (i.created_at, i.link_id) > ")
                    .list([made, id]);
                query.push(" ORDER BY i.created_at, i.link_id")
            }
        };
        query.push(" LIMIT ").bind(limit);
        query.all_as::<LinkRow, _>(self).await
    }

    pub async fn lookalikes_after(&mut self, last: &Lookalike, limit: usize) -> Result<Vec<Lookalike>> {
        let query = "SELECT seq, code FROM lookalikes WHERE (seq, code) > ($1, $2) ORDER BY seq, code LIMIT $3";
        sql!(query, last.0, last.1.as_str(), limit).all(self).await
    }

    pub async fn imported_on(&mut self, account: AccountId, day: Date) -> Result<i64> {
        let query = "SELECT COALESCE(MAX(used), 0) FROM import_quota WHERE account_id = $1 AND day = $2";
        sql!(query, account, day).number(self).await
    }
}

impl Tx {
    /// Tells every node's scanner filter of these imported links, if any needs it, and returns the change that does.
    pub async fn announce_imports(&mut self, imported: &[&Link]) -> Result<Option<i64>> {
        let bare = imported.iter().map(|link| without_trailing_punctuation(&link.code));
        let codes: Vec<&str> = bare.filter(|code| looks_generated(code)).collect();
        let Some(first) = imported.first().filter(|_| !codes.is_empty()) else { return Ok(None) };
        // An entry for one link, since one for all would empty every cache.
        let seq = self.publish(Some(first.id)).await?;
        for codes in codes.chunks(MOST_ROWS) {
            let mut insert = sql!("INSERT INTO lookalikes (seq, code) VALUES ");
            insert.rows(codes.iter().map(|code| [seq.into(), (*code).into()])).push(" ON CONFLICT DO NOTHING");
            insert.run(self).await?;
        }
        Ok(Some(seq))
    }

    pub async fn set_imported_on(&mut self, account: AccountId, day: Date, used: i64) -> Result<()> {
        let upsert = "INSERT INTO import_quota (account_id, day, used) VALUES ($1, $2, $3)
            ON CONFLICT (account_id) DO UPDATE SET day = $2, used = $3";
        sql!(upsert, account, day, used).run(self).await.map(drop)
    }
}
