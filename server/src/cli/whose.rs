use anyhow::Result;
use clap::Args;
use linkwren_domain::accounts::Actor;
use linkwren_services::Services;

#[derive(Args)]
pub struct Whose {
    /// The account whose links they are [default: everyone's]
    #[arg(long, value_name = "EMAIL")]
    owner: Option<String>,
    /// Or the workspace
    #[arg(long, value_name = "NAME", conflicts_with = "owner")]
    workspace: Option<String>,
}

impl Whose {
    /// The operator, in the workspace that either flag names. With neither, in all of them.
    pub async fn operator(&self, services: &Services) -> Result<Actor> {
        let operator = Actor::operator();
        Ok(match (&self.owner, &self.workspace) {
            (Some(email), _) => operator.within(services.accounts.get(&operator, email).await?.workspace()),
            (None, Some(name)) => services.workspaces.enter(&operator, name).await?,
            (None, None) => operator,
        })
    }
}
