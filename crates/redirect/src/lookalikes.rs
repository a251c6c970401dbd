//! Keeps the scanner filter told of the imported codes and free aliases that have the shape of generated ones.

use std::sync::Arc;

use fastbloom::AtomicBloomFilter;
use linkwren_store::{Conn, Lookalike, Result};

const FIRST_CAPACITY: usize = 50_000;
/// It takes 46 MB. Beyond it, more and more guesses reach the store.
const LAST_CAPACITY: usize = FIRST_CAPACITY * 512;
const PAGE: usize = 5000;

pub(crate) struct Lookalikes {
    pub codes: Arc<AtomicBloomFilter>,
    capacity: usize,
    count: usize,
    last: Lookalike,
    /// All that were announced up to this change are in.
    complete_at: Option<i64>,
}

impl Lookalikes {
    pub fn new() -> Self {
        Self::with_capacity(FIRST_CAPACITY)
    }

    fn with_capacity(capacity: usize) -> Self {
        let codes = Arc::new(AtomicBloomFilter::with_false_pos(0.001).expected_items(capacity));
        Self { codes, capacity, count: 0, last: Lookalike::default(), complete_at: None }
    }

    /// Reads one page, so that the feed is never held up. Returns whether all up to change `seq` are in.
    pub async fn catch_up(&mut self, conn: &mut Conn, seq: i64) -> Result<bool> {
        if self.complete_at != Some(seq) {
            let mut page = conn.lookalikes_after(&self.last, PAGE).await?;
            page.iter().for_each(|(_, code)| _ = self.codes.insert(code.as_str()));
            self.count += page.len();
            self.complete_at = (page.len() < PAGE).then_some(seq);
            self.last = page.pop().unwrap_or(std::mem::take(&mut self.last));
            if self.count > self.capacity && self.capacity < LAST_CAPACITY {
                *self = Self::with_capacity(self.capacity * 8);
            }
        }
        Ok(self.complete_at.is_some())
    }
}
