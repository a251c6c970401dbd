//! The command line. Each command is a thin door to a service method.

mod accounts;
mod clicks;
mod doctor;
mod domains;
mod export;
mod imports;
mod partition;
mod recovery;
mod whose;
mod workspaces;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};
use linkwren_domain::{accounts::Actor, moderation::Decision};
use linkwren_store::Store;

use crate::{
    demo, installation,
    output::{print_line, start_logging},
    serve,
    serve::Shutdown,
    settings::{Settings, Source},
};

const AFTER_HELP: &str = "Every setting is also a key in linkwren.toml and a variable LINKWREN_<NAME>.

To begin:
  linkwren demo    look around, with sample data
  linkwren         serve from ./data, and print a link that creates the first admin";

/// A self-hosted URL shortener. With no command, it serves.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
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
    /// Serve a throwaway installation with sample links, clicks and cases
    Demo,
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Check the settings, DNS, certificates, databases and outside services, and say what to mend
    Doctor,
    /// Write a consistent, verified copy of the SQLite database to a new file
    Backup { file: PathBuf },
    /// Verify a backup, put it where the database is missing, and repeat later takedowns and deletions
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
    /// Manage short domains
    #[command(subcommand)]
    Domain(domains::Domain),
    /// Manage workspaces, their members and their service keys
    #[command(subcommand)]
    Workspace(workspaces::Workspace),
    /// Bring in links from a file or a running shortener, keeping their codes. Exits with 1 if any row is refused
    Import(imports::Import),
    /// Write links to standard output, in a form that `import` reads back whole
    Export(export::Export),
    /// Copy this SQLite installation, whole, into an empty Postgres database. Stop the server first
    CopyToPostgres {
        /// postgres://USER:PASSWORD@HOST/DATABASE
        url: String,
    },
    /// Spread a Postgres installation's mappings over further servers. Stop every node first. It can be run again
    Partition {
        /// Every server that is to hold a share, as postgres://USER:PASSWORD@HOST/DATABASE
        #[arg(required = true, value_name = "URL")]
        urls: Vec<String>,
    },
    /// Begin or end the precautions that follow a restore, or confirm the clock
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
        /// Exit with 1 unless every redirect node of the last hour has confirmed it
        #[arg(long)]
        require_all_nodes: bool,
    },
}

impl Flags {
    fn source(self) -> Result<Source> {
        let given = [
            ("data_dir", self.data_dir),
            ("database_url", self.database_url),
            ("listen", self.listen),
            ("dashboard_url", self.dashboard_url),
            ("api_url", self.api_url),
            ("short_url", self.short_url),
            ("roles", self.roles),
        ];
        Source::gather(self.config.as_deref(), given.into_iter().filter_map(|(name, value)| Some((name, value?))))
    }

    /// Also starts the log, whose format is a setting.
    fn settings(self) -> Result<Settings> {
        Settings::read(self.source()?)?
            .in_own_program()
            .inspect(|settings| start_logging(settings.operations.log_format))
    }
}

pub async fn run(Arguments { command, flags }: Arguments) -> Result<()> {
    match command.unwrap_or(Command::Serve) {
        Command::Serve => serve::run(&flags.settings()?, Shutdown::OnSignal).await,
        Command::Demo => demo::run(flags.source()?).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "linkwren", &mut script);
            print_line(String::from_utf8_lossy(&script))
        }
        Command::Doctor => doctor::run(&Settings::read(flags.source()?)?).await,
        Command::Backup { file } => recovery::back_up(&flags.settings()?, &file).await,
        Command::Restore { file } => recovery::restore(&flags.settings()?, &file).await,
        Command::Task(task) => {
            let settings = flags.settings()?;
            let store = installation::open(&settings).await?;
            let outcome = perform(task, &settings, store.clone()).await;
            // The server tries again, and says so if it cannot.
            let _ = installation::note_use(&settings.data_dir, &store).await;
            store.close().await;
            outcome
        }
    }
}

async fn perform(task: Task, settings: &Settings, store: Store) -> Result<()> {
    let services = Arc::new(settings.services(store.clone()).await?);
    if let Err(error) = recovery::replay_journal(&services, &[&settings.operations.backup_dir]).await {
        tracing::error!("{error:#}. It is tried again at the next start");
    }
    match task {
        Task::User(command) => command.run(&services).await,
        Task::Key(command) => command.run(&services).await,
        Task::Domain(command) => command.run(&services).await,
        Task::Workspace(command) => command.run(&services).await,
        Task::Import(command) => command.run(settings, &services, &store).await,
        Task::Export(command) => command.run(&services).await,
        Task::CopyToPostgres { url } => recovery::copy_to_postgres(settings, &store, url).await,
        Task::Partition { urls } => partition::run(&store, &urls).await,
        Task::Recovery(command) => command.run(settings, &store, &services).await,
        Task::Clicks(command) => command.run(settings, store, &services).await,
        Task::Takedown { code, reason, require_all_nodes } => {
            let (operator, code) = (Actor::operator(), services.links.name_of(&code).await?);
            let (link, _) =
                services.moderation.decide_link(&operator, &code, Decision::TakeDown, &reason, None).await?;
            print_line(format!("Took down {}", link.short_url))?;
            let (confirmed, nodes) = services.moderation.enforcement(&operator, link.id).await?;
            anyhow::ensure!(
                !require_all_nodes || confirmed == nodes,
                "it is recorded, but only {confirmed} of {nodes} nodes have confirmed it. The System page names the others"
            );
            Ok(())
        }
    }
}
