//! The command line. Each command is a thin door to a service method.

mod accounts;
mod clicks;
mod recovery;
mod transfer;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use linkwren_domain::{account::Actor, code, moderation::Decision};
use linkwren_services::Services;
use linkwren_store::Store;

use crate::settings::{Settings, Source};

/// A self-hosted URL shortener. With no command, it serves.
#[derive(Parser)]
#[command(version, after_help = "Every setting is also a key in linkwren.toml and a variable LINKWREN_<NAME>.")]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
struct Flags {
    /// The settings file [default: linkwren.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where data is kept [default: ./data]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<String>,
    /// A postgres:// URL [default: SQLite in the data folder]
    #[arg(long, global = true, value_name = "URL")]
    database_url: Option<String>,
    /// The address to listen on [default: 127.0.0.1:3000]
    #[arg(long, global = true, value_name = "IP:PORT")]
    listen: Option<String>,
    /// Where the dashboard is reached [default: http://localhost:3000]
    #[arg(long, global = true, value_name = "URL")]
    dashboard_url: Option<String>,
    /// Where the API is reached [default: the dashboard's address]
    #[arg(long, global = true, value_name = "URL")]
    api_url: Option<String>,
    /// Where short links are reached [default: http://127.0.0.1:3000]
    #[arg(long, global = true, value_name = "URL")]
    short_url: Option<String>,
    /// What this process runs [default: redirect,web,worker]
    #[arg(long, global = true, value_name = "LIST")]
    roles: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Migrate the database and serve
    Serve,
    /// Write a consistent, verified copy of the SQLite database to a new file
    Backup { file: PathBuf },
    /// Verify a backup, and make it the database of an empty data folder
    Restore { file: PathBuf },
    #[command(flatten)]
    Task(Task),
}

/// The commands that do one thing and exit. They work beside a running server.
#[derive(Subcommand)]
enum Task {
    /// Manage accounts
    #[command(subcommand)]
    User(accounts::User),
    /// Manage API keys
    #[command(subcommand)]
    Key(accounts::Key),

    /// Bring in links from a file, keeping their codes. Exits with 1 if any row is refused
    Import(transfer::Import),
    /// Write links to standard output, in a form that `import` reads back whole
    Export(transfer::Export),
    /// Copy this SQLite installation, whole, into an empty Postgres database. Stop the server first
    CopyToPostgres {
        /// postgres://USER:PASSWORD@HOST/DATABASE
        url: String,
    },
    /// Begin or end the precautions that follow a restore
    #[command(subcommand)]
    Recovery(recovery::Recovery),
    /// Work with recorded clicks
    #[command(subcommand)]
    Clicks(clicks::Clicks),
    /// Take a link down, as a moderator would
    Takedown {
        /// Its code or its short URL
        code: String,
        /// Why. The link's owner can read this
        #[arg(long)]
        reason: String,
    },
}

impl Flags {
    fn settings(self) -> Result<Settings> {
        let given = [
            ("data_dir", self.data_dir),
            ("database_url", self.database_url),
            ("listen", self.listen),
            ("dashboard_url", self.dashboard_url),
            ("api_url", self.api_url),
            ("short_url", self.short_url),
            ("roles", self.roles),
        ];
        Settings::read(Source::gather(
            self.config.as_deref(),
            given.into_iter().filter_map(|(name, value)| Some((name, value?))),
        )?)
    }
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let settings = arguments.flags.settings()?;
    crate::start_logging(settings.operations.log_format);
    match arguments.command.unwrap_or(Command::Serve) {
        Command::Serve => crate::serve::run(&settings).await,
        Command::Backup { file } => recovery::back_up(&settings, &file).await,
        Command::Restore { file } => recovery::restore(&settings, &file).await,
        Command::Task(task) => {
            let store = Store::open(&settings.database, &settings.operations.backup_dir).await?;
            let outcome = perform(task, &settings, store.clone()).await;
            store.close().await;
            outcome
        }
    }
}

async fn perform(task: Task, settings: &Settings, store: Store) -> Result<()> {
    let services = Arc::new(Services::new(store.clone(), settings.policy()).await?);
    match task {
        Task::User(command) => command.run(&services).await,
        Task::Key(command) => command.run(&services).await,

        Task::Import(command) => command.run(settings, &services, &store).await,
        Task::Export(command) => command.run(&services).await,
        Task::CopyToPostgres { url } => recovery::copy_to_postgres(settings, &store, url).await,
        Task::Recovery(command) => command.run(&store, &services).await,
        Task::Clicks(command) => command.run(settings, store).await,
        Task::Takedown { code, reason } => {
            let link = services
                .decide_link(&Actor::operator(), code::from_short_url(&code), Decision::TakeDown, &reason)
                .await?;
            say(format!("Took down {}", link.short_url))
        }
    }
}

/// Prints a line. Unlike `println!`, it does not panic when the reader has gone.
pub fn say(line: impl std::fmt::Display) -> Result<()> {
    use std::io::Write;
    match writeln!(std::io::stdout(), "{line}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
