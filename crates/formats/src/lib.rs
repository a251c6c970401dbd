//! Files: reading the links that people bring, and writing exports, figures and QR codes.
//!
//! ```text
//! bundle | delimited | json | xlsx -> table (header, records) -> columns -> row -> sheet
//! ```

pub mod audit;
pub mod bundle;
mod columns;
mod csv;
mod dates;
mod day;
mod delimited;
mod encoding;
mod export;
mod header;
mod imported;
mod json;
pub mod qr;
mod record;
mod result_sheet;
mod row;
mod sheet;
pub mod shlink;
mod shown;
pub mod stats;
mod table;
mod values;
mod xlsx;

pub use self::{
    dates::DateOrder,
    export::{ExportFormat, ExportWriter},
    imported::{ImportedCode, ImportedLink, Row},
    record::Place,
    result_sheet::{ResultRow, ResultSheet},
    sheet::{Named, ReadOptions, Sheet},
};
