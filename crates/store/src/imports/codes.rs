//! The codes that imports bring.

use linkwren_domain::links::{
    Link,
    code::{looks_generated, without_trailing_punctuation},
};

use crate::{
    db::{
        Conn, Result, Tx,
        sql::{MOST_ROWS, sql},
    },
    links::{SELECT_LINK, read_link},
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
                links.extend(query.all(self, read_link).await?);
            }
        }
        Ok(links)
    }

    pub async fn lookalikes_after(&mut self, last: &Lookalike, limit: usize) -> Result<Vec<Lookalike>> {
        let query = "SELECT seq, code FROM lookalikes WHERE (seq, code) > ($1, $2) ORDER BY seq, code LIMIT $3";
        sql!(query, last.0, last.1.as_str(), limit).all(self, |row| Ok((row.get("seq")?, row.get("code")?))).await
    }
}

impl Tx {
    /// Tells every node's scanner filter of these imported links, if any needs it, and returns the change that does.
    pub async fn announce_imports(&mut self, imported: &[&Link]) -> Result<Option<i64>> {
        let bare = imported.iter().map(|link| without_trailing_punctuation(&link.code));
        let codes: Vec<&str> = bare.filter(|code| looks_generated(code)).collect();
        let Some(first) = imported.first().filter(|_| !codes.is_empty()) else { return Ok(None) };
        // An entry for one link, since one for all would empty every cache.
        let seq = self.publish(Some(first.id), false).await?;
        for codes in codes.chunks(MOST_ROWS) {
            let mut insert = sql!("INSERT INTO lookalikes (seq, code) VALUES ");
            insert.rows(codes.iter().map(|code| [seq.into(), (*code).into()])).push(" ON CONFLICT DO NOTHING");
            insert.run(self).await?;
        }
        Ok(Some(seq))
    }
}
