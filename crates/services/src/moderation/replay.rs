//! After a restore: doing again the takedowns and deletions that the copy had missed. It only ever stops links.

use std::{collections::BTreeMap, path::Path};

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Role,
    ids::LinkId,
    links::{Alias, Link, Verdict, edits_between},
    moderation::{Decision, Subject, WordKind},
};
use linkwren_store::{JournalEntry, JournalEvent, Tx, read_journal};

use super::{
    Moderation, alias_lists::MAX_WORDS, decide::Choice, findings::keep_evidence, recording::Recording, rules::RuleKind,
    undo::UNDID,
};
use crate::{
    audit::AuditContext,
    workspaces::{set_suspension, was_reinstated_since},
};

const BY: &str = "Restore";
const NO_REASON: &str = "This was done after the backup was made, and is repeated from the journal.";
const PAGE: usize = 100;

/// What an entry is about, and whether it stops that.
fn gist(entry: &JournalEntry) -> (String, bool) {
    match &entry.event {
        JournalEvent::Verdict { link, verdict, .. } => (format!("verdict {link}"), verdict.is_some()),
        JournalEvent::Deletion { link, .. } => (format!("deletion {link}"), true),
        JournalEvent::Suspension { email, suspended } => (format!("account {email}"), *suspended),
        JournalEvent::TeamSuspension { name, suspended } => (format!("team {name}"), *suspended),
        JournalEvent::BlockRule { pattern, in_force } => (format!("rule {pattern}"), *in_force),
    }
}

/// The last word on each thing in these folders' journals, if that word stops something. Within a journal that is its
/// last line, whatever the clock said.
pub fn standing_entries(folders: &[&Path]) -> Result<Vec<JournalEntry>> {
    let mut latest: BTreeMap<String, JournalEntry> = BTreeMap::new();
    for folder in folders {
        let unreadable = |error| {
            Error::new(ErrorKind::Unreadable, format!("The journal in {} cannot be read: {error}", folder.display()))
        };
        let entries = read_journal(folder).map_err(unreadable)?.into_iter();
        for (subject, entry) in entries.map(|entry| (gist(&entry).0, entry)).collect::<BTreeMap<_, _>>() {
            if latest.get(&subject).is_none_or(|other| other.at < entry.at) {
                latest.insert(subject, entry);
            }
        }
    }
    Ok(latest.into_values().filter(|entry| gist(entry).1).collect())
}

impl Moderation {
    /// Replays the journals in these folders, if the database was restored and this has not been done. Returns how
    /// many things it did again.
    pub async fn replay_journal(&self, folders: &[&Path]) -> Result<u64> {
        if !self.store.read().await?.replay_is_due().await? {
            return Ok(0);
        }
        let (entries, mut repeated) = (standing_entries(folders)?, 0);
        let (deletions, others): (Vec<JournalEntry>, Vec<JournalEntry>) =
            entries.into_iter().partition(|entry| matches!(entry.event, JournalEvent::Deletion { .. }));
        for entry in &others {
            repeated += u64::from(self.repeat_decision(entry).await?);
        }
        for page in deletions.chunks(PAGE) {
            let mut tx = self.store.begin_change(true).await?;
            for entry in page {
                repeated += u64::from(repeat_deletion(&mut tx, entry).await?);
            }
            tx.commit().await?;
        }
        let mut tx = self.store.begin().await?;
        tx.set_replay_due(false).await?;
        tx.commit().await?;
        Ok(repeated)
    }

    /// Returns false if there was nothing to do.
    async fn repeat_decision(&self, entry: &JournalEntry) -> Result<bool> {
        let (mut tx, audit) =
            (self.begin_deciding(false).await?, AuditContext::new(BY, entry.reason.as_deref().unwrap_or(NO_REASON)));
        let recording = match &entry.event {
            JournalEvent::Verdict { link, code, verdict }
                if let Some(link) =
                    same_link(&mut tx, *link, code).await?.filter(|link| link.state.verdict < *verdict)
                    && !is_superseded(&mut tx, Subject::Link(link.id), entry).await? =>
            {
                let mut recording = Recording::begin(tx, &format!("repeated the verdict on {code}"), audit).await?;
                // The verdict alone: a warning must not lift what a rule or a feed stops.
                recording.tx.touch_case(&Subject::Link(link.id), &link.label()).await?;
                let ruling = verdict.map(|verdict| (verdict, audit.reason.to_owned()));
                recording.rule_on_link(&link, &mut link.clone(), ruling).await?;
                let action = if *verdict == Some(Verdict::Warned) { "warned" } else { "took down" };
                recording.audit.log_link(&mut recording.tx, action, &link).await?;
                recording
            }
            JournalEvent::Suspension { email, .. }
                if let Some(mut account) = tx.account_named(email).await?.filter(|account| !account.suspended)
                    && !is_superseded(&mut tx, Subject::Account(account.id), entry).await? =>
            {
                // Only a creator can have been suspended.
                if std::mem::replace(&mut account.role, Role::Creator) == Role::Admin {
                    tracing::warn!(
                        "{email} was suspended after the backup. If no admin is left, add one with `linkwren user add`"
                    );
                }
                tx.update_account(&account).await?;
                let mut recording = Recording::begin(tx, &format!("suspended {email}"), audit).await?;
                recording
                    .decide_on_account(&account, false, Choice { decision: Decision::Suspend, has_reason: true })
                    .await?;
                recording
            }
            JournalEvent::TeamSuspension { name, .. }
                if let Some(team) = tx.team_named(name).await?.filter(|team| team.suspension.is_none())
                    && !was_reinstated_since(&mut tx, &team, entry.at).await? =>
            {
                set_suspension(&mut tx, &team, audit, Some(audit.reason)).await?;
                return Ok(tx.commit().await.map(|()| true)?);
            }
            JournalEvent::BlockRule { pattern, .. } if tx.rule(pattern).await?.is_none_or(|rule| rule.allows) => {
                tx.set_rule(pattern, None).await?;
                let mut recording = Recording::begin(tx, &format!("blocked {pattern}"), audit).await?;
                recording.add_rule(pattern, RuleKind::Block).await?;
                recording
            }
            _ => return Ok(tx.commit().await.map(|()| false)?),
        };
        self.conclude(recording).await.map(|_| true)
    }
}

/// A code that was lost with the restore may be another link's by now, so the id must agree too.
async fn same_link(tx: &mut Tx, id: i64, code: &str) -> Result<Option<Link>> {
    let link = tx.link_by_id(LinkId(id)).await?.filter(|link| link.code == code);
    if link.is_none() && Alias::parse(code, Role::Admin).is_ok() {
        // It may be in print, and its visitors must not become another's.
        let (word, listed) = (code.replace(['-', '_'], "").to_ascii_lowercase(), tx.alias_words().await?);
        if listed.len() < MAX_WORDS && listed.iter().all(|(other, _)| *other != word) {
            tx.set_alias_word(&word, Some(WordKind::Reserved)).await?;
        }
    }
    Ok(link.filter(|link| !link.state.deleted))
}

/// Another node, which keeps a journal of its own, may have lifted it since.
async fn is_superseded(tx: &mut Tx, subject: Subject, entry: &JournalEntry) -> Result<bool> {
    let last = tx.audit_of(&subject, 1).await?.pop();
    Ok(last.is_some_and(|last| last.at > entry.at && ["reinstated", UNDID].contains(&last.action.as_str())))
}

/// Returns false if there was nothing to do.
async fn repeat_deletion(tx: &mut Tx, entry: &JournalEntry) -> Result<bool> {
    let JournalEvent::Deletion { link, code } = &entry.event else { return Ok(false) };
    let Some(old) = same_link(tx, *link, code).await? else { return Ok(false) };
    let mut new = old.clone();
    new.state.deleted = true;
    for edit in edits_between(&old, &new) {
        tx.record_edit(new.id, BY, entry.at, edit).await?;
    }
    keep_evidence(tx, &old, BY).await?;
    tx.update_link(&old, &new).await?;
    Ok(true)
}
