//! Files: reading the links that people bring, and writing exports and figures.
//!
//! ```text
//! delimited | json | xlsx -> table (header, records) -> columns -> row -> sheet
//! ```

mod columns;
mod csv;
mod dates;
mod delimited;
mod encoding;
mod json;
mod record;
mod row;
mod sheet;
mod stats;
mod table;
mod values;
mod write;
mod xlsx;

pub use self::{
    dates::DateOrder,
    record::Place,
    row::{ImportedCode, ImportedLink, Row},
    sheet::{ReadOptions, Sheet},
    stats::stats_csv,
    write::{ExportFormat, ExportWriter, Exported, ResultSheet},
};
