//! Counts the missing codes that people ask for, in a table of fixed size. A code that is asked for once, as a
//! scanner's are, never leaves it.

use std::hash::{BuildHasher, RandomState};

use linkwren_domain::{ids::DomainId, links::alias::MAX_LENGTH};
use linkwren_store::{MissedCode, Result, Store};
use parking_lot::Mutex;

const SLOTS: usize = 8192;
/// The most asked for, at each flush.
const MOST_WRITTEN: usize = 100;

#[derive(Clone)]
struct Slot {
    domain: DomainId,
    spelling: String,
    /// Its own visits, less those of other codes that wanted the slot.
    score: u32,
    unwritten: u32,
    is_repeated: bool,
}

impl Slot {
    fn is_due(&self) -> bool {
        self.is_repeated && self.unwritten > 0
    }
}

#[derive(Default)]
pub struct Misprints {
    hasher: RandomState,
    /// Empty until a code is missed.
    slots: Mutex<Vec<Slot>>,
}

impl Misprints {
    /// Whether someone could have meant a link by it. What probes for files and folders ask for is not.
    pub(crate) fn is_plausible(spelling: &str) -> bool {
        spelling.chars().count() <= MAX_LENGTH
            && spelling.starts_with(char::is_alphanumeric)
            && spelling.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
    }

    pub(crate) fn note(&self, domain: DomainId, spelling: &str) {
        let at = self.hasher.hash_one((domain, spelling)) as usize % SLOTS;
        let mut slots = self.slots.lock();
        slots.resize(SLOTS, Slot { domain, spelling: String::new(), score: 0, unwritten: 0, is_repeated: false });
        let slot = &mut slots[at];
        if slot.domain == domain && slot.spelling == spelling {
            (slot.score, slot.unwritten) = (slot.score.saturating_add(1), slot.unwritten.saturating_add(1));
            slot.is_repeated = true;
        } else if slot.score > 1 {
            slot.score -= 1;
        } else if !slot.is_due() {
            spelling.clone_into(&mut slot.spelling);
            (slot.domain, slot.score, slot.unwritten, slot.is_repeated) = (domain, 1, 1, false);
        }
    }

    fn take_due(&self) -> Vec<MissedCode> {
        let take = |slot: &mut Slot| MissedCode {
            domain: slot.domain,
            spelling: slot.spelling.clone(),
            visits: std::mem::take(&mut slot.unwritten).into(),
        };
        let mut due: Vec<MissedCode> = self.slots.lock().iter_mut().filter(|slot| slot.is_due()).map(take).collect();
        due.sort_unstable_by_key(|missed| -missed.visits);
        due.truncate(MOST_WRITTEN);
        due.sort_unstable_by(|a, b| (a.domain, &a.spelling).cmp(&(b.domain, &b.spelling)));
        due
    }

    /// If it fails, those visits are not counted.
    pub async fn flush(&self, store: &Store) -> Result<()> {
        let due = self.take_due();
        if due.is_empty() {
            return Ok(());
        }
        let mut tx = store.begin().await?;
        tx.add_misprints(&due).await?;
        tx.commit().await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_guesses_is_never_written_and_pushes_out_no_misprint() {
        let misprints = Misprints::default();
        (0..2).for_each(|_| misprints.note(DomainId::MAIN, "sprng-poster"));
        for guess in 0..70_000 {
            misprints.note(DomainId::MAIN, &format!("guess{guess}"));
            if guess % 10_000 == 0 {
                misprints.note(DomainId::MAIN, "sprng-poster");
            }
        }
        let due: Vec<_> = misprints.take_due().into_iter().map(|missed| (missed.spelling, missed.visits)).collect();
        assert_eq!(due, [("sprng-poster".to_owned(), 9)]);
        assert!(misprints.take_due().is_empty());
    }
}
