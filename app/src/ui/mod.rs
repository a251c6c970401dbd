//! The pieces that pages are made of. None of them knows a feature.

// Islands, and what they are made of. These are compiled for the browser too.
mod chart_keys;
mod copy;
pub mod dom;
mod form_helpers;
mod icon;
mod router;
mod selection;

#[cfg(feature = "ssr")]
mod address;
#[cfg(feature = "ssr")]
mod chart;
#[cfg(feature = "ssr")]
mod choices;
#[cfg(feature = "ssr")]
mod form;
#[cfg(feature = "ssr")]
mod format;
#[cfg(feature = "ssr")]
mod history;
#[cfg(feature = "ssr")]
mod key_list;
#[cfg(feature = "ssr")]
mod link;
#[cfg(feature = "ssr")]
mod parts;
#[cfg(feature = "ssr")]
mod range;
#[cfg(feature = "ssr")]
mod search;

#[cfg(feature = "ssr")]
pub use self::{
    address::Address,
    chart::{Chart, Sparkline, columns_by_day, columns_by_hour},
    choices::{DomainFilter, MENU_LENGTH, MenuOrText, MoveTarget, has_move_targets, hosts_for},
    form::{AskFirst, Confirm, Field, Form, FormAction, Hidden, Revealed, Select, Switch},
    format::{
        Ago, When, as_raw_text, case_path, href, installation_zone, link_path, local_time, name_of_zone, scoped,
        time_in_full, without_scheme, zone_name,
    },
    history::History,
    key_list::KeyList,
    link::{HealthBadge, ShortLink, StatusBadge, TagList, status_label, tag_options, traits},
    parts::{ChartKeys, Empty, Live, Pager, Panel, RankedRow, Tabs, Tick},
    range::{RangeParams, RangePicker, range_in_words},
    search::{Search, SearchBar, or_fault},
};
pub use self::{
    copy::CopyButton,
    form_helpers::{FilePicker, ForgetPost},
    icon::{Icon, IconKind},
    router::{KEEP_EARLY_KEYS, Router, navigate},
    selection::Selection,
};
