//! Accounts, and the ways into them: passwords, single sign-on, API keys and one-time links.

mod admin;
mod api_keys;
mod by_mail;
mod invitations;
mod oidc;
mod one_time_links;
mod preferences;
mod records;
mod redeem;
mod second_factor;
mod sessions;
mod sign_in;

use std::sync::Arc;

use linkwren_domain::ids::AccountId;
use linkwren_store::{Batcher, KeyHolder, Store};

use self::oidc::Provider;
pub use self::{
    admin::People,
    api_keys::KeyOptions,
    oidc::{Callback, OidcFlow},
    one_time_links::Issued,
    preferences::Profile,
    records::Credentials,
    redeem::{LinkOffer, TeamInvitation},
    second_factor::Enrolment,
    sessions::{Client, ListedSession, Resumed, SignIn},
};
pub(crate) use self::{invitations::invite_to_team, records::by_email};
use crate::{
    audit::Trail,
    config::Config,
    outbound::Outbound,
    passwords::Passwords,
    rate_limit::{HOUR, MINUTE, Network, RateLimit},
};

pub struct Accounts {
    store: Store,
    config: Arc<Config>,
    trail: Arc<Trail>,
    passwords: Passwords,
    provider: Option<Provider>,
    key_reader: Batcher<[u8; 32], Option<KeyHolder>>,
    sign_ins_by_address: RateLimit<Network>,
    /// These two go by [`Accounts::guesser`].
    password_guesses: RateLimit<String>,
    code_guesses: RateLimit<String>,
    /// A whole office may come at nine, from one address.
    provider_visits: RateLimit<Network>,
    sign_ups: RateLimit<Network>,
    reset_requests: RateLimit<Network>,
    /// Of keys, passwords, second factors and sessions. Each enters the audit log.
    changes: RateLimit<AccountId>,
}

impl Accounts {
    pub(crate) fn new(store: Store, config: Arc<Config>, outbound: Arc<Outbound>, trail: Arc<Trail>) -> Self {
        Self {
            passwords: Passwords::new(),
            provider: config.sign_in.oidc.clone().map(|oidc| Provider::new(oidc, &config.urls, outbound)),
            key_reader: store.key_reader(),
            sign_ins_by_address: RateLimit::new(&store, 30, MINUTE, "Too many sign-ins from your address."),
            password_guesses: RateLimit::new(&store, 10, 5 * MINUTE, "Too many wrong passwords for this account."),
            code_guesses: RateLimit::new(&store, 10, HOUR, "Too many wrong codes for this account."),
            provider_visits: RateLimit::new(&store, 300, MINUTE, "Too many single sign-ons from your address."),
            sign_ups: RateLimit::new(&store, 5, HOUR, "Too many sign-ups from your address."),
            reset_requests: RateLimit::new(&store, 10, HOUR, "Too many reset links were asked for from your address."),
            changes: RateLimit::new(&store, 200, HOUR, "Too many changes to keys and ways of signing in.")
                .named("keys"),
            store,
            config,
            trail,
        }
    }
}
