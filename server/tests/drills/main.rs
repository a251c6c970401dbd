//! The real binary beside other real programs. `make test` installs them and runs this with `--test drills`.

#![allow(clippy::unwrap_used, clippy::panic)]

#[path = "../support/mod.rs"]
mod support;

mod s3;
