//! After a restore: doing again the takedowns and deletions that the copy had missed. It only ever stops links.

use std::{collections::BTreeMap, path::Path};

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Email, Role},
    ids::LinkId,
    links::{Alias, Link, Verdict, edits_between},
    moderation::{Decision, Subject, WordKind},
};
use linkwren_store::{JournalEntry, JournalEvent, Lock, Tx, read_journal};

use super::{
    Moderation,
    audit::AuditContext,
    decide::{decide_on_link, set_suspended},
    findings::keep_evidence,
    lists::{MAX_WORDS, insert_rule},
};

const PAGE: usize = 100;
const AUDIT: AuditContext<'static> = AuditContext {
    by: "Restore",
    reason: "This was done after the backup was made, and is repeated from the journal.",
};

/// What an entry is about, and whether it stops that.
fn gist(entry: &JournalEntry) -> (String, bool) {
    match &entry.event {
        JournalEvent::Verdict { link, verdict, .. } => (format!("verdict {link}"), verdict.is_some()),
        JournalEvent::Deletion { link, .. } => (format!("deletion {link}"), true),
        JournalEvent::Suspension { email, suspended } => (format!("account {email}"), *suspended),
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
        for page in entries.chunks(PAGE) {
            let mut tx = self.store.begin_with(Lock::Accounts).await?;
            tx.lock(Lock::Changes).await?;
            tx.lock(Lock::Rollups).await?;
            let mut done = Vec::new();
            for entry in page {
                if repeat(&mut tx, entry).await? {
                    done.push(&entry.event);
                }
            }
            tx.commit().await?;
            repeated += done.len() as u64;
            for event in done {
                if let JournalEvent::BlockRule { pattern, .. } = event {
                    self.apply_rule(pattern).await?;
                }
            }
        }
        let mut tx = self.store.begin().await?;
        tx.set_replay_due(false).await?;
        tx.commit().await?;
        Ok(repeated)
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
    let last = tx.audit(Some(&subject), &[], None, 1).await?.pop();
    Ok(last.is_some_and(|(_, last)| last.at > entry.at && last.action == "reinstated"))
}

/// Returns false if there was nothing to do.
async fn repeat(tx: &mut Tx, entry: &JournalEntry) -> Result<bool> {
    match &entry.event {
        JournalEvent::Verdict { link, code, verdict } => {
            let Some(link) = same_link(tx, *link, code).await?.filter(|link| link.state.verdict < *verdict) else {
                return Ok(false);
            };
            if is_superseded(tx, Subject::Link(link.id), entry).await? {
                return Ok(false);
            }
            let decision = if *verdict == Some(Verdict::Warned) { Decision::Warn } else { Decision::TakeDown };
            decide_on_link(tx, link.id, decision, AUDIT).await?;
        }
        JournalEvent::Deletion { link, code } => {
            let Some(old) = same_link(tx, *link, code).await? else { return Ok(false) };
            let mut new = old.clone();
            new.state.deleted = true;
            for edit in edits_between(&old, &new) {
                tx.record_edit(new.id, AUDIT.by, entry.at, edit).await?;
            }
            keep_evidence(tx, &old, AUDIT.by).await?;
            tx.update_link(&old, &new).await?;
        }
        JournalEvent::Suspension { email, .. } => {
            let account = tx.account_by_email(&Email::parse(email)?).await?;
            let Some(mut account) = account.filter(|account| !account.suspended) else { return Ok(false) };
            if is_superseded(tx, Subject::Account(account.id), entry).await? {
                return Ok(false);
            }
            // Only a creator can have been suspended.
            if std::mem::replace(&mut account.role, Role::Creator) == Role::Admin {
                tracing::warn!(
                    "{email} was suspended after the backup. If no admin is left, add one with `linkwren user add`"
                );
            }
            tx.update_account(&account).await?;
            set_suspended(tx, account, Decision::Suspend, AUDIT).await?;
        }
        JournalEvent::BlockRule { pattern, .. } => {
            if tx.rules().await?.iter().any(|rule| rule.pattern == *pattern && rule.allows) {
                tx.delete_rule(pattern).await?;
            }
            return insert_rule(tx, pattern, false, AUDIT).await;
        }
    }
    Ok(true)
}
