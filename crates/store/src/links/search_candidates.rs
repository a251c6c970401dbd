//! Asking the text index which links may have some words. It answers for all workspaces at once.

use super::search_index::ABOVE_MARK;
use crate::db::{
    Conn, Result,
    sql::{Sql, containing, sql},
};

/// Of a longer text, only as many are looked up, spread along it.
const MOST_TRIGRAMS: usize = 24;
const MOST_TERMS: usize = 16;

/// A link may match if it has any text of each.
pub(super) type Terms = Vec<Vec<String>>;

pub(super) fn is_short(spelling: &str) -> bool {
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

impl Conn {
    /// Those that the index knows something of.
    pub(super) fn indexed(&self, terms: impl IntoIterator<Item = Vec<String>>) -> Terms {
        let is_indexed = |spelling: &String| match self.is_postgres() {
            true => has_ascii_run(spelling) || has_rare_character(spelling),
            false => !spelling.is_empty() && !spelling.contains('\0'),
        };
        terms.into_iter().filter(|texts| texts.iter().all(is_indexed)).take(MOST_TERMS).collect()
    }

    /// Those that the index names, and all that it has not reached.
    fn select_candidates(&self, query: &mut Sql, terms: &Terms) {
        match self.is_postgres() {
            true => postgres_candidates(query, terms),
            false => sqlite_candidates(query, terms),
        }
        query.push("SELECT link_id FROM search_queue UNION ALL SELECT link_id").push(ABOVE_MARK);
    }

    /// Narrows a query of `listings` to them.
    pub(super) fn with_candidates(&self, query: &mut Sql, terms: &Terms) {
        // As an array, so that the planner starts from them however many it expects.
        let [open, close] =
            if self.is_postgres() { [" AND link_id = ANY (ARRAY(", "))"] } else { [" AND link_id IN (", ")"] };
        self.select_candidates(query.push(open), terms);
        query.push(close);
    }

    pub(super) async fn count_candidates(&mut self, terms: &Terms, most: i64) -> Result<i64> {
        // Postgres then plans as if for all of them, and not to read the table in the hope of early matches.
        let mut query = sql!(if self.is_postgres() { "WITH named AS MATERIALIZED (" } else { "WITH named AS (" });
        self.select_candidates(&mut query, terms);
        query.push(") SELECT COUNT(*) FROM (SELECT 1 FROM named LIMIT ").bind(most).push(") AS counted");
        query.number(self).await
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
