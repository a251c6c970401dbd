//! Whether a link's destinations still answer.

use jiff::{Timestamp, civil::Date};

crate::named_enum! {
    /// The worse comes later.
    pub enum HealthState {
        Ok = "ok",
        Unknown = "unknown",
        Broken = "broken",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    pub state: HealthState,
    pub detail: String,
    pub checked_at: Timestamp,
    /// The day of the first failure since they last answered.
    pub failing_since: Option<Date>,
}

impl Health {
    /// What a check that found `state` makes of it. Sites have bad days, so unless someone asked for the check, a link
    /// is broken only once it has failed on two.
    pub fn after(
        earlier: Option<&Self>,
        (state, detail): (HealthState, String),
        (now, today): (Timestamp, Date),
        was_asked_for: bool,
    ) -> Self {
        let since = earlier.and_then(|earlier| earlier.failing_since).filter(|_| state != HealthState::Ok);
        let was_broken = earlier.is_some_and(|earlier| earlier.state == HealthState::Broken);
        let is_first =
            state == HealthState::Broken && !was_asked_for && !was_broken && since.is_none_or(|day| day == today);
        Self {
            state: if is_first { HealthState::Unknown } else { state },
            detail: if is_first { format!("{detail} It will be tried again tomorrow.") } else { detail },
            checked_at: now,
            failing_since: since.or((state == HealthState::Broken).then_some(today)),
        }
    }
}

#[cfg(test)]
mod tests {
    use HealthState::{Broken, Ok, Unknown};

    use super::*;

    #[test]
    fn a_scheduled_check_needs_failures_on_two_days() {
        let mut health = None;
        for (day, found, told) in [
            (1, Broken, Unknown),
            (1, Broken, Unknown),
            (2, Ok, Ok),
            (3, Broken, Unknown),
            (4, Unknown, Unknown),
            (5, Broken, Broken),
        ] {
            let when = (Timestamp::UNIX_EPOCH, jiff::civil::date(2026, 1, day));
            let next = Health::after(health.as_ref(), (found, String::new()), when, false);
            assert_eq!(health.insert(next).state, told, "day {day}");
        }
    }
}
