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
    journal::{JournalEntry, JournalEvent},
};

const ALLOW_LIST_ONLY: &str = "allow_list_only";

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
        decision: row.get("decision_id")?,
        overrides_from: row.get("overrides_from")?,
    })
}

impl Conn {
    /// Newest first.
    pub async fn rules(&mut self) -> Result<Vec<Rule>> {
        sql!("SELECT * FROM rules ORDER BY at DESC").all(self, rule).await
    }

    pub async fn rule(&mut self, pattern: &str) -> Result<Option<Rule>> {
        sql!("SELECT * FROM rules WHERE pattern = $1", pattern).optional(self, rule).await
    }

    pub async fn count_rules(&mut self) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM rules").number(self).await
    }

    /// Whether a destination needs an allow rule.
    pub async fn is_allow_list_only(&mut self) -> Result<bool> {
        Ok(self.option(ALLOW_LIST_ONLY).await?.is_some_and(|value| value == "true"))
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
    async fn renew_lists_version(&mut self) -> Result<()> {
        self.set_option("lists_version", &rand::random::<u64>().to_string()).await
    }

    async fn change_list(&mut self, change: sql::Sql) -> Result<bool> {
        self.renew_lists_version().await?;
        Ok(change.run(self).await? > 0)
    }

    /// It takes the place of any that the pattern has.
    pub async fn set_rule(&mut self, pattern: &str, rule: Option<Rule>) -> Result<()> {
        let event = JournalEvent::BlockRule {
            pattern: pattern.to_owned(),
            in_force: rule.as_ref().is_some_and(|rule| !rule.allows),
        };
        self.entries.push(JournalEntry { reason: rule.as_ref().map(|rule| rule.reason.clone()), ..event.into() });
        self.change_list(sql!("DELETE FROM rules WHERE pattern = $1", pattern)).await?;
        let Some(Rule { pattern, allows, reason, by, at, decision, overrides_from }) = rule else { return Ok(()) };
        let insert = "INSERT INTO rules (pattern, allows, reason, actor, at, decision_id, overrides_from) VALUES ($1, $2, $3, $4, $5, $6, $7)";
        sql!(insert, pattern, allows, reason, by, at, decision, overrides_from).run(self).await.map(drop)
    }

    pub async fn set_allow_list_only(&mut self, on: bool) -> Result<()> {
        self.renew_lists_version().await?;
        self.set_option(ALLOW_LIST_ONLY, &on.to_string()).await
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
