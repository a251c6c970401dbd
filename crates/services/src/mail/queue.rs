//! Putting mail in the outbox, within limits that keep anyone from flooding an address.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Result,
    accounts::{Actor, Note, Role},
};
use linkwren_store::{Conn, NewMail, Tx};

use super::Letter;
use crate::config::Config;

const HOUR: SignedDuration = SignedDuration::from_hours(1);
const DAY: SignedDuration = SignedDuration::from_hours(24);
const MOST_WAITING: i64 = 10_000;

/// Each has limits of its own, so that one cannot be used to crowd out another.
#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    /// By this person.
    Invitation(&'a Actor),
    /// What anyone can ask for on the sign-in page.
    Reset,
    SignUp,
    Note(Note),
    WebhookOff,
}

impl Kind<'_> {
    /// Its name, and how many one mailbox gets in an hour and in a day.
    fn limits(self) -> (&'static str, i64, i64) {
        match self {
            Self::Invitation(actor) if actor.role == Role::Admin => ("admin's invitation", 5, 20),
            Self::Invitation(_) => ("invitation", 3, 5),
            Self::Reset => ("reset", 3, 10),
            Self::SignUp => ("sign-up", 2, 3),
            Self::Note(note) => (note.as_str(), 20, 100),
            Self::WebhookOff => ("webhook", 5, 20),
        }
    }
}

/// Many servers ignore dots, and all that follows a plus.
fn mailbox(address: &str) -> String {
    let (name, host) = address.split_once('@').unwrap_or((address, ""));
    let host = url::Host::parse(host).map_or(host.to_owned(), |host| host.to_string());
    format!("{}@{}", name.split('+').next().unwrap_or(name).replace('.', ""), host.trim_end_matches('.'))
}

pub(crate) async fn may_queue(conn: &mut Conn, config: &Config, kind: Kind<'_>, recipient: &str) -> Result<bool> {
    // A quoted name can spell one mailbox in countless ways.
    if config.mail.is_none() || recipient.contains('"') || recipient.parse::<lettre::Address>().is_err() {
        return Ok(false);
    }
    // Not every server can deliver it, and the inviter would have no link to pass on.
    if matches!(kind, Kind::Invitation(_)) && !recipient.is_ascii() {
        return Ok(false);
    }
    let ((name, hourly, daily), mailbox, now) = (kind.limits(), mailbox(recipient), Timestamp::now());
    if let Kind::Invitation(actor) = kind
        && actor.role != Role::Admin
        && conn.count_mail_by(actor.id, now - DAY).await? >= if actor.signed_up_at.is_some() { 20 } else { 200 }
    {
        return Ok(false);
    }
    let this_hour = conn.count_mail_to(&mailbox, name, now - HOUR).await?;
    // A reset link lasts an hour. Its owner must always be able to have one that works.
    let is_owed = matches!(kind, Kind::Reset) && this_hour == 0;
    Ok(this_hour < hourly
        && (is_owed || conn.count_mail_to(&mailbox, name, now - DAY).await? < daily)
        && conn.count_unsent_mail().await? < MOST_WAITING)
}

/// Returns whether it will be sent. Without `smtp_url`, nothing is.
pub(crate) async fn queue(
    tx: &mut Tx,
    config: &Config,
    kind: Kind<'_>,
    recipient: &str,
    letter: &Letter,
) -> Result<bool> {
    if !may_queue(tx, config, kind, recipient).await? {
        return Ok(false);
    }
    let sender = if let Kind::Invitation(actor) = kind { Some(actor.id) } else { None };
    let letter = serde_json::to_string(letter).unwrap_or_default();
    tx.queue_mail(NewMail { recipient, mailbox: &mailbox(recipient), kind: kind.limits().0, sender, letter }).await?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    #[test]
    fn spellings_of_one_mailbox_count_together() {
        for address in ["a.b@example.com", "ab+x@example.com.", "ab@ｅxample.com"] {
            assert_eq!(super::mailbox(address), "ab@example.com");
        }
    }
}
