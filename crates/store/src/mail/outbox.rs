use jiff::Timestamp;
use linkwren_domain::ids::AccountId;

use crate::db::{Conn, Result, Tx, sql::sql};

pub struct NewMail<'a> {
    pub recipient: &'a str,
    /// The same for all the spellings that are likely to reach one person.
    pub mailbox: &'a str,
    pub kind: &'a str,
    /// The account that caused it, if that has a limit.
    pub sender: Option<AccountId>,
    pub letter: String,
}

pub struct QueuedMail {
    pub id: i64,
    pub recipient: String,
    pub letter: String,
    pub queued_at: Timestamp,
    pub attempts: i64,
}

impl Conn {
    pub async fn count_mail_to(&mut self, mailbox: &str, kind: &str, since: Timestamp) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM outbox WHERE mailbox = $1 AND kind = $2 AND queued_at > $3", mailbox, kind, since)
            .number(self)
            .await
    }

    pub async fn count_mail_by(&mut self, sender: AccountId, since: Timestamp) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM outbox WHERE sender_id = $1 AND queued_at > $2", sender, since).number(self).await
    }

    pub async fn count_unsent_mail(&mut self) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM outbox WHERE due_at IS NOT NULL").number(self).await
    }

    pub async fn next_due_mail(&mut self) -> Result<Option<QueuedMail>> {
        let query = sql!("SELECT * FROM outbox WHERE due_at <= $1 ORDER BY due_at LIMIT 1", Timestamp::now());
        query
            .optional(self, |row| {
                Ok(QueuedMail {
                    id: row.get("id")?,
                    recipient: row.get("recipient")?,
                    letter: row.get("letter")?,
                    queued_at: row.get("queued_at")?,
                    attempts: row.get("attempts")?,
                })
            })
            .await
    }
}

impl Tx {
    pub async fn queue_mail(
        &mut self,
        NewMail { recipient, mailbox, kind, sender, letter }: NewMail<'_>,
    ) -> Result<()> {
        let insert = "INSERT INTO outbox (recipient, mailbox, kind, sender_id, letter, queued_at, due_at) VALUES ($1, $2, $3, $4, $5, $6, $6)";
        sql!(insert, recipient, mailbox, kind, sender, letter, Timestamp::now()).run(self).await.map(drop)
    }

    pub async fn retry_mail(&mut self, id: i64, at: Timestamp) -> Result<()> {
        sql!("UPDATE outbox SET due_at = $2, attempts = attempts + 1 WHERE id = $1", id, at).run(self).await.map(drop)
    }

    pub async fn finish_mail(&mut self, id: i64) -> Result<()> {
        sql!("UPDATE outbox SET due_at = NULL, letter = NULL WHERE id = $1", id).run(self).await.map(drop)
    }
}
