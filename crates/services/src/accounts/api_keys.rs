//! API keys: random, stored hashed, and shown once.

use jiff::{SignedDuration, Timestamp, civil::Date};
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Actor, ApiKey, KeyScope, Role},
    audit::Topic,
    ids::{AccountId, ApiKeyId},
    text,
    workspaces::MemberRole,
};
use linkwren_store::{KeyHolder, Lock, NewKey, Store, Tx};

use super::Accounts;
use crate::{
    access::{Action, Resource, authorize, can, current_actor, find_api_key, key_in_use, require_session_live},
    audit::AuditContext,
    secret,
};

/// For one person in one workspace, and for all in a team together.
const MAX_KEYS: usize = 100;
const MAX_TEAM_KEYS: usize = 1000;
const MAX_NAME: usize = 100;
/// The end of a key that is kept, to tell it from the others.
const HINT_LENGTH: usize = 4;
/// How exact "last used" is. Noting every use would turn each read into a write.
const USE_NOTED_EVERY: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, Copy, Default)]
pub struct KeyOptions {
    pub scope: KeyScope,
    /// The last day on which it works.
    pub expires_on: Option<Date>,
    /// It belongs to the team, and to no person.
    pub is_service: bool,
}

impl Accounts {
    pub async fn authenticate_key(&self, key: &str) -> Result<Actor> {
        let refuse = |message: &str| Error::new(ErrorKind::Unauthenticated, message);
        let (hash, now) = (secret::digest(key), Timestamp::now());
        let holder = self.key_reader.submit(hash).await?;
        let KeyHolder { account, membership, scope, expires_at, last_used_at, .. } =
            holder.ok_or_else(|| refuse("This API key is unknown, or was revoked."))?;
        if let Some(state) = account.blocked_reason() {
            return Err(refuse(&format!("The account that owns this API key is {state}.")));
        }
        if let Some(at) = expires_at.filter(|at| *at <= now) {
            return Err(refuse(&format!("This API key expired at {at}. Make a new one.")));
        }
        if last_used_at.is_none_or(|at| at.duration_until(now) > USE_NOTED_EVERY) {
            tokio::spawn(note_use(self.store.clone(), hash, now));
        }
        let actor = Actor { key_scope: Some(scope), key_hash: Some(hash), ..account.actor() };
        Ok(match membership {
            // A site role would reach beyond the team.
            Some(team) => {
                Actor { role: Role::Creator, workspace: team.workspace.clone(), memberships: [team].into(), ..actor }
            }
            None => actor,
        })
    }

    /// The actor's own in their workspace. Whoever manages a team gets all of its keys.
    pub async fn api_keys(&self, actor: &Actor) -> Result<Vec<ApiKey>> {
        let (workspace, here) = (actor.workspace.id, Resource::Workspace(actor.workspace.id));
        let manages = workspace.is_team() && can(actor, Action::ManageTeam, here);
        if !manages {
            authorize(actor, Action::ManageApiKeys, here)?;
        }
        let keys = self.store.read().await?.api_keys(workspace).await?;
        Ok(keys.into_iter().filter(|key| manages || key.holder == actor.id).collect())
    }

    fn end_of(&self, day: Date) -> Result<Timestamp> {
        let end = day.tomorrow().and_then(|next| self.config.time_zone.to_timestamp(next.at(0, 0, 0, 0)));
        let end = end.map_err(|_| Error::invalid("expires", "For a key that never expires, give no day."))?;
        (end > Timestamp::now())
            .then_some(end)
            .ok_or_else(|| Error::invalid("expires", "That day is over. Choose a later one."))
    }

    /// Returns the key, which acts in the actor's workspace. It cannot be read again.
    pub async fn create_api_key(
        &self,
        actor: &Actor,
        name: &str,
        options: KeyOptions,
        password: &str,
    ) -> Result<String> {
        Ok(self.issue_api_key(actor, name, options, password).await?.0)
    }

    /// With what is kept of it. A key that is made with a key does not outlast that one.
    pub async fn issue_api_key(
        &self,
        actor: &Actor,
        name: &str,
        options: KeyOptions,
        password: &str,
    ) -> Result<(String, ApiKey)> {
        if actor.is_service {
            return Err(Error::forbidden("A service key cannot make other keys. Use a person's."));
        }
        let (workspace, here) = (actor.workspace.id, Resource::Workspace(actor.workspace.id));
        let action = if options.is_service { Action::ManageTeam } else { Action::ManageApiKeys };
        authorize(actor, action, here)?;
        let name = text::line("name", name, MAX_NAME)?
            .ok_or_else(|| Error::invalid("name", "Name the key after what will use it."))?;
        let expires_at = options.expires_on.map(|day| self.end_of(day)).transpose()?;
        if actor.key_scope.is_some() {
            self.changes.check_rate(&actor.id).await?;
        }
        self.reconfirm(actor, password).await?;
        let key = format!("lw_{}", secret::generate());
        let hint = &key[key.len() - HINT_LENGTH..];
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        // Again, or someone who has just left could keep a key.
        authorize(&current_actor(&mut tx, actor.id).await?, action, here)?;
        require_session_live(&mut tx, actor).await?;
        let parent = key_in_use(&mut tx, actor).await?;
        let expires_at = expires_at.into_iter().chain(parent.as_ref().and_then(|key| key.expires_at)).min();
        let holder =
            if options.is_service { self.add_service_account(&mut tx, actor, &name, hint).await? } else { actor.id };
        let keys = tx.api_keys(workspace).await?;
        if keys.len() >= MAX_TEAM_KEYS || keys.iter().filter(|key| key.holder == holder).count() >= MAX_KEYS {
            let limit = format!("An account has at most {MAX_KEYS} keys in a workspace, and a team {MAX_TEAM_KEYS}.");
            return Err(Error::invalid("name", format!("{limit} Revoke one first.")));
        }
        let (team, secret_hash) = (workspace.is_team().then_some(workspace), &secret::digest(&key));
        tx.insert_key(NewKey { holder, team, secret_hash, name: &name, hint, scope: options.scope, expires_at })
            .await?;
        let whose = if options.is_service { &actor.workspace.name } else { &actor.name };
        let means = parent.map(|key| format!(", with the key lw_…{}", key.hint)).unwrap_or_default();
        let about = format!("lw_…{hint}, of scope {}, for {whose}{means}", options.scope);
        // The command line acts as the holder.
        let operator = Actor::operator();
        let by = if actor.address.is_some() { actor } else { &operator };
        AuditContext::by(by, &about).about(Topic::Key).within(workspace).record(&mut tx, "made the key", &name).await?;
        let made = tx.api_keys(workspace).await?.into_iter().filter(|it| it.holder == holder).max_by_key(|it| it.id);
        let made = made.ok_or_else(|| Error::conflict("The key could not be saved. Try again."))?;
        tx.commit().await?;
        Ok((key, made))
    }

    /// Links name it as their creator, and a moderator can suspend it. It is trusted no more than whoever made it.
    async fn add_service_account(&self, tx: &mut Tx, actor: &Actor, name: &str, hint: &str) -> Result<AccountId> {
        if !actor.workspace.id.is_team() {
            return Err(Error::invalid("workspace", "Only a team has service keys."));
        }
        let name = format!("{name} (service key {hint})");
        let account = tx.insert_service_account(&name, actor.signed_up_at.is_some()).await?;
        let account = account.ok_or_else(|| Error::conflict("The key could not be named. Try again."))?;
        tx.set_member(actor.workspace.id, account.id, MemberRole::Editor).await?;
        Ok(account.id)
    }

    pub async fn revoke_api_key(&self, actor: &Actor, id: ApiKeyId) -> Result<()> {
        let key = find_api_key(&mut self.store.read().await?, actor, id).await?;
        let mut tx = self.store.begin().await?;
        tx.delete_key(key.id).await?;
        let about = format!("lw_…{}", key.hint);
        AuditContext::by(actor, &about)
            .about(Topic::Key)
            .within(key.workspace)
            .record(&mut tx, "revoked the key", &key.name)
            .await?;
        if key.holder_email.is_none() {
            tx.remove_member(key.workspace, key.holder).await?;
        }
        Ok(tx.commit().await?)
    }
}

async fn note_use(store: Store, hash: [u8; 32], at: Timestamp) -> linkwren_store::Result<()> {
    let mut tx = store.begin().await?;
    tx.note_key_use(&hash, at).await?;
    tx.commit().await
}
