use anyhow::Result;
use clap::Subcommand;
use linkwren_domain::accounts::Actor;
use linkwren_services::{Services, domains::DomainInput};

use crate::output::print_line;

#[derive(Subcommand)]
pub enum Domain {
    /// Add a domain. It answers at once, with no restart
    Add {
        host: String,
        /// Give it to this workspace, which may then use any alias on it. Repeat it for several [default: everyone's]
        #[arg(long, value_name = "NAME")]
        workspace: Vec<String>,
    },
    /// List the domains, each with its state and who may use it
    List,
}

impl Domain {
    pub async fn run(self, services: &Services) -> Result<()> {
        let operator = Actor::operator();
        match self {
            Self::Add { host, workspace } => {
                let input = DomainInput { workspaces: Some(workspace), ..DomainInput::default() };
                let domain = services.domains.add(&operator, &host, input).await?;
                print_line(format!("Added {}. Point its DNS at this server.", domain.host))
            }
            Self::List => services.domains.usable(&operator).await?.into_iter().try_for_each(|domain| {
                let state = [(domain.closed, "closed"), (domain.is_main(), "main")].into_iter().find(|(is, _)| *is);
                let names: Vec<&str> = domain.workspaces.iter().map(|(_, name)| name.as_str()).collect();
                let users = if names.is_empty() { "everyone".to_owned() } else { names.join(", ") };
                print_line(format!("{}\t{}\t{users}", domain.host, state.map_or("open", |(_, word)| word)))
            }),
        }
    }
}
