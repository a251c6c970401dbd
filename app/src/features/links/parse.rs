//! Form fields, as the services take them.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use linkwren_domain::Error;

pub(super) fn split_tags(typed: &str) -> Vec<String> {
    typed.split(',').map(str::to_owned).collect()
}

pub(super) fn parse_expiry(typed: &str, zone: &TimeZone) -> Result<Timestamp, Error> {
    let time = typed.trim().parse::<DateTime>().and_then(|time| zone.to_timestamp(time));
    time.map_err(|_| Error::invalid("expires_at", "Give a date and a time, such as 2030-12-31 18:00."))
}
