//! The pieces that pages are made of. They render on the server only.

mod chart;
mod form;
mod format;
mod link;
mod parts;
mod range;
mod search;
mod shell;

pub use self::{
    chart::{Chart, Sparkline, columns_by_day, columns_by_hour},
    form::{Action, AskFirst, Confirm, Field, Form, Hidden, Revealed, Select},
    format::{Ago, When, case_path, href, link_path, local_time, without_scheme, zone_name},
    link::{ShortLink, StatusBadge, TagList, status_label},
    parts::{Empty, Pager, Panel, RankedRow, Tabs},
    range::{RangeParams, RangePicker},
    search::{Search, SearchBar},
    shell::Shell,
};
