use jiff::Timestamp;
use linkwren_domain::{
    accounts::{Account, Email, Role},
    ids::AccountId,
};
use sqlx::FromRow;

use crate::db::{
    Conn, Result, StoreError, Tx,
    sql::{
        Sql, sql, {self},
    },
};

#[derive(FromRow)]
pub(crate) struct AccountRow {
    id: i64,
    email: String,
    role: String,
    created_at: i64,
    deactivated: bool,
    suspended: bool,
    signed_itself_up: bool,
    session_epoch: i64,
}

impl TryFrom<AccountRow> for Account {
    type Error = StoreError;

    fn try_from(row: AccountRow) -> Result<Self> {
        Ok(Self {
            id: row.id,
            email: row.email,
            role: sql::named(&row.role)?,
            created_at: sql::timestamp(row.created_at)?,
            deactivated: row.deactivated,
            suspended: row.suspended,
            signed_itself_up: row.signed_itself_up,
            session_epoch: row.session_epoch,
        })
    }
}

impl Conn {
    async fn one_account(&mut self, query: Sql) -> Result<Option<Account>> {
        query.optional::<AccountRow>(self).await?.map(Account::try_from).transpose()
    }

    pub async fn account(&mut self, id: AccountId) -> Result<Option<Account>> {
        self.one_account(sql!("SELECT * FROM accounts WHERE id = $1", id)).await
    }

    pub async fn account_by_email(&mut self, email: &Email) -> Result<Option<Account>> {
        self.one_account(sql!("SELECT * FROM accounts WHERE email = $1", email.as_str())).await
    }

    pub async fn password_hash(&mut self, id: AccountId) -> Result<String> {
        Ok(sql!("SELECT password_hash FROM accounts WHERE id = $1", id).one::<(String,)>(self).await?.0)
    }

    /// Accounts whose address holds `search`, in the order of their addresses.
    pub async fn accounts(&mut self, search: &str, after: &str, limit: usize) -> Result<Vec<Account>> {
        sql!(
            "SELECT * FROM accounts WHERE email > $1 AND email LIKE $2 ESCAPE '\\' ORDER BY email LIMIT $3",
            after,
            sql::containing(search),
            limit,
        )
        .all_as::<AccountRow, _>(self)
        .await
    }

    pub async fn has_accounts(&mut self) -> Result<bool> {
        Ok(sql!("SELECT id FROM accounts LIMIT 1").optional::<(i64,)>(self).await?.is_some())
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
        self.one_account(sql!(
            "INSERT INTO accounts (email, password_hash, role, created_at, signed_itself_up) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT DO NOTHING RETURNING *",
            email.as_str(),
            password_hash,
            role.as_str(),
            Timestamp::now(),
            signed_itself_up,
        ))
        .await
    }

    pub async fn update_account(&mut self, account: &Account) -> Result<()> {
        sql!(
            "UPDATE accounts SET role = $2, deactivated = $3, session_epoch = $4, suspended = $5 WHERE id = $1",
            account.id,
            account.role.as_str(),
            account.deactivated,
            account.session_epoch,
            account.suspended,
        )
        .run(self)
        .await
        .map(drop)
    }

    /// Also ends the account's sessions.
    pub async fn set_password(&mut self, id: AccountId, password_hash: &str) -> Result<Account> {
        sql!(
            "UPDATE accounts SET password_hash = $2, session_epoch = session_epoch + 1 WHERE id = $1 RETURNING *",
            id,
            password_hash,
        )
        .one::<AccountRow>(self)
        .await?
        .try_into()
    }
}
