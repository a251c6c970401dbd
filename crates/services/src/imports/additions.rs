//! The domains, accounts and teams that a file needs and that are not here. Those that are stay as they are.

use std::collections::HashSet;

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Account, Actor, Email, MAX_EMAIL, Role},
    audit::Topic,
    domains::{Domain, DomainTable, parse_host},
    text::{self, count, fold},
    workspaces::{MemberRole, Workspace},
};
use linkwren_formats::{
    Named,
    bundle::{self, Setup},
};
use linkwren_store::{Conn, Lock, Tx};

use super::{Imports, owners::workspace_named, placement::DEFAULT};
use crate::{
    access::{Action, Resource, authorize},
    audit::AuditContext,
    domains::DomainInput,
};

const NAMES_SHOWN: usize = 10;
const WRITTEN_AT_ONCE: usize = 200;
const REASON: &str = "For an import";

#[derive(Default)]
pub(super) struct Additions {
    accounts: Vec<bundle::Account>,
    teams: Vec<bundle::Team>,
    /// The main one is among them if nothing has been set for it here.
    domains: Vec<bundle::Domain>,
}

fn plain_account(email: Email) -> bundle::Account {
    bundle::Account {
        email: email.as_str().to_owned(),
        role: Role::Creator,
        is_service: false,
        deactivated: false,
        suspended: false,
        signed_itself_up: false,
        is_proven: false,
        time_zone: None,
        default_domain: None,
    }
}

fn about(what: &str, name: &str, error: Error) -> Error {
    Error { message: format!("The {what} “{name:.80}” cannot be added. {}", error.message), field: None, ..error }
}

impl Additions {
    pub fn find_domains(&mut self, table: &DomainTable, setup: &Setup, named: &Named) {
        let hosts = named.domains.iter().filter(|host| !host.eq_ignore_ascii_case(DEFAULT));
        let plain = hosts.filter_map(|host| parse_host("", host).ok());
        let plain = plain.map(|host| bundle::Domain { host: Some(host), ..bundle::Domain::default() });
        let (main, mut seen) = (table.main(), HashSet::new());
        let is_main_untouched = *main == Domain::new(main.id, main.host.clone());
        let is_new = |it: &bundle::Domain| match &it.host {
            Some(host) => table.named(host).is_none() && seen.insert(fold(host)),
            None => is_main_untouched && *it != bundle::Domain::default(),
        };
        self.domains = setup.domains.iter().cloned().chain(plain).filter(is_new).collect();
    }

    /// A note for each domain that is here already, and whose redirects are not those of the source.
    pub fn redirects_passed_over(&self, table: &DomainTable, setup: &Setup) -> Vec<String> {
        let known = setup.domains.iter().filter(|given| !self.domains.contains(given)).filter_map(|given| {
            Some((given, given.host.as_deref().map_or(Some(table.main()), |host| table.named(host))?))
        });
        let differs = |(given, ours): &(&bundle::Domain, &Domain)| {
            [(&given.root_redirect, &ours.root_redirect), (&given.not_found_redirect, &ours.not_found_redirect)]
                .iter()
                .any(|(given, ours)| {
                    let parse = |url: &str| url::Url::parse(url).ok();
                    given
                        .as_deref()
                        .is_some_and(|given| parse(given) != ours.as_ref().and_then(|ours| parse(&ours.url)))
                })
        };
        let note = |(_, ours): (&bundle::Domain, &Domain)| {
            format!("The source has other redirects for {}. Those here stay; change them under Domains.", ours.host)
        };
        known.filter(differs).map(note).take(NAMES_SHOWN).collect()
    }

    /// A team that the file only names gets `founder` as its owner.
    pub async fn find_owners(
        &mut self,
        conn: &mut Conn,
        (setup, named): (&Setup, &Named),
        founder: Option<&str>,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        let addresses = named.workspaces.iter().filter_map(|name| Email::parse(name).ok());
        for account in setup.accounts.iter().cloned().chain(addresses.map(plain_account)) {
            text::line("account", &account.email, MAX_EMAIL)?;
            if seen.insert(fold(&account.email)) && conn.account_named(&account.email).await?.is_none() {
                self.accounts.push(account);
            }
        }
        let members = Vec::from_iter(founder.map(|email| (email.to_owned(), MemberRole::Owner)));
        let plain = |name: String| bundle::Team { name, members: members.clone(), ..bundle::Team::default() };
        let names = named.workspaces.iter().filter_map(|name| Workspace::parse_name(name).ok());
        for team in setup.teams.iter().cloned().chain(names.map(plain)) {
            Workspace::parse_name(&team.name).map_err(|error| about("workspace", &team.name, error))?;
            if seen.insert(fold(&team.name)) && conn.team_named(&team.name).await?.is_none() {
                self.teams.push(team);
            }
        }
        Ok(())
    }

    pub fn hosts(&self) -> Vec<String> {
        self.domains.iter().filter_map(|domain| domain.host.clone()).collect()
    }

    pub fn workspaces(&self) -> Vec<String> {
        self.accounts.iter().map(|it| it.email.clone()).chain(self.teams.iter().map(|it| it.name.clone())).collect()
    }

    pub fn has_people(&self) -> bool {
        self.accounts.iter().any(|account| !account.is_service)
    }

    /// Such as "1 domain (go.example.com) and 2 workspaces (Press, Sales)".
    pub fn describe(&self) -> Option<String> {
        let people = |role: Role| self.accounts.iter().filter(move |it| !it.is_service && it.role == role);
        let emails = |role: Role| Vec::from_iter(people(role).map(|it| it.email.clone()));
        let kinds = [
            ("domain", self.hosts()),
            ("admin", emails(Role::Admin)),
            ("moderator", emails(Role::Moderator)),
            ("account", emails(Role::Creator)),
            ("workspace", self.teams.iter().map(|it| it.name.clone()).collect()),
        ];
        let listed = kinds.iter().filter(|(_, names)| !names.is_empty()).map(|(kind, names)| {
            let (shown, more) = names.split_at(names.len().min(NAMES_SHOWN));
            format!(
                "{} ({}{})",
                count(names.len() as u64, kind),
                shown.join(", "),
                if more.is_empty() { "" } else { ", …" }
            )
        });
        let main = self.domains.iter().any(|it| it.host.is_none()).then(|| "the main domain's settings".to_owned());
        let parts: Vec<String> = listed.chain(main).collect();
        let (last, others) = parts.split_last()?;
        Some(if others.is_empty() { last.clone() } else { format!("{} and {last}", others.join(", ")) })
    }
}

async fn add_account(tx: &mut Tx, actor: &Actor, given: &bundle::Account) -> Result<()> {
    let made = match given.is_service {
        true => tx.insert_service_account(&given.email, given.signed_itself_up).await?,
        false => tx.insert_account(&Email::parse(&given.email)?, "", given.role, given.signed_itself_up).await?,
    };
    let Some(made) = made else { return Ok(()) };
    let made = Account { deactivated: given.deactivated, is_proven: given.is_proven, ..made };
    tx.update_account(&made).await?;
    tx.set_suspended(&made, given.suspended).await?;
    tx.set_time_zone(made.id, given.time_zone.as_deref().filter(|name| jiff::tz::TimeZone::get(name).is_ok())).await?;
    tx.delete_one_time_links_for(&made.email).await?;
    let audit = format!("As {}, for an import", made.role);
    AuditContext::by(actor, &audit)
        .about(Topic::Account)
        .within(made.id)
        .record(tx, "made the account", &made.email)
        .await
}

async fn add_team(tx: &mut Tx, actor: &Actor, given: &bundle::Team) -> Result<()> {
    let Some(team) = tx.insert_team(&Workspace::parse_name(&given.name)?, actor.id).await? else { return Ok(()) };
    for (email, role) in &given.members {
        if let Some(account) = tx.account_by_email(&Email::parse(email)?).await? {
            tx.set_member(team.id, account.id, *role).await?;
        }
    }
    if let Some(reason) = &given.suspension {
        tx.set_team_suspension(&team, Some(&text::reason(reason)?)).await?;
    }
    AuditContext::by(actor, REASON)
        .about(Topic::Workspace)
        .within(team.id)
        .record(tx, "made the workspace", &team.name)
        .await
}

impl Imports {
    async fn begin_adding(&self) -> Result<Tx> {
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        Ok(tx.lock(Lock::Changes).await.map(|()| tx)?)
    }

    /// Returns a note for each, as they are no reason to stop.
    pub(super) async fn drop_unusable_redirects(
        &self,
        actor: &Actor,
        additions: &mut Additions,
    ) -> Result<Vec<String>> {
        let hosts = Vec::from_iter(additions.domains.iter().flat_map(|it| it.host.iter().chain(&it.also)).cloned());
        let (table, mut notes) = (self.links.domains.current().await?.with(hosts), Vec::new());
        for bundle::Domain { host, root_redirect, not_found_redirect, .. } in &mut additions.domains {
            for redirect in [root_redirect, not_found_redirect] {
                let Some(url) = redirect.as_deref() else { continue };
                match self.domains.require_usable_redirect(actor, &table, url).await {
                    Err(error) if error.kind == ErrorKind::Invalid => {
                        let host = host.as_deref().unwrap_or(&table.main().host);
                        notes.push(format!("The redirect of {host:.80} to {url:.200} is left out. {}", error.message));
                        *redirect = None;
                    }
                    outcome => outcome?,
                }
            }
        }
        notes.truncate(NAMES_SHOWN);
        Ok(notes)
    }

    /// It can be cut short, and done again.
    pub(super) async fn add_missing(&self, actor: &Actor, additions: &Additions, setup: &Setup) -> Result<()> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        for accounts in additions.accounts.chunks(WRITTEN_AT_ONCE) {
            let mut tx = self.begin_adding().await?;
            for account in accounts {
                add_account(&mut tx, actor, account).await.map_err(|error| about("account", &account.email, error))?;
            }
            tx.commit().await?;
        }
        for team in &additions.teams {
            let mut tx = self.begin_adding().await?;
            add_team(&mut tx, actor, team).await.map_err(|error| about("workspace", &team.name, error))?;
            tx.commit().await?;
        }
        for domain in additions.domains.iter().cloned() {
            let input = DomainInput {
                workspaces: Some(domain.workspaces),
                also: Some(domain.also),
                root_redirect: domain.root_redirect,
                not_found_redirect: domain.not_found_redirect,
                fallback_to_main: Some(domain.fallback_to_main),
                free_aliases: Some(domain.free_aliases),
                closed: Some(domain.closed),
                name: domain.name,
                logo: domain.logo,
                apple: domain.apple,
                android: domain.android,
            };
            let host = domain.host.as_deref().unwrap_or(self.config.urls.main_host());
            let saved = match domain.host {
                Some(_) => self.domains.add(actor, host, input).await,
                None => self.domains.update(actor, host, input).await,
            };
            saved.map_err(|error| about("domain", host, error))?;
        }
        self.set_default_domains(setup).await
    }

    /// For the workspaces that have chosen none here.
    async fn set_default_domains(&self, setup: &Setup) -> Result<()> {
        let table = self.links.domains.current().await?;
        let personal = setup.accounts.iter().map(|it| (&it.email, &it.default_domain));
        let all = personal.chain(setup.teams.iter().map(|it| (&it.name, &it.default_domain)));
        let chosen = Vec::from_iter(all.filter_map(|(name, host)| Some((name, table.named(host.as_deref()?)?.id))));
        for chosen in chosen.chunks(WRITTEN_AT_ONCE) {
            let mut tx = self.begin_adding().await?;
            for (name, domain) in chosen {
                if let Some(it) = workspace_named(&mut tx, name).await?.filter(|it| table.default_for(it.id).is_main())
                {
                    tx.set_default_domain(it.id, *domain).await?;
                }
            }
            tx.commit().await?;
            self.links.domains.settle(None).await;
        }
        Ok(())
    }
}
