//! What can be done about imports that have been made.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use futures_util::TryStreamExt;
use linkwren_domain::{
    accounts::Actor,
    ids::ImportId,
    text::{count, grouped},
};
use linkwren_services::{
    Services,
    imports::{Comparison, Verified},
};

use super::progress::Progress;
use crate::{cli::whose::Whose, output::print_line};

#[derive(Subcommand)]
pub enum Afterwards {
    /// Ask the old server for each imported link, and list the answers that differ from ours. Exits with 1 if any does
    Verify(Verify),
    /// List the latest imports
    List(Whose),
    /// Disable the links that an import made
    Undo { number: ImportId },
    /// Enable those that its undo disabled
    Redo { number: ImportId },
}

#[derive(Args)]
pub struct Verify {
    /// Where the old server is reached. Each request names its link's own hostname
    #[arg(long, value_name = "URL")]
    against: String,
    /// Only the links of this import
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["owner", "workspace"])]
    import: Option<ImportId>,
    /// Requests a second
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1000))]
    rate: u32,
    #[command(flatten)]
    whose: Whose,
}

impl Afterwards {
    pub async fn run(self, services: &Arc<Services>) -> Result<()> {
        let (imports, operator) = (&services.imports, Actor::operator());
        match self {
            Self::Verify(verify) => verify.run(services).await,
            Self::List(whose) => imports.history(&whose.operator(services).await?).await?.iter().try_for_each(|it| {
                print_line(format!("{}\t{:.0}\t{}\t{}\t{}", it.id, it.made_at, it.name, it.made_by, it.describe()))
            }),
            Self::Undo { number } | Self::Redo { number } => {
                imports.set_undone(&operator, number, matches!(self, Self::Undo { .. })).await?;
                imports.finish_undoing().await?;
                print_line(imports.record(&operator, number).await?.outcome())
            }
        }
    }
}

impl Verify {
    async fn run(self, services: &Arc<Services>) -> Result<()> {
        let (operator, pause) = (self.whose.operator(services).await?, Duration::from_secs(1) / self.rate);
        let (total, mut links) = services.imports.verify(&operator, &self.against, self.import, pause).await?;
        let (mut progress, [mut same, mut differing, mut skipped, mut partly]) = (Progress::new("links")?, [0_u64; 4]);
        while let Some(Verified { short_url, comparison }) = links.try_next().await? {
            match comparison {
                Comparison::Same(is_all) => (same, partly) = (same + 1, partly + u64::from(!is_all)),
                Comparison::HasLimit => {
                    progress.say(&format!("{short_url}: skipped, as asking could use up a click of its limit"))?;
                    skipped += 1;
                }
                Comparison::Differs(lines) => {
                    lines.iter().try_for_each(|line| progress.say(&format!("{short_url}: {line}")))?;
                    differing += 1;
                }
            }
            progress.set(same + differing + skipped, total);
        }
        drop(progress);
        if partly > 0 {
            let links = count(partly, "link");
            print_line(format!(
                "Some rules of {links} were not tried, as they name a place, a time or a rare browser."
            ))?;
        }
        print_line("Rows that an import refused were not asked about. Its `--result` file lists them.")?;
        let (all, [same, differs, skipped]) = (same + differing + skipped, [same, differing, skipped].map(grouped));
        print_line(format!(
            "Of {}: {same} the same, {differs} different, {skipped} skipped for a click limit.",
            count(all, "link")
        ))?;
        ensure!(differing == 0, "not every link answers as it does there");
        Ok(())
    }
}
