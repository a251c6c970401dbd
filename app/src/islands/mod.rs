//! All that is compiled for the browser as well as for the server.

mod chart_keys;
mod copy;
mod create;
mod dom;
mod icon;
mod problem;
mod selection;

pub use self::{
    chart_keys::ChartKeys,
    copy::CopyButton,
    create::{CreateForm, Draft, EXPIRY_PRESETS},
    icon::{Glyph, Icon},
    problem::Problem,
    selection::Selection,
};
