use anyhow::Result;
use clap::Subcommand;
use linkwren_domain::{accounts::Actor, text::count, workspaces::MemberRole};
use linkwren_services::Services;

use super::accounts::KeyLimits;
use crate::output::print_line;

#[derive(Subcommand)]
pub enum Workspace {
    /// Add a workspace for a team
    Add {
        name: String,
        /// The account that is its first owner
        #[arg(long, value_name = "EMAIL")]
        owner: String,
    },
    /// List the teams' workspaces
    List,
    /// Add a member, change their role, or remove them and their keys
    Member {
        name: String,
        email: String,
        #[arg(long, value_parser = ["owner", "editor", "viewer", "none"])]
        role: String,
    },
    /// Print a new service key, which belongs to the workspace and to no person
    Key {
        #[arg(value_name = "NAME")]
        workspace: String,
        /// What the key is called, in the dashboard and on the links that it makes
        #[arg(long, value_name = "LABEL")]
        name: String,
        #[command(flatten)]
        limits: KeyLimits,
    },
}

impl Workspace {
    pub async fn run(self, services: &Services) -> Result<()> {
        let (operator, workspaces) = (Actor::operator(), &services.workspaces);
        match self {
            Self::Add { name, owner } => {
                print_line(format!("Added {}", workspaces.create(&operator, &name, &owner).await?.name))
            }
            Self::List => {
                let mut cursor = Some(String::new());
                while let Some(after) = cursor {
                    let page = workspaces.list(&operator, "", &after).await?;
                    for (team, people) in page.items {
                        let state = if team.suspension.is_some() { "suspended" } else { "active" };
                        print_line(format!("{}\t{}\t{state}", team.name, count(people, "member")))?;
                    }
                    cursor = page.next_cursor;
                }
                Ok(())
            }
            Self::Member { name, email, role } => {
                let role: Option<MemberRole> = role.parse().ok();
                workspaces.set_member(&workspaces.enter(&operator, &name).await?, &email, role, true).await?;
                print_line(match role {
                    Some(role) => format!("The role of {email} in {name} is {role}"),
                    None => format!("Removed {email} from {name}, with their keys"),
                })
            }
            Self::Key { workspace, name, limits } => {
                let actor = workspaces.enter(&operator, &workspace).await?;
                print_line(services.accounts.create_api_key(&actor, &name, limits.options(true), "").await?)
            }
        }
    }
}
