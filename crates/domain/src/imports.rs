//! An import that has added links, as it is remembered.

use jiff::Timestamp;

use crate::ids::{AccountId, ImportId, LinkId, WorkspaceId};

crate::named_enum! {
    pub enum ImportStage {
        /// It is running, or was cut short.
        Adding = "adding",
        Imported = "imported",
        Undoing = "undoing",
        Undone = "undone",
        Redoing = "redoing",
    }
}

#[derive(Clone, Debug)]
pub struct ImportRecord {
    pub id: ImportId,
    /// [`WorkspaceId::ALL`] if the command gave each link the owner that its row named.
    pub owner: WorkspaceId,
    /// The file's, or the server's.
    pub name: String,
    pub made_by: String,
    pub made_at: Timestamp,
    pub stage: ImportStage,
    pub links: i64,
    /// By its undo.
    pub disabled: i64,
    /// Who began the undo or the redo, and how far that has got.
    pub actor: AccountId,
    pub after: LinkId,
}

impl ImportRecord {
    pub fn is_undone(&self) -> bool {
        matches!(self.stage, ImportStage::Undoing | ImportStage::Undone)
    }

    pub fn is_switching(&self) -> bool {
        matches!(self.stage, ImportStage::Undoing | ImportStage::Redoing)
    }

    /// After an undo or a redo was asked for.
    pub fn outcome(&self) -> String {
        match (self.stage, self.disabled) {
            (ImportStage::Adding | ImportStage::Imported, 0) => {
                format!("Import {} stands, with the {} that it added.", self.id, crate::text::count(self.links, "link"))
            }
            _ => format!("{}.", self.describe()),
        }
    }

    pub fn describe(&self) -> String {
        let (links, disabled) = (crate::text::count(self.links, "link"), crate::text::grouped(self.disabled));
        match self.stage {
            ImportStage::Adding => format!("{links} added so far"),
            ImportStage::Imported if self.disabled > 0 => {
                format!("{links} added. Its undo has left {disabled} disabled, as they are locked or out of reach")
            }
            ImportStage::Imported => format!("{links} added"),
            ImportStage::Undoing => format!("Being undone: {disabled} of {links} disabled so far"),
            ImportStage::Redoing => format!("Being redone: {disabled} of {links} still to enable"),
            ImportStage::Undone if self.disabled == self.links => format!("Undone: {links} disabled"),
            ImportStage::Undone => {
                format!("Undone: {disabled} of {links} disabled. The others were off already, locked, or out of reach")
            }
        }
    }
}
