//! The codes that imports bring.

use linkwren_domain::{
    ids::DomainId,
    links::{
        Link,
        alias::fold,
        code::{key, looks_generated, without_trailing_punctuation},
    },
};

use crate::{
    db::{
        Conn, Result, Tx,
        sql::{MOST_ROWS, sql},
    },
    links::{SELECT_LINK, read_link},
};

/// An imported code or a free alias that has the shape of a generated one, after the change that announced it.
pub type Lookalike = (i64, String);

impl Conn {
    /// The links that answer to these spellings, or that an alias so spelled would shadow.
    pub async fn links_spelled_like(&mut self, spellings: &[(DomainId, String)]) -> Result<Vec<Link>> {
        let folded = |(domain, code): &(DomainId, String)| key(*domain, &fold(code)).into_owned();
        let wanted: [(&str, Vec<String>); 3] = [
            ("code", spellings.iter().map(|(domain, code)| key(*domain, code).into_owned()).collect()),
            ("folded_alias", spellings.iter().map(folded).collect()),
            ("folded_import", spellings.iter().filter(|(_, code)| !looks_generated(code)).map(folded).collect()),
        ];
        let mut links = Vec::new();
        for (column, mut values) in wanted {
            values.dedup();
            for values in values.chunks(MOST_ROWS) {
                let mut query = sql!(SELECT_LINK);
                self.where_named(&mut query, if column == "code" { values } else { &[] }, |query| {
                    query.push("l.").push(column).push(" IN ").list(values.iter().map(String::as_str));
                });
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
    /// Tells every node's scanner filter of these chosen codes, if any needs it, and returns the change that does. An
    /// alias is told in its folded form.
    pub async fn announce_codes(&mut self, links: &[&Link]) -> Result<Option<i64>> {
        let spelling = |link: &&Link| match link.is_alias {
            true => fold(&link.code),
            false => without_trailing_punctuation(&link.code).to_owned(),
        };
        let codes: Vec<String> = links.iter().map(spelling).filter(|code| looks_generated(code)).collect();
        let Some(first) = links.first().filter(|_| !codes.is_empty()) else { return Ok(None) };
        // An entry for one link, since one for all would empty every cache.
        let seq = self.publish(Some(first.id), false).await?;
        for codes in codes.chunks(MOST_ROWS) {
            let mut insert = sql!("INSERT INTO lookalikes (seq, code) VALUES ");
            insert.rows(codes.iter().map(|code| [seq.into(), code.as_str().into()])).push(" ON CONFLICT DO NOTHING");
            insert.run(self).await?;
        }
        Ok(Some(seq))
    }
}
