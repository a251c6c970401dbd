use std::io::{BufRead, IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use jiff::civil::Date;
use linkwren_domain::accounts::{Actor, KeyScope, Role};
use linkwren_services::{
    Services,
    accounts::{Credentials, KeyOptions},
};

use crate::output::print_line;

#[derive(Subcommand)]
pub enum User {
    /// Add an account
    Add {
        #[command(flatten)]
        who: Who,
        /// creator, moderator or admin
        #[arg(long, default_value = "creator")]
        role: Role,
    },
    /// List the accounts
    List,
    /// Set a new password, and end the account's sessions
    ResetPassword(Who),
    /// Print a link that signs an account in once, within 15 minutes, whatever `password_sign_in` says
    SignInLink { email: String },
    /// Remove the second factor of someone who has lost theirs, and end their sessions
    ClearSecondFactor { email: String },
}

#[derive(Args)]
pub struct Who {
    email: String,
    /// Read the password from the first line of standard input instead of asking for it
    #[arg(long)]
    password_stdin: bool,
}

#[derive(Subcommand)]
pub enum Key {
    /// Print a new API key for an account
    Add {
        email: String,
        /// What the key is called in the dashboard
        #[arg(long, default_value = "Command line")]
        name: String,
        /// Where it acts [default: the account's personal workspace]
        #[arg(long, value_name = "NAME")]
        workspace: Option<String>,
        #[command(flatten)]
        limits: KeyLimits,
    },
}

#[derive(Args)]
pub struct KeyLimits {
    /// read, create (it only makes links) or write
    #[arg(long, default_value = "write")]
    scope: KeyScope,
    /// The last day on which it works, such as 2030-12-31 [default: never]
    #[arg(long, value_name = "DAY")]
    expires: Option<Date>,
}

impl KeyLimits {
    pub fn options(self, is_service: bool) -> KeyOptions {
        KeyOptions { scope: self.scope, expires_on: self.expires, is_service }
    }
}

impl Who {
    fn credentials(self) -> Result<Credentials> {
        let mut password = String::new();
        if self.password_stdin {
            std::io::stdin().lock().take(4096).read_line(&mut password).context("cannot read the password")?;
            password.truncate(password.trim_end_matches(['\r', '\n']).len());
        } else {
            ensure!(
                std::io::stdin().is_terminal(),
                "there is no terminal to ask for a password on; use --password-stdin"
            );
            password = rpassword::prompt_password("Password: ")?;
            ensure!(password == rpassword::prompt_password("Once more: ")?, "the two passwords differ");
        }
        Ok(Credentials { email: self.email, password })
    }
}

impl User {
    pub async fn run(self, services: &Services) -> Result<()> {
        let operator = Actor::operator();
        match self {
            Self::Add { who, role } => {
                let credentials = match services.config.sign_in.refuses_passwords && !who.password_stdin {
                    true => Credentials { email: who.email, password: String::new() },
                    false => who.credentials()?,
                };
                let account = services.accounts.add(&operator, credentials, role).await?;
                print_line(format!("Added {} as {role}", account.email))
            }
            Self::ResetPassword(who) => {
                let account = services.accounts.reset_password(&operator, who.credentials()?).await?;
                print_line(format!("Changed the password of {}", account.email))
            }
            Self::SignInLink { email } => print_line(services.accounts.sign_in_link(&email).await?),
            Self::ClearSecondFactor { email } => {
                services.accounts.clear_second_factor(&operator, &email, "").await?;
                print_line(format!("{email} has no second factor now"))
            }
            Self::List => {
                let mut cursor = Some(String::new());
                while let Some(after) = cursor {
                    let page = services.accounts.people(&operator, "", &after).await?.accounts;
                    for account in page.items {
                        print_line(format!(
                            "{}\t{}\t{}",
                            account.email,
                            account.role,
                            account.blocked_reason().unwrap_or("active")
                        ))?;
                    }
                    cursor = page.next_cursor;
                }
                Ok(())
            }
        }
    }
}

impl Key {
    pub async fn run(self, services: &Services) -> Result<()> {
        let Self::Add { email, name, workspace, limits } = self;
        let account = services.accounts.get(&Actor::operator(), &email).await?;
        ensure!(
            account.blocked_reason().is_none(),
            "{} is {}, so a key would not work",
            account.email,
            account.blocked_reason().unwrap_or_default()
        );
        let mut holder = services.accounts.act_as(&Actor::operator(), &email).await?;
        if let Some(name) = workspace {
            holder = holder.within(services.workspaces.enter(&Actor::operator(), &name).await?.workspace);
            ensure!(holder.role_in(holder.workspace.id).is_some(), "{} is not in {name}", holder.name);
        }
        print_line(services.accounts.create_api_key(&holder, &name, limits.options(false), "").await?)
    }
}
