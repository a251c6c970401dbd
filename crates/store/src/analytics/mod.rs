//! Daily rollups of clicks, and the share links that show them.

mod read;
mod scope;
mod shares;
mod workspace_rollups;
mod write;

pub use self::{
    read::DailyRollup,
    scope::{LinkSet, Member, Scope},
    shares::CampaignShare,
    workspace_rollups::{WorkspaceDay, WorkspaceRollup},
    write::ClickDay,
};
