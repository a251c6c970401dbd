//! What every edit of a link goes through, alone or among many: the checks, and then the writes.

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    links::{Link, LinkFields, LinkState, edits_between},
};
use linkwren_store::{Lock, Tx};

use super::{
    Links,
    screen::{ScreeningMode, ScreeningResult, new_destinations},
};
use crate::{
    access::{Action, Resource, authorize},
    disk_space::require_space,
    moderation::keep_evidence,
};

/// An edit that is judged before the lock is taken, and once more under it.
pub(super) struct EditPlan {
    pub fields: LinkFields,
    /// Even a deleted link can be moved.
    pub only_moves: bool,
    /// A first limit begins with the clicks that the link has had.
    pub counts_earlier_clicks: bool,
    /// An import tells what has happened elsewhere: an expiry that has passed, and so many clicks of a limit.
    pub imported: Option<(ScreeningMode, i64)>,
    /// The destinations that are new, and what screening said of them.
    urls: Vec<String>,
    pub screened: Option<ScreeningResult>,
}

pub(super) fn is_locked() -> Error {
    Error::conflict("This link is locked. An owner of its workspace must unlock it first.")
}

/// Unlocking is a step of its own, so that no one request can undo the lock and what it guards.
fn require_unlocked(actor: &Actor, old: &Link, new: &Link, sets_password: bool) -> Result<()> {
    match old.state.locked {
        true if sets_password || old.state != (LinkState { locked: true, ..new.state.clone() }) => Err(is_locked()),
        true if !new.state.locked => authorize(actor, Action::UnlockLink, Resource::Link(old)),
        _ => Ok(()),
    }
}

impl EditPlan {
    pub fn new(fields: LinkFields) -> Self {
        Self {
            fields,
            only_moves: false,
            counts_earlier_clicks: false,
            imported: None,
            urls: Vec::new(),
            screened: None,
        }
    }

    pub fn edited(&self, actor: &Actor, old: &Link) -> Result<Link> {
        if old.state.deleted && !self.only_moves {
            return Err(Error::conflict("This link was deleted, and cannot be changed any more."));
        }
        let mut new = old.clone();
        self.fields.apply_to(&mut new);
        if self.counts_earlier_clicks && old.state.clicks_left().is_none() && new.state.clicks_left().is_some() {
            new.state.clicks_used = old.clicks;
        }
        if let Some((_, used)) = self.imported.filter(|_| new.state.clicks_left().is_some()) {
            new.state.clicks_used = new.state.clicks_used.max(used);
        }
        require_unlocked(actor, old, &new, self.fields.password().is_some())?;
        match self.imported {
            Some(_) if old.state.locked && new != *old => return Err(is_locked()),
            Some(_) => {}
            None => self.fields.require_future_expiry(old.state.expires_at, Timestamp::now())?,
        }
        self.fields.require_consistent(&new).map(|()| new)
    }

    /// To the link as it is under the lock.
    pub fn apply(&self, actor: &Actor, old: &Link) -> Result<Link> {
        let new = self.edited(actor, old)?;
        // A URL that was there, and so was not screened, may have been taken out meanwhile.
        if new_destinations(old, &new).into_iter().any(|url| !self.urls.iter().any(|screened| screened == url)) {
            return Err(Error::conflict("Someone else changed this link at the same moment. Try again."));
        }
        Ok(new)
    }
}

impl Links {
    /// The costly part of judging an edit.
    pub(super) async fn vet_edit(
        &self,
        actor: &Actor,
        plan: &mut EditPlan,
        current: &Link,
        planned: &Link,
    ) -> Result<()> {
        self.passwords.hash_in(&mut plan.fields).await?;
        let urls = new_destinations(current, planned);
        if !urls.is_empty() {
            let mode = plan.imported.map_or(ScreeningMode::Full, |(mode, _)| mode);
            plan.screened = Some(self.screen(actor, planned, &urls, mode).await?);
        }
        plan.urls = urls.into_iter().map(str::to_owned).collect();
        Ok(())
    }

    /// On a full disk a link can still be stopped or mended.
    pub(super) fn require_space_for(&self, old: &Link, new: &Link) -> Result<()> {
        let [was, is] =
            [old, new].map(|link| (&link.title, &link.tags, &link.state.routing().rules, &link.state.routing().split));
        if was == is { Ok(()) } else { require_space(&self.store) }
    }
}

#[derive(Clone)]
pub(super) struct LinkEdit<'a> {
    pub old: Link,
    pub new: Link,
    pub screened: Option<&'a ScreeningResult>,
}

pub(super) async fn save_edit(
    tx: &mut Tx,
    actor: &Actor,
    old: &Link,
    new: &mut Link,
    screened: Option<&ScreeningResult>,
) -> Result<Option<i64>> {
    let mut edits = [LinkEdit { old: old.clone(), new: new.clone(), screened }];
    let change = save_edits(tx, actor, &mut edits).await?;
    new.clone_from(&edits[0].new);
    Ok(change)
}

/// The links' misprints go along. Returns the last place in the change feed, if any edit alters how its link answers.
pub(super) async fn save_edits(tx: &mut Tx, actor: &Actor, edits: &mut [LinkEdit<'_>]) -> Result<Option<i64>> {
    let altered = Vec::from_iter(edits.iter().filter(|edit| edit.new.state != edit.old.state).map(|edit| edit.old.id));
    let mut followers = Vec::new();
    for meant in tx.misprinted_among(&altered).await? {
        let Some(LinkEdit { old, new, screened }) = edits.iter().find(|edit| edit.old.id == meant).cloned() else {
            continue;
        };
        tx.lock(Lock::Rollups).await?;
        for misprint in tx.misprint_links(meant).await? {
            if let Some(own) = edits.iter_mut().find(|edit| edit.old.id == misprint.id) {
                if let Some(followed) = own.new.following(&old, &new) {
                    (own.new, own.screened) = (followed, screened);
                }
            } else if let Some(followed) = misprint.following(&old, &new).filter(|followed| *followed != misprint) {
                followers.push(LinkEdit { old: misprint, new: followed, screened });
            }
        }
    }
    let earlier = write(tx, actor, &mut followers).await?;
    Ok(write(tx, actor, edits).await?.or(earlier))
}

async fn write(tx: &mut Tx, actor: &Actor, edits: &mut [LinkEdit<'_>]) -> Result<Option<i64>> {
    let history = edits.iter().flat_map(|it| edits_between(&it.old, &it.new).into_iter().map(|edit| (it.new.id, edit)));
    tx.record_edits(&actor.name, Timestamp::now(), &Vec::from_iter(history)).await?;
    let mut screened_by = Vec::new();
    for LinkEdit { old, new, screened } in edits.iter_mut() {
        if let Some(screened) = *screened {
            screened.record(tx, new).await?;
            screened_by.push((new.id, &screened.lists));
        }
        if !new.checks_like(old) {
            new.health = None;
        }
        if new.state.deleted && !old.state.deleted {
            keep_evidence(tx, old, &actor.name).await?;
        }
    }
    if !screened_by.is_empty() {
        tx.queue_outdated(&screened_by).await?;
        tx.outdate_cases(&Vec::from_iter(screened_by.iter().map(|(link, _)| *link))).await?;
    }
    Ok(tx.update_links(&Vec::from_iter(edits.iter().map(|edit| (&edit.old, &edit.new)))).await?)
}
