//! Finding links by words. Where many have them, reading links in order soon fills a page. Where few do, the text index
//! names those that are worth reading.

use std::collections::HashSet;

use linkwren_domain::{ids::WorkspaceId, text::fold, urls::with_ascii_host};

use super::{
    search_candidates::{Terms, is_short},
    search_index::FEW_LINKS,
};
use crate::db::{
    Conn, Result,
    sql::{Sql, containing, sql},
};

/// The links, and the characters of each, that show what most links have.
const SAMPLE: (usize, usize) = (32, 500);

/// How the links of a filter are found.
#[derive(PartialEq, Eq)]
pub(super) enum Plan {
    InOrder,
    ByIndex(Terms),
}

/// Folded. A link has the word if it has any of them.
fn spellings(word: &str) -> Vec<String> {
    [Some(word.to_owned()), with_ascii_host(word)].into_iter().flatten().map(|spelling| fold(&spelling)).collect()
}

/// Without the runs of three characters that most of the sample has, as the index is slow to go through those.
fn rare_parts(terms: &Terms, sample: &[String]) -> Terms {
    let letters = |text: &str| Vec::from_iter(text.chars());
    let texts = Vec::from_iter(sample.iter().map(|text| letters(text)));
    let runs: Vec<HashSet<&[char]>> = texts.iter().map(|text| text.windows(3).collect()).collect();
    let is_rare = |run: &[char]| runs.iter().filter(|runs| runs.contains(run)).count() * 2 < runs.len();
    let parts = |term: &Vec<String>| -> Terms {
        let [text] = &term[..] else { return vec![term.clone()] };
        if is_short(text) {
            let is_common = sample.iter().filter(|known| known.contains(text)).count() * 2 >= sample.len();
            return Vec::from_iter((!is_common).then(|| term.clone()));
        }
        let text = letters(text);
        let rare = Vec::from_iter((0..).zip(text.windows(3)).filter(|(_, run)| is_rare(run)).map(|(at, _)| at));
        rare.chunk_by(|a, b| a + 1 == *b)
            .map(|at| vec![String::from_iter(&text[at[0]..at[0] + at.len() + 2])])
            .collect()
    };
    terms.iter().flat_map(parts).collect()
}

impl Conn {
    /// Tries the words on the next few links by `key`, from the value `from` down. If `enough` have them, they are common.
    pub(super) async fn plan_search(
        &mut self,
        (owner, words): (WorkspaceId, &[String]),
        (key, from): (&'static str, Option<i64>),
        enough: usize,
    ) -> Result<Plan> {
        let terms = self.indexed(words.iter().map(|word| spellings(word)));
        if terms.is_empty() || !self.has_search_index().await? {
            return Ok(Plan::InOrder);
        }
        let next = |select: &'static str, links: usize| {
            let mut query = sql!(select, owner, from.unwrap_or(i64::MAX), links);
            query.push(" FROM listings WHERE owner_id ").push(if owner == WorkspaceId::ALL { "<>" } else { "=" });
            query.push(" $1 AND ").push(key).push(" <= $2 ORDER BY ").push(key).push(" DESC LIMIT $3) AS listings");
            query
        };
        let mut found = next("SELECT COUNT(*) FROM (SELECT 1 FROM (SELECT *", FEW_LINKS);
        self.with_words(found.push(" WHERE TRUE"), words);
        found.push(" LIMIT ").bind(enough).push(") AS found");
        let is_quick = found.number(self).await? >= enough as i64
            || next("SELECT COUNT(*) FROM (SELECT 1", FEW_LINKS).number(self).await? < FEW_LINKS as i64;
        if is_quick {
            return Ok(Plan::InOrder);
        }
        let sample: Vec<String> = next("SELECT search FROM (SELECT search", SAMPLE.0).scalars(self).await?;
        let sample = Vec::from_iter(sample.iter().map(|text| text.chars().take(SAMPLE.1).collect()));
        let rare = self.indexed(rare_parts(&terms, &sample));
        let terms = match rare.is_empty() {
            false => rare,
            // The index would name every link that has the first of them.
            true if terms.iter().flatten().all(|spelling| is_short(spelling)) => return Ok(Plan::InOrder),
            true => terms,
        };
        Ok(if self.is_outnumbered(owner, &terms).await? { Plan::InOrder } else { Plan::ByIndex(terms) })
    }

    /// Whether the workspace has fewer links than there are candidates, as these may be other workspaces' millions.
    /// Nothing is counted far past the smaller of the two.
    async fn is_outnumbered(&mut self, owner: WorkspaceId, terms: &Terms) -> Result<bool> {
        if owner == WorkspaceId::ALL {
            return Ok(false);
        }
        let mut most = 2 * FEW_LINKS as i64;
        loop {
            let others = self.count_owned("<", owner, most).await? + self.count_owned(">", owner, most).await?;
            if others < most || self.count_candidates(terms, most).await? < most {
                return Ok(false);
            }
            if self.count_owned("=", owner, most).await? < most {
                return Ok(true);
            }
            most *= 4;
        }
    }

    /// The links whose owner compares so with this one. The order makes it a range of an index.
    async fn count_owned(&mut self, comparison: &'static str, owner: WorkspaceId, most: i64) -> Result<i64> {
        let mut query = sql!("SELECT COUNT(*) FROM (SELECT 1 FROM listings WHERE owner_id ", owner, most);
        query.push(comparison).push(" $1 ORDER BY owner_id, created_at LIMIT $2) AS counted");
        query.number(self).await
    }

    /// Narrows a query of `listings` to the links that have all the words.
    pub(super) fn with_words(&self, query: &mut Sql, words: &[String]) {
        for word in words {
            query.push(" AND (FALSE");
            for pattern in spellings(word).iter().map(|spelling| containing(spelling)) {
                query.push(" OR search LIKE ").bind(pattern.as_str()).push(" ESCAPE '\\'");
                if self.partitions().is_some() {
                    query.push(" OR (lower(destination COLLATE \"C\") LIKE ").bind(pattern).push(
                        " AND (SELECT replacement FROM link_state x WHERE x.link_id = listings.link_id) IS NULL)",
                    );
                }
            }
            query.push(")");
        }
    }
}

#[cfg(test)]
mod tests {
    use linkwren_domain::ids::WorkspaceId;

    use super::Plan;
    use crate::{Location, Store, db::sql::sql};

    #[tokio::test]
    async fn a_workspace_reads_its_own_links_when_the_index_would_name_more() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Location::Sqlite(folder.path().join("test.db")), folder.path()).await.unwrap();
        let add = async |owner: i64, first: i64, links: i64, text: &str| {
            let insert = "WITH RECURSIVE ids (id) AS (SELECT $2 UNION ALL SELECT id + 1 FROM ids LIMIT $3)
                INSERT INTO listings (link_id, owner_id, created_at, standing, tags, search)
                SELECT id, $1, id, 'live', '', $4 FROM ids";
            let mut tx = store.begin().await.unwrap();
            sql!(insert, owner, first, links, text).run(&mut tx).await.unwrap();
            tx.commit().await.unwrap();
        };
        let uses_index = async |owner: WorkspaceId, word: &str| {
            let (mut conn, words) = (store.read().await.unwrap(), [word.to_owned()]);
            conn.plan_search((owner, &words), ("created_at", None), 50).await.unwrap() != Plan::InOrder
        };
        let (small, large) = (WorkspaceId(1), WorkspaceId(2));
        add(1, 0, 6000, "own").await;
        add(2, 10_000, 45_000, "large").await;
        add(-1, 60_000, 16_000, "team").await;
        store.index_links().await.unwrap();
        assert!(uses_index(small, "rare").await);
        assert!(!uses_index(small, "team").await);
        assert!(!uses_index(small, "la").await);
        assert!(uses_index(large, "team").await);

        add(3, 100_000, 15_000, "not indexed").await;
        assert!(!uses_index(small, "rare").await);
        assert!(uses_index(large, "rare").await);
        assert!(uses_index(WorkspaceId::ALL, "rare").await);
    }

    #[test]
    fn what_most_links_have_is_not_looked_up() {
        let sample = [10, 20, 30].map(|n| format!("shop.example/item-{n}?from=mail"));
        let terms = vec![vec!["example/item-4711?from".to_owned()], vec!["mail".to_owned()]];
        assert_eq!(super::rare_parts(&terms, &sample), [["m-4711?f"]]);
        assert_eq!(super::rare_parts(&vec![vec!["op".to_owned()], vec!["po".to_owned()]], &sample), [["po"]]);
    }
}
