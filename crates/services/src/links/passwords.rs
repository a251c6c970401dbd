//! The passwords of links. They are hashed apart from those of accounts, so that neither kind waits for the other.

use std::{
    net::IpAddr,
    time::{Duration, Instant},
};

use linkwren_domain::{Error, Result, ids::LinkId, links::LinkFields};
use quick_cache::sync::Cache;

use crate::{
    fair_share::FairShare,
    passwords::Passwords,
    rate_limit::{KEYS_REMEMBERED, MINUTE, Network},
};

const WRONG_PER_MINUTE: u32 = 10;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct LinkPasswords {
    hasher: Passwords,
    /// How many were wrong, and when the first was. A rate limiter would also count the tries that were right.
    wrong: Cache<(Network, LinkId), (u32, Instant)>,
    /// One check at a time for each address, and for each link. Those who have guessed wrong there queue apart.
    address_turns: FairShare<Network>,
    link_turns: FairShare<(LinkId, bool)>,
}

impl LinkPasswords {
    pub(super) fn new() -> Self {
        Self {
            hasher: Passwords::new(),
            wrong: Cache::new(KEYS_REMEMBERED),
            address_turns: FairShare::new(1, LONGEST_WAIT, "Too many tries at once."),
            link_turns: FairShare::new(1, LONGEST_WAIT, "Many people are opening this link right now."),
        }
    }

    /// Refuses a visitor whose password is not the one that `hash` is of.
    pub async fn admit(&self, link: LinkId, address: IpAddr, password: &str, hash: String) -> Result<()> {
        let guesser = (Network::from(address), link);
        let _address_turn = self.address_turns.turn(guesser.0).await?;
        let known = self.wrong.get(&guesser);
        let (wrong, since) = known.filter(|(_, since)| since.elapsed() < MINUTE).unwrap_or((0, Instant::now()));
        if wrong >= WRONG_PER_MINUTE {
            return Err(Error::rate_limited("Too many wrong passwords.", MINUTE.saturating_sub(since.elapsed())));
        }
        let _link_turn = self.link_turns.turn((link, known.is_some())).await?;
        // Beforehand, so that hanging up does not make a guess free.
        self.wrong.insert(guesser, (wrong + 1, since));
        let matches = self.matches(password, hash).await;
        match (&matches, known) {
            (Ok(false), _) => return Err(Error::forbidden("That is not the password.")),
            (_, Some(before)) => self.wrong.insert(guesser, before),
            (_, None) => drop(self.wrong.remove(&guesser)),
        }
        matches.map(drop)
    }

    pub(super) async fn matches(&self, password: &str, hash: String) -> Result<bool> {
        self.hasher.verify(password, Some(hash)).await
    }

    /// If they hold a new password.
    pub(super) async fn hash_in(&self, fields: &mut LinkFields) -> Result<()> {
        if let Some(password) = fields.password().map(str::to_owned) {
            fields.set_password_hash(self.hasher.hash_any(password).await?);
        }
        Ok(())
    }
}
