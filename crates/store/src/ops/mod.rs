//! The database as a whole: opening, migrating, backing up, copying and tidying it.

mod backup;
mod copy_to_postgres;
mod migrations;
mod open;
mod options;
mod postgres;
mod recovery;
mod sqlite;
mod sweep;

pub(crate) use self::postgres::connect_to_partition;
pub use self::{
    backup::{back_up, restore},
    open::Location,
};
