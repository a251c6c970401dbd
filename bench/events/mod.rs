mod batches;
mod clickhouse;
mod cores;
mod cost;
mod dashboard;
mod growth;
mod organisation;
mod overload;
mod overview;
mod partitions;
mod rules;
mod search;
mod soak;
mod traffic;
mod upgrade;
mod yardstick;

use std::time::Instant;

use anyhow::Result;

pub use self::{
    batches::batches,
    clickhouse::clickhouse,
    cores::cores,
    dashboard::dashboard,
    growth::growth,
    organisation::organisation,
    overload::overload,
    overview::overview,
    partitions::partitions,
    rules::rules,
    search::{index, search, ties},
    soak::soak,
    traffic::{combined, creation, peak, scanner, viral},
    upgrade::upgrade,
    yardstick::yardstick,
};
use crate::{
    node::{Node, OWNER, destination},
    process,
    score::{Board, Goal},
};

/// Codes, the most popular first.
pub struct Links(pub Vec<String>);

/// An index below `count`, by Zipf's law: the chance of a rank is in proportion to one over the rank.
fn zipf(count: usize) -> usize {
    const EULER: f64 = 0.577_215_7;
    let harmonic = rand::random::<f64>() * ((count as f64).ln() + EULER);
    (((harmonic - EULER).exp() + 0.5) as usize).clamp(1, count) - 1
}

impl Links {
    pub fn pick(&self) -> &str {
        &self.0[zipf(self.0.len())]
    }
}

pub async fn import(node: &Node, count: usize, board: &mut Board) -> Result<Links> {
    std::fs::write(node.path("links.txt"), (0..count).map(|n| destination(n) + "\n").collect::<String>())?;
    let began = Instant::now();
    let memory = node.spawn(&["import", "links.txt", "--owner", OWNER])?.finish().await?;
    board.add(&format!("Import of {count} rows"), began.elapsed().as_secs_f64(), "s", Goal::AtMost(45.0));
    board.add("  its peak memory", memory, "MiB", Goal::AtMost(150.0));
    let (began, export) = (Instant::now(), process::output(&mut node.command(&["export"]))?);
    board.add("Export of them", began.elapsed().as_secs_f64(), "s", Goal::None);
    let mut codes: Vec<String> =
        export.lines().skip(1).filter_map(|line| Some(line.split_once(',')?.0.to_owned())).collect();
    // So that popularity has nothing to do with where a link is stored.
    codes.sort_unstable();
    Ok(Links(codes))
}
