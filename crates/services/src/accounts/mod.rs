//! Accounts, and the ways into them: passwords, API keys and one-time links.

mod admin;
mod api_keys;
mod one_time_links;
mod preferences;
mod records;
mod sign_in;

use std::sync::Arc;

use linkwren_domain::ids::AccountId;
use linkwren_store::{Batcher, KeyHolder, Store};

pub use self::{admin::People, api_keys::KeyOptions, one_time_links::TeamInvitation, records::Credentials};
pub(crate) use self::{one_time_links::invite_to_team, records::by_email};
use crate::{
    config::Config,
    passwords::Passwords,
    rate_limit::{HOUR, MINUTE, Network, RateLimit},
};

pub struct Accounts {
    store: Store,
    config: Arc<Config>,
    passwords: Passwords,
    key_reader: Batcher<[u8; 32], Option<KeyHolder>>,
    sign_ins_by_address: RateLimit<Network>,
    sign_ins_by_account: RateLimit<String>,
    sign_ups: RateLimit<Network>,
    /// Each leaves an account behind, for its links to name.
    service_keys: RateLimit<AccountId>,
}

impl Accounts {
    pub(crate) fn new(store: Store, config: Arc<Config>) -> Self {
        Self {
            passwords: Passwords::new(),
            key_reader: store.key_reader(),
            sign_ins_by_address: RateLimit::new(&store, 30, MINUTE, "Too many sign-ins from your address."),
            sign_ins_by_account: RateLimit::new(&store, 10, 5 * MINUTE, "Too many wrong passwords for this account."),
            sign_ups: RateLimit::new(&store, 5, HOUR, "Too many sign-ups from your address."),
            service_keys: RateLimit::new(&store, 100, HOUR, "Too many new service keys."),
            store,
            config,
        }
    }
}
