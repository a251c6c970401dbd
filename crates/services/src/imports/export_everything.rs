//! The whole installation as one bundle. No connection is held while a piece waits for its reader.

use std::{collections::HashMap, sync::Arc};

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use jiff::{
    Timestamp,
    civil::{Date, date},
};
use linkwren_domain::{
    Result,
    accounts::Actor,
    analytics::{DayRange, shift},
    domains::{Domain, DomainFile, DomainTable},
    ids::{AccountId, LinkId, WorkspaceId},
    links::{Link, LinkState},
};
use linkwren_formats::{
    ExportFormat, ExportWriter,
    bundle::{self, Day, End, Entry, Head},
};
use linkwren_store::DailyRollup;
use serde_json::json;

use super::Imports;
use crate::{
    access::{Action, Resource, authorize},
    files::{Download, Outlet, produce},
    slow_reads::SlowConn,
};

const PAGE: usize = 500;
const DAYS_AT_ONCE: usize = 1000;
const ALL_DAYS: DayRange = DayRange { from: date(1970, 1, 1), to: date(bundle::LAST_YEAR, 12, 31) };

pub(super) fn day_entry(day: Date, DailyRollup { clicks, bots, visitors, detail }: DailyRollup) -> Entry {
    Entry::Day(Day { day, clicks, bots, visitors, detail })
}

struct Export {
    imports: Arc<Imports>,
    reader: AccountId,
    outlet: Outlet<Vec<u8>>,
    domains: Arc<DomainTable>,
    emails: HashMap<AccountId, String>,
}

impl Imports {
    /// Accounts, teams, domains, links and figures. Of secrets, only the hashes of links' passwords.
    pub async fn export_everything(self: &Arc<Self>, actor: &Actor) -> Result<Download> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        self.trail.export(actor, "the whole installation", None).await;
        let head = self.head(BASE64_URL_SAFE_NO_PAD.encode(self.store.secret("exports").await?));
        let (imports, reader, domains) = (self.clone(), actor.share(), self.links.domains.current().await?);
        Ok(produce(move |outlet| async move {
            let mut export = Export { imports, reader, outlet, domains, emails: HashMap::new() };
            export.send([head]).await?;
            export.accounts().await?;
            export.teams().await?;
            for domain in export.domains.iter() {
                export.send([export.domain(domain).await?]).await?;
            }
            let links = export.links().await?;
            export.send([Entry::End(End { links, notes: Vec::new() })]).await
        }))
    }

    pub(super) fn head(&self, source: String) -> Entry {
        let time_zone = self.config.time_zone.iana_name().unwrap_or("UTC").to_owned();
        Entry::Linkwren(Head { version: bundle::VERSION, source, time_zone })
    }
}

impl Export {
    async fn conn(&self) -> Result<SlowConn> {
        self.imports.slow_reads.for_account(self.reader).await
    }

    async fn send(&self, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        let mut bytes = Vec::new();
        entries.into_iter().for_each(|entry| entry.write(&mut bytes));
        self.outlet.send(bytes).await
    }

    fn default_domain(&self, workspace: WorkspaceId) -> Option<String> {
        Some(self.domains.default_for(workspace)).filter(|it| !it.is_main()).map(|it| it.host.clone())
    }

    async fn accounts(&mut self) -> Result<()> {
        let mut after = AccountId(0);
        loop {
            let (accounts, mut entries) = (self.conn().await?.accounts_after(after, PAGE).await?, Vec::new());
            let Some(last) = accounts.last() else { return Ok(()) };
            after = last.id;
            for account in accounts {
                self.emails.insert(account.id, account.email.clone());
                entries.push(Entry::Account(bundle::Account {
                    default_domain: self.default_domain(account.id.into()),
                    email: account.email,
                    // What a provider's groups give, they give again.
                    role: account.own_role.unwrap_or(account.role),
                    is_service: account.is_service,
                    deactivated: account.deactivated,
                    suspended: account.suspended,
                    signed_itself_up: account.signed_itself_up,
                    is_proven: account.is_proven,
                    time_zone: account.time_zone,
                }));
            }
            self.send(entries).await?;
        }
    }

    async fn teams(&self) -> Result<()> {
        let mut after = String::new();
        loop {
            let teams = self.conn().await?.teams("", &after, PAGE).await?;
            let Some((last, _)) = teams.last() else { return Ok(()) };
            after.clone_from(&last.name);
            for (team, _) in teams {
                let members = self.conn().await?.own_memberships_in(team.id).await?;
                let (default_domain, name, suspension) = (self.default_domain(team.id), team.name, team.suspension);
                self.send([Entry::Team(bundle::Team { name, members, suspension, default_domain })]).await?;
            }
        }
    }

    async fn domain(&self, domain: &Domain) -> Result<Entry> {
        let logo = self.conn().await?.domain_file(domain.id, DomainFile::Logo).await?;
        let app_links = self.imports.domains.app_links(domain).await?;
        Ok(Entry::Domain(bundle::Domain {
            host: (!domain.is_main()).then(|| domain.host.clone()),
            also: domain.also.clone(),
            workspaces: domain.workspaces.iter().map(|(_, name)| name.clone()).collect(),
            // One that is listed as a threat is not followed here, and could not be set there.
            root_redirect: domain.root_redirect.clone().filter(|to| to.hold.is_none()).map(|to| to.url),
            not_found_redirect: domain.not_found_redirect.clone().filter(|to| to.hold.is_none()).map(|to| to.url),
            fallback_to_main: domain.fallback_to_main,
            free_aliases: domain.free_aliases,
            closed: domain.closed,
            name: domain.name.clone(),
            logo: logo.map(|file| format!("data:{};base64,{}", file.media_type, BASE64_STANDARD.encode(file.content))),
            apple: app_links.apple,
            android: app_links.android,
        }))
    }

    fn link(&self, link: &Link) -> Entry {
        let mut fields = ExportWriter::new(ExportFormat::Json, true).object(&self.imports.config.view(link.clone()));
        // A suspension travels with its account or team, so that it can be lifted there.
        fields["status"] = json!(LinkState { suspended: false, ..link.state.clone() }.status(Timestamp::now()));
        fields["maker"] = json!(link.maker.and_then(|id| self.emails.get(&id)));
        Entry::Link(fields)
    }

    /// Returns how many there are.
    async fn links(&self) -> Result<u64> {
        let (mut last, mut count): (Option<Link>, u64) = (None, 0);
        loop {
            let page = self.conn().await?.links_after(None, last.as_ref(), PAGE).await?;
            let mut rest = &page[..];
            while !rest.is_empty() {
                rest = &rest[self.links_with_days(rest).await?..];
            }
            (count, last) = (count + page.len() as u64, page.last().cloned());
            if page.len() < PAGE {
                return Ok(count);
            }
        }
    }

    /// Sends the first of them, as many as one reading of days reaches, and returns their number.
    async fn links_with_days(&self, links: &[Link]) -> Result<usize> {
        let ids: Vec<LinkId> = links.iter().map(|link| link.id).collect();
        let end_of =
            |days: &[(LinkId, Date, DailyRollup)]| days.get(DAYS_AT_ONCE - 1).map(|(link, day, _)| (*link, *day));
        let days = self.conn().await?.rollups(&ids, ALL_DAYS, DAYS_AT_ONCE).await?;
        let (mut cut, mut days, mut entries) = (end_of(&days), days.into_iter().peekable(), Vec::new());
        let reached = ids.partition_point(|id| cut.is_none_or(|(last, _)| *id <= last));
        for link in &links[..reached] {
            entries.push(self.link(link));
            while let Some((_, day, rollup)) = days.next_if(|(id, ..)| *id == link.id) {
                entries.push(day_entry(day, rollup));
            }
        }
        self.send(entries).await?;
        while let Some((link, day)) = cut {
            let later = DayRange { from: shift(day, 1), ..ALL_DAYS };
            let days = self.conn().await?.rollups(&[link], later, DAYS_AT_ONCE).await?;
            cut = end_of(&days);
            self.send(Vec::from_iter(days.into_iter().map(|(_, day, rollup)| day_entry(day, rollup)))).await?;
        }
        Ok(reached)
    }
}
