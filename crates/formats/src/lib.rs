//! Files: reading the links that people bring, and writing exports, figures and QR codes.
//!
//! ```text
//! delimited | json | xlsx -> table (header, records) -> columns -> row -> sheet
//! ```

pub mod audit;
mod columns;
mod csv;
mod dates;
mod delimited;
mod encoding;
mod export;
mod json;
pub mod qr;
mod record;
mod result_sheet;
mod row;
mod sheet;
mod shown;
pub mod stats;
mod table;
mod values;
mod xlsx;

pub use self::{
    dates::DateOrder,
    export::{ExportFormat, ExportWriter},
    record::Place,
    result_sheet::{ResultRow, ResultSheet},
    row::{ImportedCode, ImportedLink, Row},
    sheet::{ReadOptions, Sheet},
};
