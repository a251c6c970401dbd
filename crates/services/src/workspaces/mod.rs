//! Workspaces: making teams, their members, and moving links between them.

mod hand_over;
mod members;

use std::sync::Arc;

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::{Actor, MAX_EMAIL},
    audit::Topic,
    ids::{AccountId, WorkspaceId},
    paging::Paged,
    text,
    workspaces::{MemberRole, Workspace},
};
use linkwren_store::{AuditFilter, Lock, Store, Tx};

pub use self::{
    hand_over::HandOver,
    members::{Added, Team},
};
use crate::{
    access::{Action, Resource, authorize, can, find_workspace, require_scope},
    accounts::by_email,
    audit::AuditContext,
    config::Config,
    disk_space::require_space,
    domain_cache::DomainCache,
    rate_limit::{HOUR, RateLimit},
    slow_reads::SlowReads,
};

const ADMINS_ONLY: &str = "only_admins_make_workspaces";
/// For anyone but an admin.
const MAX_MADE: i64 = 10;
const REINSTATED: &str = "reinstated the workspace";
const PAGE: usize = 50;

pub struct Workspaces {
    store: Store,
    config: Arc<Config>,
    domains: Arc<DomainCache>,
    slow_reads: Arc<SlowReads>,
    /// Each change enters the audit log.
    change_limit: RateLimit<AccountId>,
}

/// Under [`Lock::Accounts`] and [`Lock::Changes`]. Returns its place in the change feed.
pub(crate) async fn set_suspension(
    tx: &mut Tx,
    team: &Workspace,
    audit: AuditContext<'_>,
    reason: Option<&str>,
) -> Result<i64> {
    let (deed, news) = match reason {
        Some(_) => ("suspended the workspace", "was suspended, and its links are stopped"),
        None => (REINSTATED, "was reinstated"),
    };
    let why = reason.unwrap_or_default();
    AuditContext { reason: why, ..audit }.record(tx, deed, &team.name).await?;
    tx.add_untold(&[(team.id, format!("The workspace {} {news}", team.name))], why).await?;
    let change = tx.set_team_suspension(team, reason).await?;
    tx.place_cases_in(team.id).await?;
    Ok(change)
}

/// By the audit log, which has what another node did too.
pub(crate) async fn was_reinstated_since(tx: &mut Tx, team: &Workspace, at: Timestamp) -> Result<bool> {
    let latest = tx
        .audit(&AuditFilter { words: vec![format!("\n{REINSTATED}\n{}\n", team.name)], ..AuditFilter::default() }, PAGE)
        .await?;
    Ok(latest.iter().any(|(_, entry)| entry.action == REINSTATED && entry.title == team.name && entry.at > at))
}

impl Workspaces {
    pub(crate) fn new(
        store: Store,
        config: Arc<Config>,
        domains: Arc<DomainCache>,
        slow_reads: Arc<SlowReads>,
    ) -> Self {
        let change_limit = RateLimit::new(&store, 200, HOUR, "Too many changes to workspaces.").named("workspaces");
        Self { store, config, domains, slow_reads, change_limit }
    }

    async fn check_rate(&self, actor: &Actor) -> Result<()> {
        if can(actor, Action::ManageAccounts, Resource::Site) {
            Ok(())
        } else {
            self.change_limit.check_rate(&actor.id).await
        }
    }

    /// The actor, acting in the workspace of this name.
    pub async fn enter(&self, actor: &Actor, name: &str) -> Result<Actor> {
        let folded = text::fold(name);
        let own = actor.memberships.iter().find(|team| text::fold(&team.workspace.name) == folded);
        Ok(actor.within(match own {
            Some(membership) => membership.workspace.clone(),
            None if folded == Workspace::ALL && can(actor, Action::ListLinks, Resource::Site) => Workspace::all(),
            None => find_workspace(&mut self.store.read().await?, actor, name).await?,
        }))
    }

    pub async fn has_teams(&self) -> Result<bool> {
        Ok(self.store.read().await?.has_teams().await?)
    }

    /// Whether anyone may make one, or only admins.
    pub async fn are_open(&self) -> Result<bool> {
        Ok(self.store.read().await?.option(ADMINS_ONLY).await?.is_none_or(|value| value != "true"))
    }

    pub async fn set_open(&self, actor: &Actor, open: bool) -> Result<()> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut tx = self.store.begin().await?;
        tx.set_option(ADMINS_ONLY, &(!open).to_string()).await?;
        let who = if open { "everyone" } else { "admins" };
        AuditContext::by(actor, "").about(Topic::Workspace).record(&mut tx, "left making workspaces to", who).await?;
        Ok(tx.commit().await?)
    }

    /// Only an admin can name another owner than themselves.
    pub async fn create(&self, actor: &Actor, name: &str, owner: &str) -> Result<Workspace> {
        require_scope(actor, Action::ManageTeam)?;
        if actor.key_scope.is_some() && actor.workspace.id.is_team() {
            return Err(Error::forbidden("This key acts in one workspace alone. Use a personal key to make another."));
        }
        let is_admin = can(actor, Action::ManageAccounts, Resource::Site);
        if !is_admin && text::fold(owner.trim()) != actor.name {
            return Err(Error::forbidden("Only an admin makes a workspace for someone else.").on("owner"));
        }
        if !is_admin && !self.are_open().await? {
            return Err(Error::forbidden("Only admins make workspaces here. Ask one."));
        }
        let name = Workspace::parse_name(name)?;
        require_space(&self.store)?;
        self.check_rate(actor).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let owner = by_email(&mut tx, owner).await.map_err(|error| error.on("owner"))?;
        if !is_admin && tx.count_teams_made_by(actor.id).await? >= MAX_MADE {
            return Err(Error::invalid(
                "name",
                format!("You have made {MAX_MADE} workspaces. An admin can make more."),
            ));
        }
        let taken = || {
            Error::conflict(format!("There is a workspace called “{name}” already. Choose another name.")).on("name")
        };
        let team = tx.insert_team(&name, actor.id).await?.ok_or_else(taken)?;
        members::admit(&mut tx, team.id, &owner, MemberRole::Owner).await?;
        AuditContext::by(actor, &owner.email)
            .about(Topic::Workspace)
            .within(team.id)
            .record(&mut tx, "made the workspace", &name)
            .await?;
        tx.commit().await?;
        Ok(team)
    }

    /// Every team, with its number of people.
    pub async fn list(&self, actor: &Actor, search: &str, cursor: &str) -> Result<Paged<(Workspace, i64)>> {
        authorize(actor, Action::ListLinks, Resource::Site)?;
        let search = text::line("search", search, MAX_EMAIL).map_err(|error| error.on("q"))?.unwrap_or_default();
        let cursor = text::line("cursor", cursor, MAX_EMAIL)?.unwrap_or_default();
        let teams = self.store.read().await?.teams(&search, &cursor, PAGE + 1).await?;
        Ok(Paged::from_overfetch(teams, PAGE, |(last, _)| last.name.clone()))
    }

    /// The actor's team, once it has no links.
    pub async fn delete(&self, actor: &Actor) -> Result<()> {
        let team = require_team(actor, Action::ManageTeam)?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        tx.lock(Lock::NewLinks).await?;
        tx.lock(Lock::Changes).await?;
        if !tx.next_movable(team, None).await?.is_empty() {
            return Err(Error::conflict("This workspace has links, if only deleted ones. Move them to another first."));
        }
        // Or a domain that it alone had would be open to everyone.
        let domains = tx.domain_table(self.config.urls.main_host()).await?;
        if let Some(domain) = domains.iter().find(|it| it.workspaces.iter().any(|(id, _)| *id == team)) {
            return Err(Error::conflict(format!(
                "{} is given to this workspace. An admin must change that first.",
                domain.host
            )));
        }
        tx.delete_team(team).await?;
        AuditContext::by(actor, "")
            .about(Topic::Workspace)
            .record(&mut tx, "deleted the workspace", &actor.workspace.name)
            .await?;
        Ok(tx.commit().await?)
    }

    /// With a reason, all its links stop from the next click. Returns whether that was a change.
    pub async fn set_suspended(&self, actor: &Actor, name: &str, reason: Option<&str>) -> Result<bool> {
        authorize(actor, Action::Moderate, Resource::Site)?;
        let (reason, name) = (reason.map(text::reason).transpose()?, text::line("workspace", name, MAX_EMAIL)?);
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        tx.lock(Lock::Changes).await?;
        let team = tx.team_named(&name.unwrap_or_default()).await?;
        let team = team.ok_or_else(|| Error::not_found("There is no such workspace."))?;
        let is_change = team.suspension.is_some() != reason.is_some();
        let change = if is_change {
            Some(set_suspension(&mut tx, &team, AuditContext::by(actor, ""), reason.as_deref()).await?)
        } else {
            None
        };
        tx.commit().await?;
        self.store.enforce(change).await;
        Ok(is_change)
    }
}

/// The actor's workspace, if it is a team in which they may do this.
fn require_team(actor: &Actor, action: Action) -> Result<WorkspaceId> {
    authorize(actor, action, Resource::Workspace(actor.workspace.id))?;
    let refusal =
        || Error::invalid("workspace", "This is for teams. A personal workspace has no members, and is never deleted.");
    Some(actor.workspace.id).filter(|id| id.is_team()).ok_or_else(refusal)
}
