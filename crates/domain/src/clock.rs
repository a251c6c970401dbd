//! How far the clock can be believed. Only time that a running server has seen go by is certain.

use jiff::{SignedDuration, Timestamp};

/// Two readings that are further apart than this have a gap between them.
const LONGEST_STEP: SignedDuration = SignedDuration::from_mins(1);
/// A gap of up to this is taken to be down time, little by little. A longer one needs an admin's word.
const LONGEST_GAP: SignedDuration = SignedDuration::from_hours(7 * 24);
/// So the longest gap is believed after a day of running.
const CATCH_UP: i32 = 7;
/// Clocks that differ by no more than this agree.
pub const TOLERANCE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClockRecord {
    pub seen_at: Timestamp,
    /// The sum of the clock's leaps that are not yet believed.
    pub skew: SignedDuration,
}

impl ClockRecord {
    /// The record after another reading.
    pub fn at(self, now: Timestamp) -> Self {
        let (step, zero) = (self.seen_at.duration_until(now), SignedDuration::ZERO);
        let skew = match self.skew {
            skew if step < zero || step > LONGEST_STEP => skew.saturating_add(step),
            skew if skew.abs() > LONGEST_GAP => skew,
            skew if skew > zero => (skew - step * CATCH_UP).max(zero),
            skew => (skew + step).min(zero),
        };
        Self { seen_at: now, skew }
    }

    /// A time that has surely come. What cannot be undone goes by this.
    pub fn vouched(self) -> Timestamp {
        self.seen_at.checked_sub(self.skew.max(SignedDuration::ZERO)).unwrap_or(Timestamp::UNIX_EPOCH)
    }

    pub fn is_in_doubt(self) -> bool {
        !(-TOLERANCE..=LONGEST_GAP).contains(&self.skew)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: ClockRecord = ClockRecord { seen_at: Timestamp::UNIX_EPOCH, skew: SignedDuration::ZERO };

    fn leap(record: ClockRecord, hours: i64) -> ClockRecord {
        record.at(record.seen_at + SignedDuration::from_hours(hours))
    }

    fn run(record: ClockRecord, hours: i64) -> ClockRecord {
        (0..hours * 120).fold(record, |record, _| record.at(record.seen_at + SignedDuration::from_secs(30)))
    }

    #[test]
    fn a_year_ahead_is_never_believed_and_is_forgotten_when_the_clock_comes_back() {
        let ahead = run(leap(START, 365 * 24), 240);
        assert!(ahead.is_in_doubt());
        assert_eq!(ahead.vouched(), START.seen_at + SignedDuration::from_hours(240));
        assert_eq!(leap(ahead, -365 * 24).skew, SignedDuration::ZERO);
    }

    #[test]
    fn a_weekend_off_raises_no_doubt_and_is_believed_in_time() {
        let monday = leap(START, 63);
        assert!(!monday.is_in_doubt());
        assert_eq!(monday.vouched(), START.seen_at);
        assert_eq!(run(monday, 9).skew, SignedDuration::ZERO);
    }

    #[test]
    fn a_clock_set_back_is_in_doubt_until_it_is_where_it_was() {
        let back = leap(START, -2);
        assert_eq!(back.vouched(), back.seen_at);
        assert!(run(back, 1).is_in_doubt());
        assert!(!run(back, 2).is_in_doubt());
    }
}
