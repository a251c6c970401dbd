use linkwren_domain::{Error, Result};
use linkwren_store::{Space, Store};

/// Asked before anything is added that could wait.
pub(crate) fn require_space(store: &Store) -> Result<()> {
    match store.database_space() {
        _ if store.has_lost_its_file() => {
            Err(Error::unavailable("The server's database file is gone, so nothing new can be added for now."))
        }
        Space::Ample => Ok(()),
        _ => Err(Error::unavailable(
            "The server's disk is nearly full, so nothing new can be added for now. Existing links work.",
        )),
    }
}
