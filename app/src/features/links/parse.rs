//! Form fields, as the services take them.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use linkwren_domain::links::slips::refuse_slips;
use linkwren_domain::{Error, links::destination::with_scheme};

use crate::ui::local_time;

pub(super) fn split_tags(typed: &str) -> Vec<String> {
    typed.split(',').map(str::to_owned).collect()
}

pub(super) fn parse_url(field: &str, typed: &str) -> Result<String, Error> {
    refuse_slips(typed).map(|()| with_scheme(typed).into_owned()).map_err(|error| error.on(field))
}

pub(super) fn parse_time(field: &str, typed: &str, zone: &TimeZone) -> Result<Timestamp, Error> {
    let time = typed.trim().parse::<DateTime>().and_then(|time| zone.to_timestamp(time));
    time.map_err(|_| Error::invalid(field, "Give a date and a time, such as 2030-12-31 18:00."))
}

/// `None` for a field that was left blank.
pub(super) fn unless_blank<T>(typed: &str, parse: impl FnOnce(&str) -> Result<T, Error>) -> Result<Option<T>, Error> {
    Some(typed.trim()).filter(|typed| !typed.is_empty()).map(parse).transpose()
}

/// What a field shows for it, to be read by [`parse_time`].
pub(super) fn time_field(at: Option<Timestamp>) -> String {
    at.map(|at| local_time(at, "%Y-%m-%dT%H:%M")).unwrap_or_default()
}
