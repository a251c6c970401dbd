use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use futures_util::TryStreamExt;
use indicatif::{ProgressBar, ProgressStyle};
use linkwren_domain::{accounts::Actor, text::count};
use linkwren_services::{
    Services,
    imports::{DateOrder, ExportFormat, ImportSummary, ReadOptions, ResultSheet},
};
use linkwren_store::Store;

use crate::{jobs::lists::List, output::print_line, settings::Settings};

/// Without a terminal for the bar, a line is written after each this many rows.
const REPORT_EVERY: u64 = 100_000;

#[derive(Args)]
pub struct Import {
    /// Another shortener's export, ours, a spreadsheet (CSV, TSV, xlsx) or a list of URLs; - for standard input
    file: PathBuf,
    /// The account that gets the links
    #[arg(long, value_name = "EMAIL", required_unless_present = "workspace")]
    owner: Option<String>,
    /// Or the workspace that does
    #[arg(long, value_name = "NAME", conflicts_with = "owner")]
    workspace: Option<String>,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// How to read 03/04/2025 if the file does not settle it: dmy (3 April) or mdy (March 4); ymd for 25-04-03
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// Such as windows-1250 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Write the rows to this new CSV file, each with its short link or why it was refused
    #[arg(long, value_name = "FILE")]
    result: Option<PathBuf>,
}

#[derive(Args)]
pub struct Export {
    /// Only this account's links [default: everyone's]
    #[arg(long, value_name = "EMAIL")]
    owner: Option<String>,
    /// Or only this workspace's
    #[arg(long, value_name = "NAME", conflicts_with = "owner")]
    workspace: Option<String>,
    /// csv or json
    #[arg(long, default_value = "csv")]
    format: ExportFormat,
}

/// A file is read more than once, so a pipe is copied first.
fn open(path: &Path) -> std::io::Result<File> {
    let mut file = File::open(if path == Path::new("-") { Path::new("/dev/stdin") } else { path })?;
    if file.metadata()?.is_file() {
        return Ok(file);
    }
    let mut copy = tempfile::tempfile()?;
    std::io::copy(&mut file, &mut copy).map(|_| copy)
}

/// The operator, in the workspace that either flag names. With neither, in all of them.
async fn operator_in(services: &Services, owner: Option<&str>, workspace: Option<&str>) -> Result<Actor> {
    let operator = Actor::operator();
    Ok(match (owner, workspace) {
        (Some(email), _) => operator.within(services.accounts.get(&operator, email).await?.workspace()),
        (None, Some(name)) => services.workspaces.enter(&operator, name).await?,
        (None, None) => operator,
    })
}

fn describe(summary: &ImportSummary, dry_run: bool) -> String {
    let ImportSummary { kind, rows, links_added, links_already, rows_refused, .. } = summary;
    format!(
        "Read {} of {kind}: {} {}, {} here already, {} refused.{}",
        count(*rows, "row"),
        count(*links_added, "link"),
        if dry_run { "would be added" } else { "added" },
        linkwren_domain::text::grouped(*links_already),
        count(*rows_refused, "row"),
        if dry_run { " This was a dry run, and nothing was changed." } else { "" },
    )
}

impl Import {
    pub async fn run(self, settings: &Settings, services: &Arc<Services>, store: &Store) -> Result<()> {
        let disk = Arc::new(settings.disk()?);
        store.watch_disk(disk.clone());
        let file = open(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        for list in List::threat_feeds(settings, services) {
            list.load_once().await.context("`threat_feeds`: rows cannot be screened")?;
        }
        services.screening.mark_feeds_loaded();
        let options = ReadOptions { date_order: self.date_order, encoding: self.encoding };
        let operator = operator_in(services, self.owner.as_deref(), self.workspace.as_deref()).await?;
        let opened = services.imports.open(&operator, file, options, self.dry_run).await;
        let mut import = opened.map_err(|error| match error.field.as_deref() {
            Some("date_order") => anyhow!("{error} Use --date-order with dmy, mdy or ymd."),
            _ => error.into(),
        })?;
        let create = |path: &PathBuf| {
            File::create_new(path)
                .with_context(|| format!("cannot create {}; --result needs a new name each time", path.display()))
        };
        let mut result =
            self.result.as_ref().map(create).transpose()?.map(|file| (file, ResultSheet::new(&import.header)));
        let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} rows, {eta} to go")?;
        let bar = ProgressBar::new(import.summary.rows).with_style(style);
        let stopped = |error: linkwren_domain::Error| {
            let goes_on = !self.dry_run && error.kind != linkwren_domain::ErrorKind::TooLarge;
            let advice = if goes_on { "; the same command goes on from there" } else { "" };
            anyhow!("stopped after {}{advice}: {error}", count(bar.position(), "row"))
        };
        while let Some(outcomes) = import.next_batch().await.map_err(stopped)? {
            for outcome in &outcomes {
                if let Some(cause) = outcome.refusal() {
                    bar.suspend(|| print_line(format!("{}: {}", outcome.place, cause.replace(char::is_control, "?"))))?;
                }
            }
            if let Some((file, sheet)) = &mut result {
                outcomes.iter().for_each(|row| sheet.add(&row.cells, &row.short_links(), &row.result(self.dry_run)));
                file.write_all(&sheet.take()).context("cannot write the result")?;
            }
            if bar.is_hidden() && import.summary.rows_done / REPORT_EVERY > bar.position() / REPORT_EVERY {
                eprintln!("{} of {}", import.summary.rows_done, count(import.summary.rows, "row"));
            }
            disk.measure()?;
            bar.set_position(import.summary.rows_done);
        }
        bar.finish_and_clear();
        import.summary.notes.iter().chain(&import.summary.shortfall).try_for_each(print_line)?;
        print_line(describe(&import.summary, self.dry_run))?;
        let advice = "Mend the refused rows in the sheet that --result writes, and import that. An edited original is a new \
                      file, whose rows without codes would be added again";
        let is_partly_in = !self.dry_run && import.summary.rows_refused < import.summary.rows;
        ensure!(import.summary.rows_refused == 0, "not every row is in. {}", if is_partly_in { advice } else { "" });
        let is_whole = import.summary.shortfall.is_none();
        import.conclude().await?;
        ensure!(is_whole, "the file does not have every link");
        Ok(())
    }
}

impl Export {
    pub async fn run(self, services: &Arc<Services>) -> Result<()> {
        let operator = operator_in(services, self.owner.as_deref(), self.workspace.as_deref()).await?;
        let mut pieces = services.imports.export(&operator, self.format).await?;
        while let Some(piece) = pieces.try_next().await? {
            match std::io::stdout().write_all(&piece) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
                written => written.context("cannot write the export")?,
            }
        }
        Ok(())
    }
}
