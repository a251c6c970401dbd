use std::io::IsTerminal;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use jiff::civil::Date;
use linkwren_clicks::{Archive, Calendar, Rebuilder, Rebuilt};
use linkwren_domain::{analytics::DayRange, text::count};
use linkwren_services::Services;
use linkwren_store::Store;

use crate::{collect, output::print_line, settings::Settings};

#[derive(Subcommand)]
pub enum Clicks {
    /// Count the redirects that a cache answered, from its log on standard input
    Collect,
    /// Bring the figures so far along to `clickhouse_url`. It can be repeated
    CopyToClickhouse,
    /// Rebuild days' figures from the click archive, with today's rules
    Reprocess {
        /// The first day, such as 2026-12-01
        #[arg(long, value_name = "DAY")]
        from: Date,
        /// The last day
        #[arg(long, value_name = "DAY")]
        to: Date,
        /// Where a day's archive is incomplete, rebuild the links that it holds whole
        #[arg(long)]
        partial: bool,
    },
}

impl Clicks {
    pub async fn run(self, settings: &Settings, store: Store, services: &Services) -> Result<()> {
        let (from, to, partial) = match self {
            Self::Collect => return collect::run(settings, store, &services.outbound).await,
            Self::CopyToClickhouse => {
                let copied = count(store.copy_to_clickhouse().await? as u64, "rollup");
                return print_line(format!(
                    "Copied {copied}, one for each link and day. Give every node `clickhouse_url`."
                ));
            }
            Self::Reprocess { from, to, partial } => (from, to, partial),
        };
        store.check_clickhouse().await?;
        let archive = Archive::open(&settings.clicks.archive).context("`archive_url`")?;
        let rebuilder = Rebuilder::new(store, archive, Calendar(settings.time_zone.clone()));
        let mut refused = 0;
        for day in DayRange::new(from, to)?.days() {
            let progress = |read: usize, files: usize| match std::io::stderr().is_terminal() {
                true => eprint!("\r{day}: read {read} of {files} files{}", if read == files { "\r\x1b[K" } else { "" }),
                false if read.is_multiple_of(500) => eprintln!("{day}: read {read} of {files} files"),
                false => {}
            };
            let outcome = rebuilder.rebuild(day, partial, progress).await?;
            refused += u32::from(matches!(outcome, Rebuilt::Incomplete { .. }));
            print_line(format!("{day}: {}", describe(outcome)))?;
        }
        rebuilder.refresh_workspaces(true).await?;
        ensure!(
            refused == 0,
            "{} kept the old figures; --partial rebuilds the links that the archive holds whole",
            count(refused, "day")
        );
        Ok(())
    }
}

fn describe(outcome: Rebuilt) -> String {
    match outcome {
        Rebuilt::Replaced { events, duplicates, links_kept } => {
            let kept = (links_kept > 0).then(|| {
                format!("; {} had more than the archive and stayed as before", count(links_kept as u64, "link"))
            });
            format!(
                "rebuilt from {}, dropping {}{}",
                count(events, "event"),
                count(duplicates, "duplicate"),
                kept.unwrap_or_default()
            )
        }
        Rebuilt::Empty => "no clicks".to_owned(),
        Rebuilt::StillCounting => {
            "skipped, as a running server is still counting it. Wait for the day to end, or stop the server".to_owned()
        }
        Rebuilt::Incomplete { archived, counted } => {
            format!(
                "not rebuilt: the archive is incomplete, with {archived} of the {} that were counted",
                count(counted, "event")
            )
        }
    }
}
