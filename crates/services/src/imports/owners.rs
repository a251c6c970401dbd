//! Whose links a file's rows are, when it keeps its owners.

use std::collections::{HashMap, HashSet};

use linkwren_domain::{
    Result,
    accounts::{Account, Actor},
    ids::WorkspaceId,
    links::{Link, Verdict},
    text::fold,
    workspaces::Workspace,
};
use linkwren_formats::{ImportedLink, Named, bundle::Setup};
use linkwren_store::Conn;

/// By folded name.
#[derive(Default)]
pub(super) struct Owners {
    workspaces: HashMap<String, Workspace>,
    accounts: HashMap<String, Account>,
    /// Where the file came from.
    suspended: HashSet<String>,
}

pub(super) async fn workspace_named(conn: &mut Conn, name: &str) -> Result<Option<Workspace>> {
    Ok(match name {
        _ if name.contains(char::is_control) => None,
        _ if name.contains('@') => conn.account_named(&name.to_lowercase()).await?.as_ref().map(Account::workspace),
        _ => conn.team_named(name).await?,
    })
}

impl Owners {
    /// `promised` are those that a dry run would have added.
    pub async fn load(conn: &mut Conn, (setup, named): (&Setup, &Named), promised: Vec<String>) -> Result<Self> {
        let accounts = setup.accounts.iter().filter(|it| it.suspended).map(|it| fold(&it.email));
        let teams = setup.teams.iter().filter(|it| it.suspension.is_some()).map(|it| fold(&it.name));
        let mut owners = Self { suspended: accounts.chain(teams).collect(), ..Self::default() };
        promised.iter().for_each(|name| _ = owners.suspended.remove(&fold(name)));
        for (id, name) in (i64::MIN..).zip(promised) {
            owners.workspaces.insert(fold(&name), Workspace { id: WorkspaceId(id), name, suspension: None });
        }
        for name in &named.workspaces {
            owners.workspaces.extend(workspace_named(conn, name).await?.map(|found| (fold(name), found)));
        }
        for name in named.creators.iter().filter(|name| !name.contains(char::is_control)) {
            owners.accounts.extend(conn.account_named(name).await?.map(|found| (fold(name), found)));
        }
        Ok(owners)
    }

    /// The link comes as if it were made in the import's own workspace, and stays there if the row names none.
    pub fn assign(&self, row: &ImportedLink, link: &mut Link) -> Result<(), String> {
        let Some(name) = &row.workspace else {
            return if link.owner == WorkspaceId::ALL { Err("The row names no owner.".to_owned()) } else { Ok(()) };
        };
        let workspace = self.workspaces.get(&fold(name));
        let workspace = workspace.ok_or_else(|| format!("“{name:.80}” is neither an account nor a workspace here."))?;
        let account = |name: &Option<String>| self.accounts.get(&fold(name.as_deref()?));
        let (creator, operator) = (account(&row.created_by), Actor::operator());
        (link.owner, link.workspace) = (workspace.id, workspace.name.clone());
        (link.creator, link.created_by) = match (creator, workspace.id.account()) {
            (Some(creator), _) => (creator.id, creator.email.clone()),
            (None, Some(id)) if row.created_by.as_ref() != Some(&operator.name) => (id, workspace.name.clone()),
            (None, _) => (operator.id, operator.name),
        };
        let maker = account(&row.maker).or(creator).filter(|_| workspace.id.is_team());
        link.maker = maker.map(|maker| maker.id);
        link.state.suspended = workspace.suspension.is_some()
            || maker.into_iter().chain(creator.filter(|_| workspace.id.is_team())).any(|it| it.suspended);
        let was_stopped =
            [Some(name), row.maker.as_ref()].into_iter().flatten().any(|it| self.suspended.contains(&fold(it)));
        link.state.verdict = (was_stopped && !link.state.suspended).then_some(Verdict::TakenDown);
        Ok(())
    }

    /// One who was suspended where the file came from, and is here and is not.
    pub fn reinstated(&self) -> Option<&String> {
        let is_free = |name: &&String| {
            self.workspaces.get(*name).is_some_and(|it| it.suspension.is_none())
                || self.accounts.get(*name).is_some_and(|it| !it.suspended)
        };
        self.suspended.iter().find(is_free)
    }
}
