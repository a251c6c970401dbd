use std::path::PathBuf;

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use linkwren_domain::{
    links::{Link, LinkView},
    urls::BaseUrls,
};

/// The settings that the rules depend on.
pub struct Config {
    pub urls: BaseUrls,
    pub time_zone: TimeZone,
    pub create_per_minute: u32,
    pub import_rows_per_day: u32,
    /// A program that runs [`crate::imports::read_file`] when it is given [`crate::imports::READ_FILE`]. Without one,
    /// files are read on a thread, with no limit of memory or time.
    pub file_reader: Option<PathBuf>,
}

impl Config {
    pub fn day_of(&self, at: Timestamp) -> Date {
        self.time_zone.to_datetime(at).date()
    }

    pub fn today(&self) -> Date {
        self.day_of(Timestamp::now())
    }

    /// The link as it stands now, on this installation's short host.
    pub(crate) fn view(&self, link: Link) -> LinkView {
        LinkView::new(link, &self.urls, Timestamp::now())
    }
}
