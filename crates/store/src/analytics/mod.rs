//! Daily rollups of clicks, and the share links that show them.

mod folds;
mod read;
mod scope;
mod shares;
mod workspace_rollups;
mod write;

pub(crate) use self::read::link_day;
pub use self::{
    folds::Fold,
    read::DailyRollup,
    scope::{LinkSet, Member, Scope},
    shares::CampaignShare,
    workspace_rollups::{WorkspaceDay, WorkspaceRollup},
    write::ClickDay,
};
