use jiff::{SignedDuration, Timestamp, civil::Date, tz::TimeZone};
use linkwren_domain::analytics::shift;

/// How long after midnight a day's last events may still be on their way.
const SETTLING: SignedDuration = SignedDuration::from_mins(10);

/// Cuts days and hours in the installation's time zone, by each event's own time.
#[derive(Clone)]
pub struct Calendar(pub TimeZone);

impl Calendar {
    pub fn day(&self, at: Timestamp) -> Date {
        self.0.to_datetime(at).date()
    }

    /// The start of the local hour, in minutes since 1970. An hour that the clock repeats is two hours here.
    pub(crate) fn hour(&self, at: Timestamp) -> i64 {
        at.as_second().div_euclid(60) - i64::from(self.0.to_datetime(at).minute())
    }

    pub(crate) fn last_closed(&self, now: Timestamp) -> Date {
        shift(self.day(now - SETTLING), -1)
    }

    pub(crate) fn is_closed(&self, day: Date, now: Timestamp) -> bool {
        day <= self.last_closed(now)
    }
}
