//! Every way in ends here, so that none can go round the second factor.

use std::{net::IpAddr, sync::Arc};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Account, Actor},
    audit::{Topic, network_of},
    ids::AccountId,
    sessions::{PendingSignIn, Session, SignInMethod},
    text::count,
    user_agent::{Person, UNKNOWN},
};
use linkwren_store::{Conn, Tx};

use super::{
    Accounts,
    records::{require_active, require_own_account},
};
use crate::{
    access::with_teams,
    audit::{AuditContext, SOMEONE},
    secret,
};

const CODE_DUE_WITHIN: SignedDuration = SignedDuration::from_mins(10);

/// A browser that is signing in.
#[derive(Clone)]
pub struct Client {
    pub address: IpAddr,
    pub user_agent: String,
    /// The secret that it was given at an earlier sign-in.
    pub browser: Option<String>,
}

/// What the browser's session is to hold from now on.
#[derive(Clone)]
pub enum SignIn {
    /// With any secret for the browser to keep.
    Done(Session, Option<String>),
    NeedsCode(PendingSignIn),
}

pub struct Resumed {
    pub actor: Actor,
    /// They can do nothing until they have set up a second factor.
    pub must_enrol: bool,
}

pub struct ListedSession {
    /// It names the session, and opens nothing.
    pub handle: String,
    pub session: Session,
    pub is_current: bool,
}

fn describe(user_agent: &str) -> Option<String> {
    let Person { browser, system, .. } = Person::read(&user_agent.to_ascii_lowercase());
    (browser != UNKNOWN && system != UNKNOWN).then(|| format!("{browser} on {system}"))
}

pub(super) fn needs_provider() -> Error {
    Error::forbidden("Your groups at the provider give you a role here, so sign in with single sign-on.")
}

/// After a change that made the account forget its browsers.
pub(super) async fn keep_browser(tx: &mut Tx, actor: &Actor) -> Result<()> {
    match actor.session.as_ref().and_then(|session| session.browser_hash) {
        Some(hash) => Ok(tx.remember_browser(actor.id, &hash).await?),
        None => Ok(()),
    }
}

impl Accounts {
    /// With a password, someone could keep what a group gave long after they had left it.
    pub(super) async fn needs_provider(
        &self,
        conn: &mut Conn,
        account: &Account,
        method: SignInMethod,
    ) -> Result<bool> {
        Ok(method == SignInMethod::Password
            && self.provider.is_some()
            && (account.own_role.is_some() || !conn.group_memberships(account.id).await?.is_empty()))
    }

    /// For someone who has passed the first step.
    pub(super) async fn admit(&self, account: Account, method: SignInMethod, client: &Client) -> Result<SignIn> {
        let account = require_active(account)?;
        if self.needs_provider(&mut self.store.read().await?, &account, method).await? {
            return Err(needs_provider());
        }
        if !account.has_second_factor {
            return self.start_session(&account, method, client).await;
        }
        let until = Timestamp::now() + CODE_DUE_WITHIN;
        Ok(SignIn::NeedsCode(PendingSignIn { id: account.id, epoch: account.session_epoch, method, until }))
    }

    /// The second step.
    pub async fn complete_sign_in(
        &self,
        pending: Option<PendingSignIn>,
        code: &str,
        client: &Client,
    ) -> Result<SignIn> {
        let too_late = || Error::new(ErrorKind::Unauthenticated, "This took too long. Sign in again.");
        let pending = pending.filter(|pending| Timestamp::now() < pending.until).ok_or_else(too_late)?;
        let account = self.store.read().await?.account(pending.id).await?;
        let account = require_active(account.filter(|it| it.session_epoch == pending.epoch).ok_or_else(too_late)?)?;
        self.require_code(&account, code, client).await?;
        self.start_session(&account, pending.method, client).await
    }

    /// For someone who has passed [`Self::require_code`], or has no second factor.
    pub(super) async fn start_session(
        &self,
        account: &Account,
        method: SignInMethod,
        client: &Client,
    ) -> Result<SignIn> {
        let (secret, now) = (client.browser.clone().unwrap_or_else(secret::generate), Timestamp::now());
        let mut tx = self.store.begin().await?;
        tx.remember_browser(account.id, &secret::digest(&secret)).await?;
        tx.commit().await?;
        let (network, browser) = (Some(network_of(client.address)), describe(&client.user_agent));
        let audit = AuditContext::new(&account.email, browser.as_deref().unwrap_or_default()).at(client.address);
        let means =
            format!("{}{}", method.in_words(), if account.has_second_factor { " and a second factor" } else { "" });
        self.trail.note(audit.about(Topic::SignIn).within(account.id), "signed in with", &means).await;
        let session = Session {
            id: account.id,
            epoch: account.session_epoch,
            renewed: now.as_second(),
            method,
            since: Some(now),
            network,
            browser,
            browser_hash: Some(secret::digest(&secret)),
        };
        Ok(SignIn::Done(session, Some(secret)))
    }

    /// The one session that outlives a change which has ended the others.
    pub(super) fn keep_session(actor: &Actor, account: &Account) -> Option<SignIn> {
        let session = Session::clone(actor.session.as_ref()?);
        Some(SignIn::Done(Session { epoch: account.session_epoch, ..session }, None))
    }

    /// `action` is followed by the account's address. What was typed for an unknown one is not kept, as it may be a password.
    pub(super) async fn note_failure(
        &self,
        account: Option<&Account>,
        action: &'static str,
        cause: &str,
        address: Option<IpAddr>,
    ) {
        let audit = AuditContext::new(SOMEONE, cause).at(address).about(Topic::SignIn);
        match account {
            Some(account) => self.trail.note(audit.within(account.id), action, &account.email).await,
            None => self.trail.note(audit, action, "an unknown account").await,
        }
    }

    /// Whose allowance a guess comes out of. A browser in which the account has signed in has its own, so a stranger cannot use it up.
    pub(super) async fn guesser(&self, email: &str, account: Option<AccountId>, client: &Client) -> Result<String> {
        let Some(browser) = &client.browser else { return Ok(email.to_owned()) };
        let is_known = self
            .store
            .read()
            .await?
            .is_known_browser(account.unwrap_or(AccountId(0)), &secret::digest(browser))
            .await?;
        Ok(if is_known { format!("{email} in {browser}") } else { email.to_owned() })
    }

    fn is_live(&self, session: &Session, account: &Account) -> bool {
        session.epoch == account.session_epoch
            && account.blocked_reason().is_none()
            && session.ends_at().is_none_or(|end| Timestamp::now() < end)
            && !(session.method == SignInMethod::Password && self.config.sign_in.refuses_passwords)
    }

    /// Who a session belongs to, unless it has been ended since.
    pub async fn resume_session(&self, session: Session, address: IpAddr) -> Result<Option<Resumed>> {
        let mut conn = self.store.read().await?;
        let Some(account) = conn.account(session.id).await?.filter(|it| self.is_live(&session, it)) else {
            return Ok(None);
        };
        if self.needs_provider(&mut conn, &account, session.method).await? {
            return Ok(None);
        }
        let actor = Actor {
            session: Some(Arc::new(session)),
            address: Some(address),
            ..with_teams(&mut conn, &account).await?
        };
        Ok(Some(Resumed { actor, must_enrol: !account.has_second_factor && self.is_factor_required(&mut conn).await? }))
    }

    /// The current one first, and then the newest. `current` is the hash of its id.
    pub async fn sessions(&self, actor: &Actor, current: &[u8]) -> Result<Vec<ListedSession>> {
        require_own_account(actor)?;
        let mut conn = self.store.read().await?;
        let (account, stored) = (conn.account(actor.id).await?, conn.sessions_of(actor.id).await?);
        let listed = stored.into_iter().filter_map(|(hash, data)| {
            let session = serde_json::from_value(
                serde_json::from_str::<serde_json::Value>(&data).ok()?.get(Session::KEY)?.clone(),
            )
            .ok()?;
            let listed =
                ListedSession { handle: BASE64_URL_SAFE_NO_PAD.encode(&hash), is_current: hash == current, session };
            self.is_live(&listed.session, account.as_ref()?).then_some(listed)
        });
        let mut listed: Vec<ListedSession> = listed.collect();
        listed.sort_by_key(|it| std::cmp::Reverse((it.is_current, it.session.since)));
        Ok(listed)
    }

    /// One of the others, or with a blank handle all of them. Returns how many it ended.
    pub async fn end_sessions(&self, actor: &Actor, current: &[u8], handle: &str) -> Result<usize> {
        let mut ending = self.sessions(actor, current).await?;
        ending.retain(|it| !it.is_current && (handle.is_empty() || it.handle == handle));
        if !ending.is_empty() {
            self.changes.check_rate(&actor.id).await?;
            let mut tx = self.store.begin().await?;
            for hash in ending.iter().filter_map(|it| BASE64_URL_SAFE_NO_PAD.decode(&it.handle).ok()) {
                tx.delete_session(&hash).await?;
            }
            let audit = AuditContext::by(actor, "").about(Topic::SignIn).within(actor.id);
            audit.record(&mut tx, "ended", &count(ending.len() as u64, "session")).await?;
            tx.commit().await?;
        }
        Ok(ending.len())
    }
}
