//! What moderators decide.

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    account::{Actor, Role},
    history::{Edit, Edited},
    link::Verdict,
    text,
    views::LinkView,
};
use linkwren_store::Lock;

use crate::{Services, links::visible};

#[derive(Clone, Copy, Debug)]
pub enum Decision {
    TakeDown,
    Reinstate,
}

impl Services {
    /// The decision is in force on every live node when this returns.
    pub async fn decide(&self, actor: &Actor, code: &str, decision: Decision, reason: &str) -> Result<LinkView> {
        actor.require(Role::Moderator)?;
        let reason = text::reason(reason)?;
        let (verdict, what) = match decision {
            Decision::TakeDown => (Some(Verdict::TakenDown), Edited::TakenDown),
            Decision::Reinstate => (None, Edited::Reinstated),
        };
        let mut tx = self.store.begin_with(Lock::Changes).await?;
        let old = visible(&mut tx, actor, code).await?;
        let mut link = old.clone();
        link.state.verdict = verdict;
        tx.record_edit(link.id, &actor.name, Timestamp::now(), Edit { what, before: None, after: Some(reason) })
            .await?;
        let seq = tx.update_link(&old, &link).await?;
        tx.commit().await?;
        self.enforce(seq).await;
        Ok(self.view(link))
    }
}
