//! Plays load against the release binary, on loopback, and prints a scoreboard. `make bench` runs it.
//!
//! The server has core 0 and the load has core 1. docs/performance.md describes each event.

mod client;
mod events;
mod load;
mod node;
mod process;
mod score;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::{
    node::Node,
    score::{Board, Goal},
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Event {
    Yardstick,
    /// Redirects on one core and on two
    Cores,
    Search,
    Peak,
    Viral,
    Scanner,
    Creation,
    Combined,
    /// Search, peak, viral and creation again, on the server that `TEST_POSTGRES_URL` names
    Postgres,
    /// Blocking many links to one destination, on SQLite and on Postgres
    Ties,
    Growth,
    /// From release 0.1.0, at the sizes of the growth event, on SQLite and on Postgres
    Upgrade,
    Dashboard,
    /// A year of a workspace with 100,000 active links, on SQLite and on Postgres
    Overview,
    /// A thousand domains and a thousand workspaces, beside one of each
    Organisation,
    /// A link with ten rules, beside a plain one
    Rules,
    /// 1,000 links in one request, on SQLite and on Postgres
    Batches,
    /// Workers and ClickHouse drain a backlog of clicks, and a year of them is read
    Clickhouse,
    /// A miss, a creation and a link's bytes, on one Postgres database and on three
    Partitions,
    /// One account at its worst, on SQLite and on Postgres
    Overload,
    /// Fifteen minutes of mixed load; only if it is named
    Soak,
}

#[derive(Parser)]
struct Arguments {
    /// The events to play [default: all but the soak]
    events: Vec<Event>,
    /// How many links to import first
    #[arg(long, default_value_t = 1_000_000)]
    links: usize,
    /// The sizes for the growth event, in millions of links. Each million takes about 250 MB of disk
    #[arg(long, value_delimiter = ',', default_value = "1,10")]
    millions: Vec<i64>,
    #[arg(long, default_value = "target/release/linkwren")]
    binary: PathBuf,
}

impl Arguments {
    fn wants(&self, event: Event) -> bool {
        self.events.contains(&event) || (self.events.is_empty() && event != Event::Soak)
    }
}

async fn play(arguments: &Arguments, board: &mut Board) -> Result<()> {
    process::run("taskset", &["-a", "-p", "-c", "1", &std::process::id().to_string()])?;
    let on_sqlite = [
        Event::Yardstick,
        Event::Cores,
        Event::Search,
        Event::Peak,
        Event::Viral,
        Event::Scanner,
        Event::Creation,
        Event::Combined,
        Event::Soak,
    ];
    let on_sqlite: Vec<Event> = on_sqlite.into_iter().filter(|event| arguments.wants(*event)).collect();
    let on_postgres = [Event::Search, Event::Peak, Event::Viral, Event::Creation]
        .into_iter()
        .filter(|_| arguments.wants(Event::Postgres));
    for (is_postgres, chosen) in [(false, on_sqlite), (true, on_postgres.collect())] {
        if chosen.is_empty() {
            continue;
        }
        board.heading(if is_postgres { "Postgres" } else { "SQLite" });
        let mut node = Node::new(&arguments.binary, is_postgres).await?;
        let links = events::import(&node, arguments.links, board).await?;
        board.add("Their text index catches up in", events::index(&mut node).await?, "s", Goal::None);
        for event in chosen {
            match event {
                Event::Yardstick => events::yardstick(&mut node, &links, board).await?,
                Event::Cores => events::cores(&mut node, &links, board).await?,
                Event::Search => events::search(&mut node, board).await?,
                Event::Peak => events::peak(&mut node, &links, board).await?,
                Event::Viral => events::viral(&mut node, board).await?,
                Event::Scanner => events::scanner(&mut node, &links, board).await?,
                Event::Creation => events::creation(&mut node, board).await?,
                Event::Combined => events::combined(&mut node, &links, board).await?,
                _ => events::soak(&mut node, &links, board).await?,
            }
        }
    }
    for is_postgres in [false, true].into_iter().filter(|_| arguments.wants(Event::Ties)) {
        board.heading(&format!("Keys that tie, on {}", if is_postgres { "Postgres" } else { "SQLite" }));
        let node = async || Node::new(&arguments.binary, is_postgres).await;
        events::ties([node().await?, node().await?], board).await?;
    }
    for millions in arguments.millions.iter().filter(|_| arguments.wants(Event::Growth)) {
        board.heading(&format!("{millions} million links"));
        events::growth(&mut Node::new(&arguments.binary, false).await?, millions * 1_000_000, board).await?;
    }
    for millions in arguments.millions.iter().filter(|_| arguments.wants(Event::Upgrade)) {
        for (is_postgres, name) in [(false, "SQLite"), (true, "Postgres")] {
            board.heading(&format!("Upgrading {millions} million links, on {name}"));
            let node = &mut Node::new(&arguments.binary, false).await?;
            events::upgrade(node, is_postgres, millions * 1_000_000, board).await?;
        }
    }
    if arguments.wants(Event::Organisation) {
        board.heading("1,000 domains and 1,000 workspaces");
        let nodes = [Node::new(&arguments.binary, false).await?, Node::new(&arguments.binary, false).await?];
        events::organisation(nodes, board).await?;
    }
    if arguments.wants(Event::Rules) {
        board.heading("Links that decide");
        events::rules(&mut Node::new(&arguments.binary, false).await?, board).await?;
    }
    for is_postgres in [false, true].into_iter().filter(|_| arguments.wants(Event::Batches)) {
        board.heading(&format!("Batches, on {}", if is_postgres { "Postgres" } else { "SQLite" }));
        let mut node = Node::new(&arguments.binary, is_postgres).await?;
        events::import(&node, arguments.links, board).await?;
        events::batches(&mut node, board).await?;
    }
    if arguments.wants(Event::Clickhouse) {
        board.heading("Rollups in ClickHouse");
        events::clickhouse(&mut Node::new(&arguments.binary, true).await?, arguments.links, board).await?;
    }
    if arguments.wants(Event::Partitions) {
        board.heading("Partitioned mappings");
        events::partitions(&mut Node::new(&arguments.binary, true).await?, board).await?;
    }
    if arguments.wants(Event::Dashboard) {
        board.heading("An account of 100,000 links");
        events::dashboard(&mut Node::new(&arguments.binary, false).await?, board).await?;
    }
    for is_postgres in [false, true].into_iter().filter(|_| arguments.wants(Event::Overview)) {
        board.heading(&format!("100,000 active links, on {}", if is_postgres { "Postgres" } else { "SQLite" }));
        events::overview(&mut Node::new(&arguments.binary, is_postgres).await?, board).await?;
    }
    for is_postgres in [false, true].into_iter().filter(|_| arguments.wants(Event::Overload)) {
        board.heading(&format!("Beside one account's worst, on {}", if is_postgres { "Postgres" } else { "SQLite" }));
        events::overload(&mut Node::new(&arguments.binary, is_postgres).await?, arguments.links, board).await?;
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    let mut board = Board::default();
    play(&Arguments::parse(), &mut board).await?;
    Ok(board.finish())
}
