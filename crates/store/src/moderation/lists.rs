//! The installation's own lists: block and allow rules, words that aliases may not use, and grants of those words.

use linkwren_domain::{
    ids::AccountId,
    moderation::{Rule, WordKind},
};

use crate::{
    db::{
        Conn, Result, Row, Tx,
        sql::{self, sql},
    },
    journal::JournalEvent,
};

/// Lets an account use a listed word, or one whole alias.
pub struct AliasGrant {
    pub name: String,
    pub account: AccountId,
    pub email: String,
}

fn rule(row: &Row) -> Result<Rule> {
    Ok(Rule {
        pattern: row.get("pattern")?,
        allows: row.get("allows")?,
        reason: row.get("reason")?,
        by: row.get("actor")?,
        at: row.get("at")?,
    })
}

impl Conn {
    /// Newest first.
    pub async fn rules(&mut self) -> Result<Vec<Rule>> {
        sql!("SELECT pattern, allows, reason, actor, at FROM rules ORDER BY at DESC").all(self, rule).await
    }

    /// The patterns that were not added within `recently` and have not had their final sweep.
    pub async fn unswept_rules(&mut self, recently: std::ops::Range<jiff::Timestamp>) -> Result<Vec<String>> {
        sql!("SELECT pattern FROM rules WHERE NOT swept AND (at < $1 OR at > $2)", recently.start, recently.end)
            .scalars(self)
            .await
    }

    pub async fn alias_words(&mut self) -> Result<Vec<(String, WordKind)>> {
        sql!("SELECT word, kind FROM alias_words ORDER BY word")
            .all(self, |row| Ok((row.get("word")?, row.get("kind")?)))
            .await
    }

    pub async fn alias_grants(&mut self) -> Result<Vec<AliasGrant>> {
        sql!("SELECT g.name, a.id, a.email FROM alias_grants g JOIN accounts a ON a.id = g.account_id ORDER BY g.name")
            .all(self, |row| {
                Ok(AliasGrant { name: row.get("name")?, account: row.get("id")?, email: row.get("email")? })
            })
            .await
    }
}

impl Tx {
    async fn change_list(&mut self, change: sql::Sql) -> Result<bool> {
        self.set_option("lists_version", &rand::random::<u64>().to_string()).await?;
        Ok(change.run(self).await? > 0)
    }

    /// Returns false if there is a rule for this pattern already.
    pub async fn insert_rule(&mut self, rule: Rule) -> Result<bool> {
        self.entries.push(JournalEvent::BlockRule { pattern: rule.pattern.clone(), in_force: !rule.allows }.into());
        let insert =
            "INSERT INTO rules (pattern, allows, reason, actor, at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        self.change_list(sql!(insert, rule.pattern, rule.allows, rule.reason, rule.by, rule.at)).await
    }

    pub async fn delete_rule(&mut self, pattern: &str) -> Result<bool> {
        self.entries.push(JournalEvent::BlockRule { pattern: pattern.to_owned(), in_force: false }.into());
        self.change_list(sql!("DELETE FROM rules WHERE pattern = $1", pattern)).await
    }

    pub async fn mark_rule_swept(&mut self, pattern: &str) -> Result<()> {
        sql!("UPDATE rules SET swept = TRUE WHERE pattern = $1", pattern).run(self).await.map(drop)
    }

    /// `None` takes the word off the list.
    pub async fn set_alias_word(&mut self, word: &str, kind: Option<WordKind>) -> Result<bool> {
        self.change_list(match kind {
            Some(kind) => sql!(
                "INSERT INTO alias_words (word, kind) VALUES ($1, $2) ON CONFLICT (word) DO UPDATE SET kind = $2",
                word,
                kind.as_str()
            ),
            None => sql!("DELETE FROM alias_words WHERE word = $1", word),
        })
        .await
    }

    pub async fn set_alias_grant(&mut self, name: &str, account: AccountId, granted: bool) -> Result<bool> {
        self.change_list(match granted {
            true => sql!(
                "INSERT INTO alias_grants (name, account_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                name,
                account
            ),
            false => sql!("DELETE FROM alias_grants WHERE name = $1 AND account_id = $2", name, account),
        })
        .await
    }
}
