use jiff::Timestamp;
use linkwren_domain::{
    accounts::{Account, Email, Note, Role},
    ids::AccountId,
    moderation::Subject,
};

use crate::{
    db::{
        Conn, Result, Row, Tx,
        sql::{self, sql},
    },
    journal::{JournalEntry, JournalEvent},
};

pub(crate) fn account(row: &Row) -> Result<Account> {
    Ok(Account {
        id: row.get("id")?,
        email: row.get("email")?,
        role: row.get("role")?,
        created_at: row.get("created_at")?,
        deactivated: row.get("deactivated")?,
        suspended: row.get("suspended")?,
        signed_itself_up: row.get("signed_itself_up")?,
        session_epoch: row.get("session_epoch")?,
        is_service: row.get("is_service")?,
        time_zone: row.get("time_zone")?,
        is_proven: row.get("is_proven")?,
        has_password: !row.get::<String>("password_hash")?.is_empty(),
        has_second_factor: row.get::<Option<Vec<u8>>>("totp_secret")?.is_some(),
        own_role: row.get("own_role")?,
        muted: row.get::<String>("muted")?.split(' ').filter_map(|note| note.parse().ok()).collect(),
    })
}

impl Conn {
    pub async fn account(&mut self, id: AccountId) -> Result<Option<Account>> {
        sql!("SELECT * FROM accounts WHERE id = $1", id).optional(self, account).await
    }

    pub async fn account_by_email(&mut self, email: &Email) -> Result<Option<Account>> {
        self.account_named(email.as_str()).await
    }

    /// That of a service key too.
    pub async fn account_named(&mut self, name: &str) -> Result<Option<Account>> {
        sql!("SELECT * FROM accounts WHERE email = $1", name).optional(self, account).await
    }

    pub async fn password_hash(&mut self, id: AccountId) -> Result<String> {
        sql!("SELECT password_hash FROM accounts WHERE id = $1", id).scalar(self).await
    }

    /// Accounts whose address holds `search`, in the order of their addresses.
    pub async fn accounts(&mut self, search: &str, after: &str, limit: usize) -> Result<Vec<Account>> {
        sql!(
            "SELECT * FROM accounts WHERE NOT is_service AND email > $1 AND email LIKE $2 ESCAPE '\\' ORDER BY email LIMIT $3",
            after,
            sql::containing(search),
            limit,
        )
        .all(self, account)
        .await
    }

    /// Those of service keys too, in the order of their ids.
    pub async fn accounts_after(&mut self, after: AccountId, limit: usize) -> Result<Vec<Account>> {
        sql!("SELECT * FROM accounts WHERE id > $1 ORDER BY id LIMIT $2", after, limit).all(self, account).await
    }

    pub async fn has_accounts(&mut self) -> Result<bool> {
        Ok(sql!("SELECT id FROM accounts LIMIT 1").optional_scalar::<AccountId>(self).await?.is_some())
    }

    pub async fn active_admins(&mut self) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM accounts WHERE role = 'admin' AND NOT deactivated AND NOT suspended")
            .number(self)
            .await
    }
}

impl Tx {
    /// `None` if the address has an account already.
    pub async fn insert_account(
        &mut self,
        email: &Email,
        password_hash: &str,
        role: Role,
        signed_itself_up: bool,
    ) -> Result<Option<Account>> {
        sql!(
            "INSERT INTO accounts (email, password_hash, role, created_at, signed_itself_up) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT DO NOTHING RETURNING *",
            email.as_str(),
            password_hash,
            role.as_str(),
            Timestamp::now(),
            signed_itself_up,
        )
        .optional(self, account)
        .await
    }

    /// `None` if the name is taken.
    pub async fn insert_service_account(&mut self, name: &str, is_unvouched: bool) -> Result<Option<Account>> {
        let insert = "INSERT INTO accounts (email, password_hash, role, created_at, signed_itself_up, is_service)
            VALUES ($1, '', 'creator', $2, $3, TRUE) ON CONFLICT DO NOTHING RETURNING *";
        sql!(insert, name, Timestamp::now(), is_unvouched).optional(self, account).await
    }

    pub async fn update_account(&mut self, account: &Account) -> Result<()> {
        sql!(
            "UPDATE accounts SET role = $2, deactivated = $3, session_epoch = $4, own_role = $5, is_proven = $6 WHERE id = $1",
            account.id,
            account.role.as_str(),
            account.deactivated,
            account.session_epoch,
            account.own_role.map(Role::as_str),
            account.is_proven,
        )
        .run(self)
        .await
        .map(drop)
    }

    pub async fn set_time_zone(&mut self, id: AccountId, name: Option<&str>) -> Result<()> {
        sql!("UPDATE accounts SET time_zone = $2 WHERE id = $1", id, name).run(self).await.map(drop)
    }

    pub async fn set_muted(&mut self, id: AccountId, notes: &[Note]) -> Result<()> {
        let notes: Vec<&str> = notes.iter().map(|note| note.as_str()).collect();
        sql!("UPDATE accounts SET muted = $2 WHERE id = $1", id, notes.join(" ")).run(self).await.map(drop)
    }

    /// Stops or releases all the account's links with it, as one entry of the feed. `None` if that changes nothing.
    pub async fn set_suspended(&mut self, account: &Account, suspended: bool) -> Result<Option<i64>> {
        let update =
            "UPDATE accounts SET suspended = $2, session_epoch = session_epoch + $3 WHERE id = $1 AND suspended <> $2";
        if sql!(update, account.id, suspended, i64::from(suspended)).run(self).await? == 0 {
            return Ok(None);
        }
        let reason = self.ruling(&Subject::Account(account.id)).await?.map(|(_, reason)| reason);
        let event = JournalEvent::Suspension { email: account.email.clone(), suspended };
        self.entries.push(JournalEntry { reason, ..event.into() });
        self.publish(None, true).await.map(Some)
    }

    /// Also ends the account's sessions. An empty hash stands for no password.
    pub async fn set_password(&mut self, id: AccountId, password_hash: &str) -> Result<Account> {
        self.forget_browsers(id).await?;
        sql!(
            "UPDATE accounts SET password_hash = $2, session_epoch = session_epoch + 1 WHERE id = $1 RETURNING *",
            id,
            password_hash,
        )
        .one(self, account)
        .await
    }
}
