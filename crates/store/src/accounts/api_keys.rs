use std::{collections::BTreeSet, time::Duration};

use futures_util::FutureExt;
use jiff::Timestamp;
use linkwren_domain::{
    accounts::{Account, ApiKey, KeyScope},
    ids::{AccountId, ApiKeyId, WorkspaceId},
    workspaces::{Membership, Workspace},
};

use super::records::account;
use crate::db::{BatchedRead, Batcher, Conn, Result, Row, Store, Tx, sql::sql};

const SELECT_KEY: &str = "SELECT k.*, COALESCE(k.team_id, k.account_id) AS workspace_id,
        CASE WHEN NOT a.is_service THEN a.email END AS holder_email
    FROM api_keys k JOIN accounts a ON a.id = k.account_id ";

#[derive(Clone)]
pub struct KeyHolder {
    pub(crate) secret_hash: Vec<u8>,
    pub account: Account,
    /// The team that the key acts in, if any.
    pub membership: Option<Membership>,
    pub scope: KeyScope,
    pub expires_at: Option<Timestamp>,
    pub last_used_at: Option<Timestamp>,
}

pub struct NewKey<'a> {
    pub holder: AccountId,
    pub team: Option<WorkspaceId>,
    pub secret_hash: &'a [u8],
    pub name: &'a str,
    pub hint: &'a str,
    pub scope: KeyScope,
    pub expires_at: Option<Timestamp>,
}

fn key_holder(row: &Row) -> Result<KeyHolder> {
    let membership = |id: WorkspaceId| -> Result<Membership> {
        let workspace = Workspace { id, name: row.get("team")?, suspension: row.get("suspension")? };
        Ok(Membership { workspace, role: row.get("member_role")? })
    };
    Ok(KeyHolder {
        secret_hash: row.get("secret_hash")?,
        account: account(row)?,
        membership: row.get::<Option<WorkspaceId>>("team_id")?.map(membership).transpose()?,
        scope: row.get("scope")?,
        expires_at: row.get("expires_at")?,
        last_used_at: row.get("last_used_at")?,
    })
}

fn api_key(row: &Row) -> Result<ApiKey> {
    Ok(ApiKey {
        id: row.get("id")?,
        holder: row.get("account_id")?,
        holder_email: row.get("holder_email")?,
        workspace: row.get("workspace_id")?,
        scope: row.get("scope")?,
        expires_at: row.get("expires_at")?,
        name: row.get("name")?,
        hint: row.get("hint")?,
        created_at: row.get("created_at")?,
        last_used_at: row.get("last_used_at")?,
    })
}

impl Conn {
    /// A team's key counts only while its holder is a member.
    pub(crate) async fn key_holders(&mut self, secret_hashes: &[[u8; 32]]) -> Result<Vec<KeyHolder>> {
        let mut query = sql!(
            "SELECT a.*, k.secret_hash, k.last_used_at, k.scope, k.expires_at, k.team_id,
                w.name AS team, w.suspension, m.role AS member_role
            FROM api_keys k JOIN accounts a ON a.id = k.account_id
                LEFT JOIN members m ON m.workspace_id = k.team_id AND m.account_id = k.account_id
                LEFT JOIN workspaces w ON w.id = m.workspace_id
            WHERE (k.team_id IS NULL OR w.id IS NOT NULL) AND k.secret_hash IN "
        );
        query.list(BTreeSet::from_iter(secret_hashes).into_iter().map(|hash| &hash[..]));
        query.all(self, key_holder).await
    }

    pub async fn api_key_by_hash(&mut self, secret_hash: &[u8]) -> Result<Option<ApiKey>> {
        let mut query = sql!(SELECT_KEY, secret_hash);
        query.push("WHERE k.secret_hash = $1");
        query.optional(self, api_key).await
    }

    /// All that act in a workspace, the newest first.
    pub async fn api_keys(&mut self, workspace: WorkspaceId) -> Result<Vec<ApiKey>> {
        let mut query = sql!(SELECT_KEY, workspace);
        query.push(if workspace.is_team() {
            "WHERE k.team_id = $1"
        } else {
            "WHERE k.account_id = $1 AND k.team_id IS NULL"
        });
        query.push(" ORDER BY k.id DESC");
        query.all(self, api_key).await
    }

    pub async fn api_key(&mut self, id: ApiKeyId) -> Result<Option<ApiKey>> {
        let mut query = sql!(SELECT_KEY, id);
        query.push("WHERE k.id = $1");
        query.optional(self, api_key).await
    }
}

impl Tx {
    pub async fn insert_key(&mut self, key: NewKey<'_>) -> Result<()> {
        let NewKey { holder, team, secret_hash, name, hint, scope, expires_at } = key;
        let insert =
            "INSERT INTO api_keys (account_id, team_id, secret_hash, name, hint, scope, expires_at, created_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
        let insert = sql!(insert, holder, team, secret_hash, name, hint, scope.as_str(), expires_at, Timestamp::now());
        insert.run(self).await.map(drop)
    }

    pub async fn note_key_use(&mut self, secret_hash: &[u8], at: Timestamp) -> Result<()> {
        sql!("UPDATE api_keys SET last_used_at = $2 WHERE secret_hash = $1", secret_hash, at).run(self).await.map(drop)
    }

    pub async fn delete_key(&mut self, id: ApiKeyId) -> Result<()> {
        sql!("DELETE FROM api_keys WHERE id = $1", id).run(self).await.map(drop)
    }
}

impl Store {
    /// Finds API keys by their hashes.
    pub fn key_reader(&self) -> Batcher<[u8; 32], Option<KeyHolder>> {
        let read: BatchedRead<[u8; 32], KeyHolder> = BatchedRead {
            connect: |store| store.read().boxed(),
            read: |conn, hashes| conn.key_holders(hashes).boxed(),
            pick: |holders, hash| holders.iter().find(|holder| holder.secret_hash == hash).cloned(),
            timeout: Duration::from_secs(5),
        };
        read.start(self, 1)
    }
}
