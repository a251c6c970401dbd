//! Moving links in and out.

mod codes;
mod export;
mod progress;
mod quota;
mod uploads;

pub use self::{
    codes::Lookalike,
    progress::ImportFile,
    uploads::{StoredUpload, UploadFile},
};
