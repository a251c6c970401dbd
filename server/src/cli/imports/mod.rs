mod afterwards;
mod progress;

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use futures_util::TryStreamExt;
use linkwren_domain::{
    ErrorKind,
    accounts::Actor,
    ids::WorkspaceId,
    text::{count, grouped},
};
use linkwren_services::{
    Services,
    imports::{Choices, DateOrder, Fetched, ImportRequest, ImportSummary, ReadOptions, ResultSheet, Server, Shortener},
};
use linkwren_store::Store;

use self::{afterwards::Afterwards, progress::Progress};
use super::whose::Whose;
use crate::{jobs::lists::List, settings::Settings};

const NAME_AN_OWNER: &str = "Give --owner or --workspace.";

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(mut_arg("owner", |it| it.help("The account that gets the links [default: the owners that the file names]")))]
pub struct Import {
    #[command(subcommand)]
    afterwards: Option<Afterwards>,
    /// Another shortener's export, ours, a spreadsheet (CSV, TSV, xlsx) or a list of URLs; - for standard input
    #[arg(required = true, value_name = "FILE|URL")]
    file: Option<PathBuf>,
    /// Fetch from the running shlink, yourls or kutt at URL, with the key in SHLINK_API_KEY, YOURLS_SIGNATURE or KUTT_API_KEY
    #[arg(long, value_name = "KIND")]
    from: Option<Shortener>,
    #[command(flatten)]
    whose: Whose,
    /// Give each link to the owner that its row names, and to --owner or --workspace only if it names none
    #[arg(long)]
    keep_owners: bool,
    /// Add the domains that the file names, and if it keeps its owners, their accounts and workspaces
    #[arg(long)]
    add_missing: bool,
    /// Change the links that are here to what their rows say, and list each change
    #[arg(long)]
    update: bool,
    /// Make new links for the rows without codes of a file that has been imported
    #[arg(long)]
    again: bool,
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

/// A file is read more than once, so a pipe is copied first.
fn open(path: &Path) -> std::io::Result<File> {
    let mut file = File::open(if path == Path::new("-") { Path::new("/dev/stdin") } else { path })?;
    if file.metadata()?.is_file() {
        return Ok(file);
    }
    let mut copy = tempfile::tempfile()?;
    std::io::copy(&mut file, &mut copy).map(|_| copy)
}

/// Returns what to call it.
async fn fetch(services: &Services, operator: &Actor, kind: Shortener, url: String) -> Result<(String, File)> {
    let variable = match kind {
        Shortener::Shlink => "SHLINK_API_KEY",
        Shortener::Yourls => "YOURLS_SIGNATURE",
        Shortener::Kutt => "KUTT_API_KEY",
    };
    let key = std::env::var(variable).map_err(|_| anyhow!("set {variable} to the key of {}", kind.name()))?;
    let (name, mut pieces) = services.imports.fetch(operator, Server { kind, url, key }).await?;
    let (mut file, mut progress) = (tempfile::tempfile()?, Progress::new("links fetched")?);
    while let Some(Fetched { bytes, links, total }) = pieces.try_next().await? {
        file.write_all(&bytes).context("cannot keep what was fetched")?;
        progress.set(links, total);
    }
    Ok((name, file))
}

fn describe(summary: &ImportSummary, dry_run: bool) -> Vec<String> {
    let ImportSummary { kind, rows, links_added, links_updated, links_already, rows_refused, .. } = summary;
    let would = if dry_run { "would be " } else { "" };
    let mut lines = Vec::from_iter(summary.notes.iter().chain(&summary.shortfall).cloned());
    lines.extend(summary.missing.iter().map(|missing| format!("--add-missing would add {missing}.")));
    lines.extend(
        summary.names_other_owners.then(|| "The file names other owners, which --keep-owners keeps.".to_owned()),
    );
    lines.extend(summary.repeats_rows.then(|| "--again makes new links for the rows that have no code.".to_owned()));
    let rows_of =
        |rows: &u64| format!("--update would take {} whose code is that of a link here.", count(*rows, "row"));
    lines.extend(Some(&summary.could_update).filter(|rows| **rows > 0).map(rows_of));
    let record = summary.record.filter(|_| *links_added > 0);
    lines.extend(record.map(|id| format!("`linkwren import undo {id}` disables the links that this file has added.")));
    lines.push(format!(
        "Read {} of {kind}: {} {would}added, {}{} here already, {} refused.{}",
        count(*rows, "row"),
        count(*links_added, "link"),
        if *links_updated > 0 { format!("{} {would}updated, ", grouped(*links_updated)) } else { String::new() },
        grouped(*links_already),
        count(*rows_refused, "row"),
        if dry_run { " This was a dry run, and nothing was changed." } else { "" },
    ));
    lines
}

impl Import {
    pub async fn run(self, settings: &Settings, services: &Arc<Services>, store: &Store) -> Result<()> {
        let Self { afterwards, file, from, whose, keep_owners, add_missing, update, again, dry_run, .. } = self;
        if let Some(command) = afterwards {
            return command.run(services).await;
        }
        let (disk, path, operator) =
            (Arc::new(settings.disk()?), file.unwrap_or_default(), whose.operator(services).await?);
        store.watch_disk(disk.clone());
        let taken = self.result.as_ref().filter(|path| path.exists());
        taken.map_or(Ok(()), |path| {
            Err(anyhow!("cannot create {}; --result needs a new name each time", path.display()))
        })?;
        let (name, file) = match from {
            Some(kind) => {
                ensure!(
                    keep_owners || operator.workspace.id != WorkspaceId::ALL,
                    "whose are the links to be? Give --owner, --workspace or, for Kutt, --keep-owners"
                );
                fetch(services, &operator, kind, path.display().to_string()).await?
            }
            None => {
                ensure!(
                    !path.starts_with("http:") && !path.starts_with("https:"),
                    "for a running server, say which it is with --from"
                );
                let file = open(&path).with_context(|| format!("cannot read {}", path.display()))?;
                (path.file_name().unwrap_or_default().display().to_string(), file)
            }
        };
        for list in List::threat_feeds(settings, services) {
            list.load_once().await.context("`threat_feeds`: rows cannot be screened")?;
        }
        services.screening.mark_feeds_loaded();
        let options = ReadOptions { date_order: self.date_order, encoding: self.encoding };
        let request =
            ImportRequest { name, options, choices: Choices { update, again, keep_owners, add_missing }, dry_run };
        let opened = services.imports.open(&operator, file, request).await;
        let mut import = opened.map_err(|error| match error.field.as_deref() {
            Some("date_order") => anyhow!("{error} Use --date-order with dmy, mdy or ymd."),
            Some("owner") => anyhow!("{error} {NAME_AN_OWNER}"),
            _ => error.into(),
        })?;
        let create =
            |path: &PathBuf| File::create_new(path).with_context(|| format!("cannot create {}", path.display()));
        let mut result =
            self.result.as_ref().map(create).transpose()?.map(|file| (file, ResultSheet::new(&import.header)));
        let mut progress = Progress::new("rows")?;
        loop {
            let done = count(import.summary.rows_done, "row");
            let batch = import.next_batch().await.map_err(|error| {
                let goes_on = !dry_run && error.kind != ErrorKind::TooLarge;
                anyhow!(
                    "stopped after {done}{}: {error}",
                    if goes_on { "; the same command goes on from there" } else { "" }
                )
            });
            let Some(outcomes) = batch? else { break };
            for row in &outcomes {
                let loss = row.loss().map(|loss| format!("{} comes in disabled: {loss}", row.short_links()));
                let changes = row.changes().into_iter().map(|change| format!("{}: {change}", row.short_links()));
                // The lines of what was fetched mean nothing to anyone.
                let code = row.link.as_ref().and_then(|link| link.codes.first()).filter(|_| from.is_some());
                for said in row.refusal().into_iter().chain(loss).chain(changes) {
                    progress.say(&format!(
                        "{}: {}",
                        code.map_or(row.place.to_string(), |it| it.code.clone()),
                        said.trim_start()
                    ))?;
                }
            }
            if let Some((file, sheet)) = &mut result {
                outcomes.iter().for_each(|row| sheet.add(&row.cells, &row.short_links(), &row.result(dry_run)));
                file.write_all(&sheet.take()).context("cannot write the result")?;
            }
            disk.measure()?;
            progress.set(import.summary.rows_done, import.summary.rows);
        }
        let summary = &import.summary;
        describe(summary, dry_run).iter().try_for_each(|line| progress.say(line))?;
        let advice = ". Mend the refused rows in the sheet that --result writes, and import that. An edited original is a new \
                      file, whose rows without codes would be added again";
        let is_partly_in = !dry_run && summary.has_rows_without_codes && summary.rows_refused < summary.rows;
        ensure!(summary.rows_refused == 0, "not every row is in{}", if is_partly_in { advice } else { "" });
        ensure!(summary.shortfall.is_none(), "the file does not have every link");
        Ok(())
    }
}
