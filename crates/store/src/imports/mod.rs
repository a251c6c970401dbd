//! Moving links in and out.

mod codes;
mod export;
mod quota;
mod uploads;

pub use self::{
    codes::Lookalike,
    uploads::{StoredUpload, UploadFile},
};
