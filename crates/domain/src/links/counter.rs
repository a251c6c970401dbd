//! The counter behind link ids and generated codes, and why a restore never makes it repeat itself.
//!
//! The counter may advance by at most [`PER_MS`] for each millisecond that `alive_at` advances. So from any old
//! copy one can tell how far it may have got since, in any history that followed, and jump past that.

use std::ops::Range;

/// How many codes there are: 62 to the 7th.
pub const SPACE: i64 = 3_521_614_606_208;
/// The speed limit: 30,000 a second. It may be raised, but never lowered.
pub const PER_MS: i64 = 30;
/// A counter that has not been tended for this long may have come out of a snapshot.
pub const STALE_MS: i64 = 15_000;
/// How long a reading of the counter may be used to turn scanners away.
pub const READING_LASTS_MS: i64 = 1_000;

/// The time it takes to earn the smallest block worth a write, and a full one of about 10,000.
const BLOCK_MS: Range<i64> = 33..333;
/// Headroom in the high-water mark, which absorbs small steps of the clock.
const MARGIN: i64 = 1_000_000;
const DAY_MS: i64 = 86_400_000;
/// The longest gap that is paid for in full: 1.5% of the code space.
const LONGEST_GAP_MS: i64 = 20 * DAY_MS;

/// Times are Unix milliseconds on the database's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub next: i64,
    pub alive_at: i64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Lease {
    Granted(Range<i64>),
    WaitMs(i64),
}

impl Counter {
    /// Whether the stored time is too far from `now`, either way, for the counter to be believed.
    pub fn is_stale(self, now: i64) -> bool {
        !(-2 * READING_LASTS_MS..=STALE_MS).contains(&(now - self.alive_at))
    }

    /// Skips everything that may have been issued since this copy was current.
    ///
    /// When the gap is too long to pay for, or the clock has gone back so that it is unknown, the counter lands on a
    /// spot chosen by `chance`, where an overlap is merely improbable.
    pub fn jump(&mut self, now: i64, chance: u64) {
        let scatter = |ms: i64| (chance % (ms * PER_MS) as u64) as i64;
        let distance = match now - self.alive_at {
            gap if gap > LONGEST_GAP_MS => LONGEST_GAP_MS * PER_MS + scatter(LONGEST_GAP_MS),
            gap if gap < -2 * READING_LASTS_MS => DAY_MS * PER_MS + scatter(DAY_MS),
            gap if gap < 0 => return,
            gap => gap * PER_MS,
        };
        self.next += distance;
        // After a long jump nothing is issued until every node's earlier reading has run out.
        self.alive_at = if distance > MARGIN / 2 { now + READING_LASTS_MS } else { now };
    }

    /// Records that the database is alive, keeping the credit for one block.
    pub fn touch(&mut self, now: i64) {
        self.alive_at = self.alive_at.max(now - BLOCK_MS.end);
    }

    /// Takes a block: about 10,000 values, or fewer if the speed limit has not allowed that many yet.
    pub fn lease(&mut self, now: i64) -> Lease {
        let credit = (now - self.alive_at).min(BLOCK_MS.end);
        if credit < BLOCK_MS.start {
            return Lease::WaitMs(BLOCK_MS.start - credit);
        }
        let block = self.next..self.next + credit * PER_MS;
        *self = Self { next: block.end, alive_at: now };
        Lease::Granted(block)
    }

    /// No value at or above this is issued within [`READING_LASTS_MS`] of a reading taken at `now`.
    pub fn high_water_mark(self, now: i64) -> i64 {
        let elapsed = (now - self.alive_at).clamp(0, LONGEST_GAP_MS) + READING_LASTS_MS;
        self.next + elapsed * PER_MS + MARGIN
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn no_history_of_restores_reissues_a_value() {
        for seed in 0..200 {
            let mut rng = StdRng::seed_from_u64(seed);
            let (mut now, mut counter) = (0, Counter { next: 1, alive_at: 0 });
            let (mut copies, mut issued) = (vec![counter], Vec::<Range<i64>>::new());
            for _ in 0..300 {
                now += [0, 1, 60, 600, 90_000, DAY_MS / 4].choose(&mut rng).unwrap();
                match rng.random_range(0..8) {
                    0 => copies.push(counter),
                    1 => {
                        // Any copy from this history. The later ones now belong to another.
                        copies.truncate(rng.random_range(1..=copies.len()));
                        counter = *copies.last().unwrap();
                        counter.jump(now, rng.random());
                    }
                    2 => counter.touch(now),
                    _ => {
                        if let Lease::Granted(block) = counter.lease(now) {
                            assert!(
                                issued.iter().all(|old| old.end <= block.start || block.end <= old.start),
                                "{seed}"
                            );
                            issued.push(block);
                        }
                    }
                }
            }
            assert!(issued.len() > 50);
        }
    }

    #[test]
    fn the_mark_stays_above_what_is_issued_while_a_reading_lasts() {
        for seed in 0..2000 {
            let mut rng = StdRng::seed_from_u64(seed);
            let mut counter = Counter { next: 1, alive_at: 0 };
            let read_at = *[0, 400, 20_000, DAY_MS, 400 * DAY_MS, -DAY_MS].choose(&mut rng).unwrap();
            let mark = counter.high_water_mark(read_at);
            let clock_step = *[0, 0, 10_000, 3 * DAY_MS, -3 * DAY_MS].choose(&mut rng).unwrap();
            for now in (read_at + clock_step..).step_by(25).take(READING_LASTS_MS as usize / 25) {
                if counter.is_stale(now) || rng.random_bool(0.05) {
                    counter.jump(now, rng.random());
                }
                if let Lease::Granted(block) = counter.lease(now) {
                    assert!(block.end <= mark, "{seed}");
                }
            }
        }
    }

    #[test]
    fn a_lease_waits_for_the_speed_limit() {
        let mut counter = Counter { next: 0, alive_at: 0 };
        assert_eq!(counter.lease(5_000), Lease::Granted(0..9_990));
        assert_eq!(counter.lease(5_010), Lease::WaitMs(23));
        assert_eq!(counter.lease(5_100), Lease::Granted(9_990..12_990));
    }

    #[test]
    fn a_wrong_clock_burns_at_most_three_percent() {
        for now in [100 * 365 * DAY_MS, -100 * 365 * DAY_MS] {
            let mut counter = Counter { next: 0, alive_at: 0 };
            counter.jump(now, (LONGEST_GAP_MS * PER_MS - 1) as u64);
            assert!((1..SPACE * 3 / 100).contains(&counter.next));
            assert!(matches!(counter.lease(now + 2_000), Lease::Granted(_)));
        }
    }
}
