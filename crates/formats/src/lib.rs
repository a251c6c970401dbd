//! Files of links: reading those that people bring, and writing Linkwren's own.
//!
//! ```text
//! delimited | json | xlsx -> table (header, records) -> columns -> row -> sheet
//! ```

mod columns;
mod dates;
mod delimited;
mod encoding;
mod json;
mod record;
mod row;
mod sheet;
mod table;
mod values;
mod write;
mod xlsx;

pub use self::{
    dates::DateOrder,
    record::Place,
    row::{Incoming, Name, Row},
    sheet::{ReadOptions, Sheet},
    write::{ExportFormat, ExportWriter, Exported, ResultSheet},
};
