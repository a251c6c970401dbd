//! Giving all of an account's links to another: a stored job, done in short transactions.

use std::time::{Duration, Instant};

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Account, Actor},
    ids::AccountId,
    text::count,
};
use linkwren_store::{Conn, StoredHandOver};

use super::{Accounts, records::by_email};
use crate::{
    access::{Action, Resource, authorize, current_actor},
    audit::AuditContext,
};

/// How long the request that starts one works on it, and a worker before it turns to the next.
const STINT: Duration = Duration::from_secs(1);

pub struct HandOver {
    /// The new owner's address.
    pub to: String,
    pub moved: i64,
    pub total: i64,
    pub finished: bool,
    /// Why it finished early.
    pub stopped: Option<String>,
}

async fn is_handing_over(conn: &mut Conn, account: AccountId) -> Result<Option<AccountId>> {
    Ok(conn.hand_over(account).await?.filter(|job| !job.finished).map(|job| job.to))
}

async fn require_allowed(conn: &mut Conn, job: &StoredHandOver) -> Result<()> {
    authorize(&current_actor(conn, job.actor).await?, Action::ManageAccounts, Resource::Site)
        .map_err(|_| Error::forbidden("Whoever started it is no longer an admin."))?;
    if conn.account(job.from).await?.is_some_and(|from| from.suspended) {
        return Err(Error::conflict("This account is suspended. A moderator must reinstate it first."));
    }
    current_actor(conn, job.to).await.map(drop)
}

impl Accounts {
    /// Both accounts, and how many links there are to move, the deleted too.
    async fn parties(&self, actor: &Actor, from: &str, to: &str) -> Result<(Account, Account, i64)> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut conn = self.store.read().await?;
        let from = by_email(&mut conn, from).await?;
        let to = by_email(&mut conn, to).await.map_err(|error| error.on("to"))?;
        if to.id == from.id || to.blocked_reason().is_some() {
            return Err(Error::invalid("to", "Choose another account that is active."));
        }
        match conn.count_listings(from.id).await? {
            0 => Err(Error::conflict(format!("{} has no links left to hand over.", from.email))),
            total => Ok((from, to, total)),
        }
    }

    /// The question to ask first.
    pub async fn hand_over_impact(&self, actor: &Actor, from: &str, to: &str) -> Result<String> {
        let (from, to, total) = self.parties(actor, from, to).await?;
        let shares = match self.store.read().await?.count_shares(from.id).await? {
            0 => "None has a share link.".to_owned(),
            shares => format!("{} will stop working, and the new owner can make others.", count(shares, "share link")),
        };
        Ok(format!("This gives {} to {}, and cannot be undone. {shares}", count(total, "link"), to.email))
    }

    /// A few links have changed hands when this returns. With many, a worker goes on.
    pub async fn hand_over_links(&self, actor: &Actor, from: &str, to: &str) -> Result<HandOver> {
        let (from, to, total) = self.parties(actor, from, to).await?;
        let job = StoredHandOver {
            from: from.id,
            to: to.id,
            actor: actor.id,
            moved: 0,
            total,
            finished: false,
            stopped: None,
        };
        let mut tx = self.store.begin_change(false).await?;
        require_allowed(&mut tx, &job).await?;
        // Or links could go round in a circle for ever.
        if is_handing_over(&mut tx, to.id).await?.is_some() {
            return Err(
                Error::conflict("That account's own links are being handed over. Wait until they are.").on("to")
            );
        }
        match is_handing_over(&mut tx, from.id).await? {
            None => {
                tx.save_hand_over(&job).await?;
                let what = format!("{} to {}", count(total, "link"), to.email);
                AuditContext::new(&actor.name, &what)
                    .log(&mut tx, "handed over the links of", None, &from.email, None)
                    .await?;
            }
            Some(same) if same == to.id => {}
            Some(_) => return Err(Error::conflict("These links are being handed to someone else already.")),
        }
        tx.commit().await?;
        self.work_on_hand_over(from.id).await?;
        self.hand_over(actor, from.id).await?.ok_or_else(|| Error::not_found("There is no such hand-over."))
    }

    /// The latest from this account.
    pub async fn hand_over(&self, actor: &Actor, from: AccountId) -> Result<Option<HandOver>> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut conn = self.store.read().await?;
        let Some(StoredHandOver { to, moved, total, finished, stopped, .. }) = conn.hand_over(from).await? else {
            return Ok(None);
        };
        let to = conn.account(to).await?.map(|account| account.email).unwrap_or_default();
        Ok(Some(HandOver { to, moved, total: total.max(moved), finished, stopped }))
    }

    /// Returns when none is left.
    pub async fn finish_hand_overs(&self) -> Result<()> {
        loop {
            let accounts = self.store.read().await?.unfinished_hand_overs().await?;
            if accounts.is_empty() {
                return Ok(());
            }
            for from in accounts {
                self.work_on_hand_over(from).await?;
            }
        }
    }

    async fn work_on_hand_over(&self, from: AccountId) -> Result<()> {
        let began = Instant::now();
        while began.elapsed() < STINT {
            let mut tx = self.store.begin_change(true).await?;
            let Some(mut job) = tx.hand_over(from).await?.filter(|job| !job.finished) else { break };
            match require_allowed(&mut tx, &job).await {
                Ok(()) => {
                    let moved = tx.move_some_links(job.from, job.to).await?;
                    (job.moved, job.finished) = (job.moved + moved as i64, moved == 0);
                }
                Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                Err(refusal) => (job.finished, job.stopped) = (true, Some(refusal.message)),
            }
            tx.save_hand_over(&job).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
