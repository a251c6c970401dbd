//! An entry that is written in the same transaction as its deed.

use std::net::IpAddr;

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    accounts::Actor,
    audit::{AuditEntry, Topic, network_of},
    ids::{DecisionId, WorkspaceId},
    links::{Edit, EditKind, Link},
    moderation::{Finding, Subject},
};
use linkwren_store::Tx;

/// Who automatic decisions are by.
pub(crate) const SCREENING: &str = "Screening";

/// Who is deciding, and why.
#[derive(Clone, Copy)]
pub(crate) struct AuditContext<'a> {
    pub by: &'a str,
    pub reason: &'a str,
    /// The one that this is part of.
    pub decision: Option<DecisionId>,
    pub address: Option<IpAddr>,
    pub topic: Topic,
    pub workspace: Option<WorkspaceId>,
}

impl<'a> AuditContext<'a> {
    /// It is about moderation, unless it is told otherwise.
    pub fn new(by: &'a str, reason: &'a str) -> Self {
        Self { by, reason, decision: None, address: None, topic: Topic::Moderation, workspace: None }
    }

    pub fn by(actor: &'a Actor, reason: &'a str) -> Self {
        Self::new(&actor.name, reason).at(actor.address)
    }

    pub fn at(self, address: impl Into<Option<IpAddr>>) -> Self {
        Self { address: address.into(), ..self }
    }

    pub fn about(self, topic: Topic) -> Self {
        Self { topic, ..self }
    }

    /// That workspace's owners can then read it.
    pub fn within(self, workspace: impl Into<WorkspaceId>) -> Self {
        Self { workspace: Some(workspace.into()).filter(|id| *id != WorkspaceId::ALL), ..self }
    }

    pub async fn log(
        self,
        tx: &mut Tx,
        action: &str,
        subject: Option<&Subject>,
        title: &str,
        destination: Option<&str>,
    ) -> Result<()> {
        let entry = AuditEntry {
            at: Timestamp::now(),
            by: self.by.to_owned(),
            network: self.address.map(network_of),
            topic: self.topic,
            workspace: self.workspace,
            action: action.to_owned(),
            subject: subject.map(Subject::to_string),
            title: title.to_owned(),
            destination: destination.map(str::to_owned),
            reason: self.reason.to_owned(),
            decision: self.decision,
            is_undone: false,
        };
        Ok(tx.append_audit(entry).await?)
    }

    /// For what has no case.
    pub async fn record(self, tx: &mut Tx, action: &str, title: &str) -> Result<()> {
        self.log(tx, action, None, title, None).await
    }

    pub async fn log_link(self, tx: &mut Tx, action: &str, link: &Link) -> Result<()> {
        self.log(tx, action, Some(&Subject::Link(link.id)), &link.label(), link.destination()).await
    }

    /// Into each link's history, which is what its owner reads.
    pub async fn add_to_history(self, tx: &mut Tx, links: &[&Link], what: EditKind) -> Result<()> {
        let edit = |link: &&Link| (link.id, Edit { what, before: None, after: Some(self.reason.to_owned()) });
        Ok(tx.record_edits(self.by, Timestamp::now(), &Vec::from_iter(links.iter().map(edit))).await?)
    }

    /// The same, and by mail too.
    pub async fn tell_owners(self, tx: &mut Tx, links: &[&Link], what: EditKind) -> Result<()> {
        let news = match what {
            EditKind::Warned => "now shows a warning",
            EditKind::TakenDown => "was taken down",
            EditKind::Upheld => "stays as it is: the appeal was turned down",
            EditKind::AppealReopened => "has its appeal open again",
            _ => "was reinstated",
        };
        let untold = links.iter().map(|link| (link.owner, format!("The link {} {news}", link.label())));
        tx.add_untold(&Vec::from_iter(untold), &Finding::for_owner(self.reason)).await?;
        self.add_to_history(tx, links, what).await
    }
}
