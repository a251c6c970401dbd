use std::{net::IpAddr, path::Path, sync::Arc};

use arc_swap::ArcSwapOption;
use maxminddb::{PathElement::Key, Reader};

use crate::error::{ClickError, Result};

/// Finds countries in an `.mmdb` file or, by default, in the regional registries' delegations, which are built in.
#[derive(Default)]
pub struct Countries(ArcSwapOption<Reader<Vec<u8>>>);

impl Countries {
    /// If the file cannot be read, what was loaded before stays.
    pub fn load(&self, path: &Path) -> Result<()> {
        let reader = Reader::open_readfile(path);
        let reader = reader.map_err(|error| ClickError::Other(format!("cannot read {}: {error}", path.display())))?;
        self.0.store(Some(Arc::new(reader)));
        Ok(())
    }

    /// `told` is what a trusted proxy said, and comes first.
    pub(super) fn of(&self, address: IpAddr, told: Option<[u8; 2]>) -> Option<Arc<str>> {
        let told = told.map(|code| code.map(|letter| letter.to_ascii_uppercase()));
        let reader = self.0.load();
        let code = match (&told, &*reader) {
            (Some(code), _) => str::from_utf8(code).ok()?,
            (None, None) => iptocc::country_code(address)?,
            (None, Some(reader)) => {
                // The layouts of MaxMind and DB-IP, and of IPinfo.
                let (record, layouts) = (
                    reader.lookup(address).ok()?,
                    [&[Key("country"), Key("iso_code")][..], &[Key("country_code")], &[Key("country")]],
                );
                layouts.iter().find_map(|path| record.decode_path::<&str>(path).ok().flatten())?
            }
        };
        // Proxies say XX or ZZ when they do not know, and T1 for Tor.
        let is_country =
            code.len() == 2 && code.bytes().all(|letter| letter.is_ascii_uppercase()) && !matches!(code, "XX" | "ZZ");
        is_country.then(|| code.into())
    }
}
