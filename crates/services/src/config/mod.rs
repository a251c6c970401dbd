mod mail;
mod sign_in;

use std::path::PathBuf;

use ipnet::IpNet;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use linkwren_clicks::ArchiveLocation;
use linkwren_domain::{
    accounts::Actor,
    links::{Link, LinkView},
    urls::BaseUrls,
};

pub use self::{
    mail::MailConfig,
    sign_in::{Grant, GroupRule, OidcConfig, SignInConfig, is_safe_endpoint},
};

/// The settings that the rules depend on.
pub struct Config {
    pub urls: BaseUrls,
    /// It cuts the days.
    pub time_zone: TimeZone,
    pub archive: ArchiveLocation,
    /// Beyond public addresses, those that users' URLs may be fetched from.
    pub outbound_allow: Vec<IpNet>,
    pub check_destinations: bool,
    /// How many caches in front are purged of changed links.
    pub purged_caches: usize,
    pub create_per_minute: u32,
    pub import_rows_per_day: u32,
    /// A program that runs [`crate::imports::read_file`] when it is given [`crate::imports::READ_FILE`]. Without one,
    /// files are read on a thread, with no limit of memory or time.
    pub file_reader: Option<PathBuf>,
    pub sign_in: SignInConfig,
    pub mail: Option<MailConfig>,
}

impl Config {
    /// The zone in which the dashboard shows them times, and reads those that they type.
    pub fn zone_of(&self, actor: &Actor) -> TimeZone {
        actor.time_zone.as_deref().and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(|| self.time_zone.clone())
    }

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
