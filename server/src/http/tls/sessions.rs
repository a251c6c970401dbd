//! The sessions of the short hosts. Each can be taken once, so early data that is sent again is not accepted.

use std::collections::HashMap;

use parking_lot::Mutex;
use rustls::server::StoresServerSessions;

/// Two of them take about 15 MiB.
const GENERATION: usize = 28_000;

/// The newer and the older. rustls's own store searches them all at each resumption.
#[derive(Default)]
pub(super) struct Sessions(Mutex<[HashMap<Vec<u8>, Vec<u8>>; 2]>);

impl std::fmt::Debug for Sessions {
    fn fmt(&self, to: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        to.write_str("Sessions")
    }
}

impl StoresServerSessions for Sessions {
    fn put(&self, id: Vec<u8>, session: Vec<u8>) -> bool {
        let mut generations = self.0.lock();
        if generations[0].len() >= GENERATION {
            generations.swap(0, 1);
            generations[0].clear();
        }
        generations[0].insert(id, session);
        true
    }

    fn get(&self, id: &[u8]) -> Option<Vec<u8>> {
        self.0.lock().iter().find_map(|generation| generation.get(id).cloned())
    }

    fn take(&self, id: &[u8]) -> Option<Vec<u8>> {
        self.0.lock().iter_mut().find_map(|generation| generation.remove(id))
    }

    fn can_cache(&self) -> bool {
        true
    }
}
