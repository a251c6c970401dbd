//! Searches, reports and exports: reads whose cost grows with the data.

use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use linkwren_domain::{Result, ids::AccountId};
use linkwren_store::{Conn, Store};
use tokio::sync::OwnedSemaphorePermit;

use crate::fair_share::FairShare;

/// Fewer than there are connections for them, so that one account never has them all.
const TURNS: usize = 2;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// Whose share a read comes out of.
#[derive(Clone, Copy)]
pub(crate) enum Reader {
    Account(AccountId),
    /// All who hold one of this account's share links. Together they have one of its turns.
    GuestOf(AccountId),
}

pub(crate) struct SlowReads {
    store: Store,
    accounts: FairShare<AccountId>,
    guests: FairShare<AccountId>,
}

/// A connection with a time limit. Hold only one at a time.
pub(crate) struct SlowConn {
    conn: Conn,
    _turns: (OwnedSemaphorePermit, Option<OwnedSemaphorePermit>),
}

impl SlowReads {
    pub fn new(store: Store) -> Self {
        let share = |turns: usize| FairShare::new(turns, LONGEST_WAIT, "Too many searches and reports at once.");
        Self { store, accounts: share(TURNS), guests: share(1) }
    }

    pub async fn connect(&self, reader: Reader) -> Result<SlowConn> {
        let (account, as_guest) = match reader {
            Reader::Account(account) => (account, None),
            Reader::GuestOf(account) => (account, Some(self.guests.turn(account).await?)),
        };
        let turn = self.accounts.turn(account).await?;
        Ok(SlowConn { conn: self.store.read_slow().await?, _turns: (turn, as_guest) })
    }

    pub async fn for_account(&self, account: AccountId) -> Result<SlowConn> {
        self.connect(Reader::Account(account)).await
    }
}

impl Deref for SlowConn {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.conn
    }
}

impl DerefMut for SlowConn {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.conn
    }
}
