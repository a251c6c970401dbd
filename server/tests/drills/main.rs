//! The real binary beside other real programs, and on real disks. `make drills` installs what they need and runs them.

#![allow(clippy::unwrap_used, clippy::panic)]

#[path = "../support/mod.rs"]
mod support;

mod acme;
mod click_log;
mod clickhouse;
mod cluster;
mod disks;
mod early_data;
mod edge;
mod load;
mod machine_lost;
mod mail;
mod openapi;
mod package;
mod partitions;
mod postgres;
mod postgres_setups;
mod proxies;
mod qr_codes;
mod s3;
