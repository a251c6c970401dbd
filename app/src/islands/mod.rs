//! All that is compiled for the browser as well as for the server.

mod chart_keys;
mod copy;
mod create;
mod dom;
mod forms;
mod icon;
mod live;
mod problem;
mod selection;
mod shortcuts;

pub use self::{
    chart_keys::ChartKeys,
    copy::CopyButton,
    create::{CreateForm, Draft, EXPIRY_PRESETS},
    forms::{ApplyOnPick, FilePicker, ForgetPost},
    icon::{Glyph, Icon},
    live::Live,
    problem::Problem,
    selection::Selection,
    shortcuts::Shortcuts,
};
