//! Made-up visits, sent down the real click path.

use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use linkwren_clicks::{Archive, Origin, RawClick, RequestHead};
use linkwren_domain::{
    links::{
        LinkView,
        routing::{Choice, Visit},
    },
    user_agent::Person,
};
use linkwren_store::Store;
use rand::prelude::*;

use crate::{
    jobs::{Jobs, clicks::start_pipeline},
    settings::Settings,
};

/// In each list, the earlier is the more common.
const AGENTS: [&str; 6] = [
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 Version/18.5 Mobile/15E148 Safari/604.1",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:140.0) Gecko/20100101 Firefox/140.0",
    "Slackbot-LinkExpanding 1.0",
    "curl/8.5.0",
];
const REFERRERS: [&str; 4] = ["", "https://social.example/", "https://mail.example/", "https://news.example/"];
/// Large networks in as many countries.
const NETWORKS: [[u8; 2]; 6] = [[73, 10], [84, 140], [86, 140], [90, 10], [126, 20], [177, 32]];

fn pick<T: Copy>(list: &[T]) -> T {
    list[(rand::random::<f64>().powi(2) * list.len() as f64) as usize]
}

/// The earlier a link comes, the busier it is.
pub async fn record(settings: &Settings, store: &Store, links: &[LinkView]) -> Result<()> {
    let (jobs, now, mut clicks) = (Jobs::default(), Timestamp::now(), Vec::new());
    for (rank, link) in (1..).zip(links) {
        let hours = link.created_at.duration_until(now).as_hours();
        for hour in 0..hours {
            let weekly = 1.2 + (hour as f64 / 27.0).sin() * 0.6;
            let count = (rand::random::<f64>() * 5.0 * weekly / f64::from(rank) + rand::random::<f64>()) as usize;
            clicks.extend(std::iter::repeat_n((link.created_at + SignedDuration::from_hours(hour), link), count));
        }
    }
    clicks.sort_by_key(|(at, _)| *at);
    let pipeline =
        start_pipeline(settings, store, Archive::open(&settings.clicks.archive)?, None, &Arc::default(), &jobs).await?;
    for (at, link) in clicks {
        let agent = pick(&AGENTS);
        // Only phones scan, and mostly the links that are in print.
        let is_scan = agent.contains("Mobile") && rand::random_bool(if link.state.locked { 0.8 } else { 0.15 });
        let headers =
            [("user-agent", agent.as_bytes()), ("referer", if is_scan { "" } else { pick(&REFERRERS) }.as_bytes())];

        let request =
            RequestHead { method: "GET", path: "", query: if is_scan { "qr" } else { "" }, headers: &headers };
        let mut visit = Visit::new(Person::read(&agent.to_lowercase()), "en", "", at);
        visit.lot = rand::random();
        let choice =
            link.state.answer(link.original.as_deref(), &visit).map_or(Choice::Default, |answer| answer.choice);
        let [a, b] = pick(&NETWORKS);
        let address = [a, b, rand::rng().random_range(0..3), rand::random()].into();
        // As from a proxy, which is not watched for scanning. That watch would start afresh for each made-up hour.
        let origin = Origin { address, peer: address, via_trusted_proxy: true };
        pipeline.buffer.record(RawClick { link: link.id, code: &link.code, at, request, origin, choice });
    }
    jobs.stop().await;
    Ok(())
}
