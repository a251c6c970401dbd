//! A busy day, a link that takes off, a scanner, and a burst of creation.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use anyhow::Result;
use rand::distr::{Alphanumeric, SampleString};

use super::Links;
use crate::{
    client::visit,
    load::{Run, flat_out, paced},
    node::Node,
    score::{Board, Goal},
};

/// Each on a connection of its own.
pub(super) async fn visitors(node: &Node, links: &Links, per_second: u32, seconds: u32) -> Run {
    paced(per_second, seconds, async |_| node.target.ask(&visit(links.pick()), 302).await.map(drop)).await
}

pub(super) async fn creators(node: &Node, seconds: u32) -> Run {
    paced(20, seconds, async |_| node.target.ask(&node.creation_request(), 201).await.map(drop)).await
}

pub(super) fn guess() -> String {
    visit(&Alphanumeric.sample_string(&mut rand::rng(), 7))
}

/// After a long stop, the first link waits a second for the counter's jump to be known everywhere.
async fn start_creating(node: &mut Node, with_tls: bool) -> Result<()> {
    node.serve(with_tls).await?;
    node.shorten().await.map(drop)
}

async fn play_peak(node: &Node, links: &Links, name: &str, most_ms: f64, board: &mut Board) {
    let (mut redirects, mut creations) = tokio::join!(visitors(node, links, 1000, 30), creators(node, 30));
    board.add(&format!("{name}: redirect p99"), redirects.percentile(99), "ms", Goal::AtMost(most_ms));
    board.add("  redirect median", redirects.percentile(50), "ms", Goal::None);
    board.add("  create p99", creations.percentile(99), "ms", Goal::AtMost(100.0));
    board.add("  errors", (redirects.errors + creations.errors) as f64, "", Goal::AtMost(0.0));
}

pub async fn peak(node: &mut Node, links: &Links, board: &mut Board) -> Result<()> {
    start_creating(node, true).await?;
    play_peak(node, links, "Peak", 20.0, board).await;
    Ok(())
}

pub async fn viral(node: &mut Node, board: &mut Board) -> Result<()> {
    node.serve(false).await?;
    let code = node.shorten().await?;
    let run = flat_out(&node.target, (64, 15), true, || visit(&code), |status, _| status == 302).await?;
    node.settle().await?;
    board.add("Viral: redirects a second", run.rate(), "", Goal::None);
    let miscount = (node.clicks(&code).await? - run.answered as f64).abs() + run.errors as f64;
    board.add(&format!("  failed or miscounted, of {}", run.answered), miscount, "", Goal::AtMost(0.0));
    Ok(())
}

pub async fn scanner(node: &mut Node, links: &Links, board: &mut Board) -> Result<()> {
    node.serve(false).await?;
    let guessing = flat_out(&node.target, (32, 15), true, guess, |status, _| status == 404);
    let (guesses, mut real) = tokio::join!(guessing, visitors(node, links, 200, 15));
    let guesses = guesses?;
    board.add("Scanner: guesses a second", guesses.rate(), "", Goal::None);
    let rejected = node.metric("scanner_rejections_total").await? * 100.0 / (guesses.answered + guesses.errors) as f64;
    board.add("  that never reached the store", rejected, "%", Goal::AtLeast(99.0));
    board.add("  p99 of real links meanwhile", real.percentile(99), "ms", Goal::AtMost(20.0));
    board.add("  errors on real links", real.errors as f64, "", Goal::AtMost(0.0));
    Ok(())
}

pub async fn creation(node: &mut Node, board: &mut Board) -> Result<()> {
    start_creating(node, false).await?;
    let run = flat_out(&node.target, (256, 10), true, || node.creation_request(), |status, _| status == 201).await?;
    board.add("Creation: durable links a second", run.rate(), "", Goal::AtLeast(8000.0));
    board.add("  errors", run.errors as f64, "", Goal::AtMost(0.0));
    Ok(())
}

pub async fn combined(node: &mut Node, links: &Links, board: &mut Board) -> Result<()> {
    node.serve(false).await?;
    let (code, confirmed, after) = (node.shorten().await?, Cell::new(None), Cell::new(0));
    let accept = |status: u16, sent: Instant| {
        let is_after = confirmed.get().is_some_and(|at| sent > at);
        after.update(|count| count + u32::from(is_after));
        status == 410 || (status == 302 && !is_after)
    };
    let take_down = async {
        tokio::time::sleep(Duration::from_secs(4)).await;
        let began = Instant::now();
        node.api("POST", &format!("/v1/links/{code}/takedown"), r#"{"reason": "A drill"}"#, 200).await?;
        confirmed.set(Some(Instant::now()));
        anyhow::Ok(began.elapsed())
    };
    let (spike, took) = tokio::try_join!(flat_out(&node.target, (64, 8), true, || visit(&code), accept), take_down)?;
    board.add("A takedown during the spike: takes", took.as_secs_f64() * 1000.0, "ms", Goal::None);
    board.add(
        &format!("  later clicks that got through, of {}", after.get()),
        spike.errors as f64,
        "",
        Goal::AtMost(0.0),
    );

    start_creating(node, true).await?;
    let (began, backup) = (Instant::now(), node.spawn(&["backup", "backup.db"])?);
    let backing_up = async { backup.finish().await.map(|_| began.elapsed()) };
    let (took, ()) = tokio::join!(backing_up, play_peak(node, links, "A backup during the peak", 100.0, board));
    board.add("  the backup takes", took?.as_secs_f64(), "s", Goal::None);
    Ok(std::fs::remove_file(node.path("backup.db"))?)
}
