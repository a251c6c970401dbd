//! Moving links in and out.

mod codes;
mod export;
mod figures;
mod progress;
mod quota;
mod records;
mod uploads;

pub use self::{
    codes::Lookalike,
    figures::{Hits, ImportedFigures},
    progress::ImportFile,
    records::LinkRun,
    uploads::{StoredUpload, UploadFile},
};
