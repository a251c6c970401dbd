//! Finding links by words. Where many have them, reading links in order soon fills a page. Where few do, the text index
//! names those that are worth reading.

use std::collections::HashSet;

use linkwren_domain::{ids::WorkspaceId, text::fold, urls::with_ascii_host};

use super::search_index::{ABOVE_MARK, FEW_LINKS};
use crate::db::{
    Conn, Result,
    sql::{Sql, containing, sql},
};

/// Of a longer text, only as many are looked up, spread along it.
const MOST_TRIGRAMS: usize = 24;
const MOST_TERMS: usize = 16;
/// The links, and the characters of each, that show what most links have.
const SAMPLE: (usize, usize) = (32, 500);

/// A link may match if it has any text of each.
type Terms = Vec<Vec<String>>;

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

fn is_short(spelling: &str) -> bool {
    spelling.chars().count() < 3
}

/// Whether Postgres has a trigram of it, in any locale.
fn has_ascii_run(spelling: &str) -> bool {
    spelling.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| !is_short(part))
}

/// Whether the SQL function `rare_characters` keeps any of it.
fn has_rare_character(spelling: &str) -> bool {
    spelling.contains(|c: char| !c.is_ascii_alphanumeric() && !"/.:=?&%_- \n".contains(c))
}

/// A query of FTS5 for the links that may have this.
fn trigrams(spelling: &str) -> String {
    let letters: Vec<char> = spelling.chars().collect();
    let runs = letters.windows(3).step_by(letters.len().div_ceil(MOST_TRIGRAMS));
    let quoted = runs.map(|run| format!("\"{}\"", String::from_iter(run).replace('"', "\"\"")));
    format!("({})", Vec::from_iter(quoted).join(" AND "))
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
    /// Those that the index knows something of.
    fn indexed(&self, terms: impl IntoIterator<Item = Vec<String>>) -> Terms {
        let is_indexed = |spelling: &String| match self.is_postgres() {
            true => has_ascii_run(spelling) || has_rare_character(spelling),
            false => !spelling.is_empty() && !spelling.contains('\0'),
        };
        terms.into_iter().filter(|texts| texts.iter().all(is_indexed)).take(MOST_TERMS).collect()
    }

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
        Ok(match rare.is_empty() {
            false => Plan::ByIndex(rare),
            // The index would name every link that has the first of them.
            true if terms.iter().flatten().all(|spelling| is_short(spelling)) => Plan::InOrder,
            true => Plan::ByIndex(terms),
        })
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

    /// Narrows it to those that may have them.
    pub(super) fn with_candidates(&self, query: &mut Sql, terms: &Terms) {
        match self.is_postgres() {
            // As an array, so that the planner starts from them however many it expects.
            true => postgres_candidates(query.push(" AND link_id = ANY (ARRAY("), terms),
            false => sqlite_candidates(query.push(" AND link_id IN ("), terms),
        }
        query.push("SELECT link_id FROM search_queue UNION ALL SELECT link_id").push(ABOVE_MARK);
        query.push(if self.is_postgres() { "))" } else { ")" });
    }
}

/// It ends in `UNION ALL`, as does the next.
fn postgres_candidates(query: &mut Sql, terms: &Terms) {
    query.push("SELECT link_id FROM search_index WHERE TRUE");
    for spellings in terms {
        query.push(" AND (FALSE");
        for spelling in spellings {
            query.push(" OR search LIKE ").bind(containing(spelling));
            if !has_ascii_run(spelling) {
                // In the words of its index.
                query.push(" AND rare_characters(search) <> '{}' AND rare_characters(search) @> rare_characters(");
                query.bind(spelling.as_str()).push(")");
            }
        }
        query.push(")");
    }
    query.push(" UNION ALL ");
}

/// A short word is looked up by itself, and only if there is no other.
fn sqlite_candidates(query: &mut Sql, terms: &Terms) {
    const MATCHING: &str = "SELECT rowid FROM search_index WHERE search_index MATCH ";
    let any = |spellings: &Vec<String>| {
        format!("({})", Vec::from_iter(spellings.iter().map(|spelling| trigrams(spelling))).join(" OR "))
    };
    let long = Vec::from_iter(terms.iter().filter(|term| !term.iter().any(|spelling| is_short(spelling))).map(any));
    if !long.is_empty() {
        query.push(MATCHING).bind(long.join(" AND ")).push(" UNION ALL ");
        return;
    }
    for spelling in terms.first().into_iter().flatten() {
        if is_short(spelling) {
            query.push("SELECT doc FROM search_runs WHERE term >= ").bind(spelling.as_str());
            query.push(" AND term <= ").bind(format!("{spelling}{0}{0}", char::MAX));
        } else {
            query.push(MATCHING).bind(trigrams(spelling));
        }
        query.push(" UNION ALL ");
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_most_links_have_is_not_looked_up() {
        let sample = [10, 20, 30].map(|n| format!("shop.example/item-{n}?from=mail"));
        let terms = vec![vec!["example/item-4711?from".to_owned()], vec!["mail".to_owned()]];
        assert_eq!(super::rare_parts(&terms, &sample), [["m-4711?f"]]);
        assert_eq!(super::rare_parts(&vec![vec!["op".to_owned()], vec!["po".to_owned()]], &sample), [["po"]]);
    }
}
