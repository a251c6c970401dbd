//! What is settled about an import before its first row.

use linkwren_domain::ids::{DomainId, ImportId};
use linkwren_store::ImportFile;
use serde::{Deserialize, Serialize};

use super::owners::Owners;

/// What is done only when it is asked for. An upload's are stored as JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    /// A row changes the link that has its code.
    pub update: bool,
    /// Rows without codes get new links, even if this file has been imported.
    pub again: bool,
    /// Each link goes to the workspace that its row names. This and the next are for admins.
    pub keep_owners: bool,
    /// Domains, and with owners accounts and teams, are added if they are not here.
    pub add_missing: bool,
}

pub(super) struct Terms {
    pub file: ImportFile,
    pub name: String,
    pub choices: Choices,
    pub dry_run: bool,
    /// As it was at the start, so that one file does not end up on two.
    pub default_domain: DomainId,
    /// Those that a dry run would have added.
    pub new_hosts: Vec<String>,
    /// `None` if all links go to one workspace.
    pub owners: Option<Owners>,
    /// Where the days of its links come from, if it can have any.
    pub source: Option<String>,
    /// Its clicks were counted by another shortener.
    pub is_foreign: bool,
    /// The record of another run of this file, which this one adds to.
    pub earlier: Option<ImportId>,
}
