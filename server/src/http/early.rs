use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

/// Whether a connection's requests are TLS early data, of a handshake that has not ended. Such a request gets the header
/// of RFC 8470, as it would from a proxy.
#[derive(Clone, Default)]
pub struct Early(Option<Arc<AtomicBool>>);

impl Early {
    pub fn begin() -> Self {
        Self(Some(Arc::new(true.into())))
    }

    pub fn end(&self) {
        self.0.iter().for_each(|is_early| is_early.store(false, Relaxed));
    }

    pub fn is_so(&self) -> bool {
        self.0.as_ref().is_some_and(|is_early| is_early.load(Relaxed))
    }
}
