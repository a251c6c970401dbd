//! Turns away guessed codes without asking the store.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use fastbloom::AtomicBloomFilter;
use linkwren_domain::links::{
    cipher::CodeCipher,
    code,
    counter::{Counter, READING_LASTS_MS},
};
use parking_lot::RwLock;

pub(crate) struct ScannerFilter {
    cipher: CodeCipher,
    /// Without a current one the filter lets everything pass.
    reading: RwLock<Option<Reading>>,
}

struct Reading {
    high_water_mark: i64,
    /// The imported codes and, in lower case, the free aliases, which lie anywhere in the code space.
    imported: Arc<AtomicBloomFilter>,
    until: Instant,
}

impl ScannerFilter {
    pub fn new(cipher: CodeCipher) -> Self {
        Self { cipher, reading: RwLock::new(None) }
    }

    /// `asked` is when the counter was asked for, and `now_ms` the database's time on answering.
    pub fn observe(&self, counter: Counter, now_ms: i64, asked: Instant, imported: Arc<AtomicBloomFilter>) {
        let until = asked + Duration::from_millis(READING_LASTS_MS as u64);
        *self.reading.write() = Some(Reading { high_water_mark: counter.high_water_mark(now_ms), imported, until });
    }

    pub fn switch_off(&self) {
        *self.reading.write() = None;
    }

    /// True only if no link can answer to what was typed.
    pub fn rejects(&self, typed: &str, now: Instant) -> bool {
        let bare = code::without_trailing_punctuation(typed);
        let is_beyond = |reading: &Reading| {
            now < reading.until
                && self.cipher.decode(bare).is_some_and(|value| value >= reading.high_water_mark)
                && !reading.imported.contains(bare)
                && !reading.imported.contains(bare.to_ascii_lowercase().as_str())
        };
        code::spellings(typed).next().is_none() || self.reading.read().as_ref().is_some_and(is_beyond)
    }
}

#[cfg(test)]
mod tests {
    use linkwren_domain::links::counter::{Lease, SPACE};
    use rand::prelude::*;

    use super::*;
    use crate::lookalikes::Lookalikes;

    const KEY: [u8; 32] = [9; 32];

    #[test]
    fn an_issued_code_is_never_rejected() {
        let mut rng = StdRng::seed_from_u64(3);
        let (cipher, filter) = (CodeCipher::new(&KEY), ScannerFilter::new(CodeCipher::new(&KEY)));
        let (start, mut now, mut counter) = (Instant::now(), 0, Counter { next: 1, alive_at: 0 });
        let mut checked = 0;
        for _ in 0..5000 {
            now += [1, 50, 300, 900, 120_000, 86_400_000].choose(&mut rng).unwrap();
            let instant = start + Duration::from_millis(now as u64);
            if rng.random_bool(0.5) {
                filter.observe(counter, now, instant, Lookalikes::new().codes);
            }
            if rng.random_bool(0.2) {
                counter.jump(now, rng.random());
            }
            if let Lease::Granted(block) = counter.lease(now) {
                let newest = cipher.encode(block.end - 1).unwrap();
                assert!(!filter.rejects(&newest, instant));
                assert!(!filter.rejects(&format!("{newest})."), instant));
                checked += 1;
            }
        }
        assert!(checked > 2000);
    }

    #[test]
    fn guesses_are_rejected_only_while_the_reading_is_fresh() {
        let mut rng = StdRng::seed_from_u64(4);
        let (cipher, filter, now) = (CodeCipher::new(&KEY), ScannerFilter::new(CodeCipher::new(&KEY)), Instant::now());
        let imported = Lookalikes::new().codes;
        imported.insert("Bitly77");
        filter.observe(Counter { next: 100_000_000, alive_at: 0 }, 0, now, imported);
        assert!(!filter.rejects("Bitly77).", now));
        assert!(filter.rejects("Bitly78", now));
        let guesses: Vec<String> = (0..1000).map(|_| cipher.encode(rng.random_range(0..SPACE)).unwrap()).collect();
        assert!(guesses.iter().filter(|guess| filter.rejects(guess, now)).count() >= 999);
        assert!(!guesses.iter().any(|guess| filter.rejects(guess, now + Duration::from_secs(2))));
        assert!(!filter.rejects("some-alias", now));
    }
}
