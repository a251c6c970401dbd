//! The product as its users meet it: the real binary, on SQLite, or on Postgres if `TEST_POSTGRES_URL` is set.

#![allow(clippy::unwrap_used, clippy::panic)]

#[path = "../support/mod.rs"]
mod support;

mod accounts;
mod api;
mod architecture;
mod audit;
mod backups;
mod campaigns;
mod cli;
mod clicks;
mod clock;
mod codes;
mod dashboard;
mod decisions;
mod dependencies;
mod domains;
mod fair_shares;
mod filters;
mod gates;
mod health;
mod http;
mod in_process;
mod install;
mod limits;
mod links;
mod lists;
mod locks;
mod messages;
mod misprints;
mod moderation;
mod modules;
mod monitoring;
mod nodes;
mod people;
mod permissions;
mod pressure;
mod purges;
mod released;
mod replacements;
mod resumed_work;
mod routing;
mod screening;
mod second_factor;
mod short_host;
mod tls;
mod transfer;
mod undo;
mod uploads;
mod workspaces;
mod yourls;
