//! Mail. It is put in an outbox along with its cause, and one worker sends it.

mod letter;
mod notes;
mod queue;

use std::{sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor, transport::smtp::extension::ClientId};
use linkwren_domain::{Error, Result, accounts::Actor, urls::hostname};
use linkwren_store::{Dependency, QueuedMail, Store};

pub(crate) use self::{
    letter::{Button, Letter},
    queue::{Kind, may_queue, queue},
};
use crate::{
    access::{Action, Resource, authorize},
    config::{Config, MailConfig},
    secret,
};

const LONGEST_SEND: Duration = Duration::from_secs(20);
/// It doubles each time.
const FIRST_RETRY: SignedDuration = SignedDuration::from_secs(5);
const LONGEST_RETRY: SignedDuration = SignedDuration::from_mins(30);
const TRIED_FOR: SignedDuration = SignedDuration::from_hours(24);
/// The server will never take this recipient, or this message.
const FINAL_REPLIES: std::ops::RangeInclusive<u16> = 550..=553;
/// Enhanced status codes that blame the sender's address or rights.
const OF_THE_SENDER: [&str; 3] = ["5.7.", "5.1.7", "5.1.8"];

pub struct Mail {
    store: Store,
    config: Arc<Config>,
}

struct Failure {
    cause: String,
    reach: Reach,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// The server works, and will never take mail for this address.
    Recipient,
    /// It will never take this message, and may refuse others for the same reason.
    Message,
    /// It may take this one later.
    ForNow,
    /// It was not reached, and the rest would fare no better.
    Server,
}

fn unanswered(cause: impl ToString) -> Failure {
    Failure { cause: cause.to_string(), reach: Reach::Server }
}

fn refused(error: lettre::transport::smtp::Error, recipient: &str) -> Failure {
    let cause = error.to_string();
    let reach = match error.status().map(u16::from) {
        Some(code) if !FINAL_REPLIES.contains(&code) => Reach::ForNow,
        Some(_) if OF_THE_SENDER.iter().any(|status| cause.contains(status)) => Reach::Message,
        Some(_) => Reach::Recipient,
        None if cause.contains("SMTPUTF8") && !recipient.is_ascii() => Reach::Recipient,
        None => Reach::Server,
    };
    Failure { cause, reach }
}

impl Mail {
    pub(crate) fn new(store: Store, config: Arc<Config>) -> Self {
        Self { store, config }
    }

    /// Sends what is due. Each message that fails is tried again by itself.
    pub async fn deliver(&self, dependency: &Dependency) -> Result<()> {
        while let Some(mail) = { self.store.read().await?.next_due_mail().await? } {
            let sent = match self.ready(&mail).await? {
                Some(letter) => Some(self.send(&mail.recipient, &letter).await),
                None => None,
            };
            let failure = sent.as_ref().and_then(|sent| sent.as_ref().err());
            if sent.is_some() {
                let ailment = failure.filter(|failure| failure.reach != Reach::Recipient);
                let _ = dependency.record(ailment.map_or(Ok(()), |failure| Err(&failure.cause)));
            }
            let (mut tx, now) = (self.store.begin().await?, Timestamp::now());
            let may_pass = failure.is_some_and(|failure| matches!(failure.reach, Reach::ForNow | Reach::Server));
            let retries = may_pass && now < mail.queued_at + TRIED_FOR;
            match retries {
                true => {
                    tx.retry_mail(mail.id, now + (FIRST_RETRY * (1 << mail.attempts.min(10))).min(LONGEST_RETRY))
                        .await?
                }
                false => tx.finish_mail(mail.id).await?,
            }
            tx.commit().await?;
            if let Some(Failure { cause, reach }) = failure {
                tracing::warn!(to = mail.recipient, cause, retries, "a mail was not sent");
                if *reach == Reach::Server {
                    break;
                }
            }
        }
        Ok(())
    }

    /// A one-time link gets its secret only now, so that none is ever stored. `None` if it has been withdrawn.
    async fn ready(&self, mail: &QueuedMail) -> Result<Option<Letter>> {
        let Ok(mut letter) = serde_json::from_str::<Letter>(&mail.letter) else { return Ok(None) };
        if let Some(Button { url, one_time_link: Some(id), .. }) = &mut letter.button {
            let (mut tx, token) = (self.store.begin().await?, secret::generate());
            if !tx.set_mailed_secret(*id, &mail.recipient, &secret::digest(&token)).await? {
                return Ok(None);
            }
            tx.commit().await?;
            url.push_str(&token);
        }
        Ok(Some(letter))
    }

    fn transport(&self) -> Result<(AsyncSmtpTransport<Tokio1Executor>, &MailConfig), Failure> {
        let config = self.config.mail.as_ref().ok_or_else(|| unanswered("`smtp_url` is not set"))?;
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(config.smtp_url.as_str()).map_err(unanswered)?;
        Ok((transport.hello_name(ClientId::Domain(hostname(&self.config.urls.dashboard).to_owned())).build(), config))
    }

    async fn send(&self, recipient: &str, letter: &Letter) -> Result<(), Failure> {
        let ((transport, config), host) = (self.transport()?, hostname(&self.config.urls.dashboard));
        let message =
            letter.message(config.from.clone(), recipient.parse().map_err(unanswered)?, host).map_err(unanswered)?;
        let sent = tokio::time::timeout(LONGEST_SEND, transport.send(message)).await;
        sent.map_err(|_| unanswered("the server did not answer"))?.map(drop).map_err(|error| refused(error, recipient))
    }

    /// Connects and signs in, and sends nothing.
    pub async fn try_server(&self) -> Result<()> {
        let (transport, _) = self.transport().map_err(|failure| Error::conflict(failure.cause))?;
        transport.test_connection().await.map(drop).map_err(|error| Error::conflict(error.to_string()))
    }

    /// To the admin's own address, at once.
    pub async fn send_test(&self, actor: &Actor) -> Result<()> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let letter = Letter::new("A test from Linkwren", ["Mail works.".to_owned()]);
        self.send(&actor.name, &letter)
            .await
            .map_err(|failure| Error::conflict(format!("The mail was not sent: {}.", failure.cause)))
    }
}
