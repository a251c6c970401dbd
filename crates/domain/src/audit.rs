//! The one record of who did what.

use std::net::IpAddr;

use ipnet::IpNet;
use jiff::Timestamp;

use crate::ids::{DecisionId, WorkspaceId};

crate::named_enum! {
    /// What an entry is about.
    pub enum Topic {
        Moderation = "moderation",
        /// And failures to.
        SignIn = "sign_in",
        /// Invitations, roles, passwords and second factors.
        Account = "account",
        /// Its members, and hand-overs.
        Workspace = "workspace",
        Key = "key",
        Webhook = "webhook",
        Domain = "domain",
        Export = "export",
        System = "system",
    }
}

#[derive(Clone, Debug)]
pub struct AuditEntry {
    pub at: Timestamp,
    pub by: String,
    /// As [`network_of`] gives it. `None` for the command line, and for what Linkwren does by itself.
    pub network: Option<String>,
    pub topic: Topic,
    /// Whose owners can read it.
    pub workspace: Option<WorkspaceId>,
    /// What was done, in the past tense.
    pub action: String,
    pub subject: Option<String>,
    pub title: String,
    pub destination: Option<String>,
    pub reason: String,
    /// The decision that it is part of.
    pub decision: Option<DecisionId>,
    pub is_undone: bool,
}

/// Enough to tell an office from a stranger, and not the address itself.
pub fn network_of(address: IpAddr) -> String {
    let address = address.to_canonical();
    IpNet::new(address, if address.is_ipv4() { 24 } else { 48 }).map(|net| net.trunc().to_string()).unwrap_or_default()
}
