//! Who may do what. A service asks [`authorize`] before it takes any lock, so that someone who is refused holds nobody
//! up. If the thing can change hands meanwhile, it asks again under the lock.

mod lookup;
mod policy;

pub use self::policy::{Action, Resource, authorize, can, may_use_domain};
pub(crate) use self::{
    lookup::{
        current_actor, find_api_key, find_exact_links, find_link, find_link_again, find_upload, find_workspace,
        key_in_use, name_of_short_url, require_session_live, with_teams,
    },
    policy::require_scope,
    policy::{no_such_link, no_such_upload, require_domain_open, require_domain_usable},
};
