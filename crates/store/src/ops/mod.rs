//! The database as a whole: opening, migrating, backing up, copying and tidying it.

mod backup;
mod copy_to_postgres;
mod files;
mod migrations;
mod open;
mod options;
mod recovery;
mod sweep;

pub use self::{
    backup::{back_up, restore},
    files::create_private_dir,
    open::Location,
};
