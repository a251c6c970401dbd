use std::{
    io::{ErrorKind, Write},
    sync::Arc,
};

use anyhow::{Context, Result};
use clap::Args;
use futures_util::TryStreamExt;
use linkwren_services::{Services, imports::ExportFormat};

use super::whose::Whose;

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    whose: Whose,
    /// csv or json
    #[arg(long, default_value = "csv")]
    format: ExportFormat,
    /// Also accounts, workspaces, domains and daily figures, as JSON lines
    #[arg(long, conflicts_with_all = ["owner", "workspace", "format"])]
    everything: bool,
}

impl Export {
    pub async fn run(self, services: &Arc<Services>) -> Result<()> {
        let operator = self.whose.operator(services).await?;
        let mut pieces = match self.everything {
            true => services.imports.export_everything(&operator).await?,
            false => services.imports.export(&operator, self.format).await?,
        };
        while let Some(piece) = pieces.try_next().await? {
            match std::io::stdout().write_all(&piece) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
                written => written.context("cannot write the export")?,
            }
        }
        Ok(())
    }
}
