//! The notes that people can turn off. Each gathers all that has happened since the last.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Result,
    accounts::{Account, Note},
    ids::{LinkId, WorkspaceId},
    text::{count, grouped},
    urls::encode_segment,
};
use linkwren_store::{Lock, Tx};

use super::{Kind, Letter, Mail, queue};

const AT_ONCE: usize = 500;
/// The rest wait for the next day.
const BROKEN_A_DAY: usize = 10_000;
const LISTED: usize = 20;
const CASES_EVERY: SignedDuration = SignedDuration::from_mins(15);
/// Options: when the last note of cases was written, and the day of the last of broken links.
const CASES_NOTED: &str = "cases_noted_at";
const BROKEN_NOTED: &str = "broken_noted_on";

fn listed(mut lines: Vec<String>) -> Vec<String> {
    let more = lines.len().saturating_sub(LISTED);
    lines.truncate(LISTED);
    lines.extend((more > 0).then(|| format!("And {} more.", grouped(more as u64))));
    lines
}

impl Mail {
    pub async fn write_notes(&self) -> Result<()> {
        self.note_decisions().await?;
        self.note_cases().await?;
        self.note_broken_links().await
    }

    /// An address that is only somebody's claim gets none.
    async fn note(&self, tx: &mut Tx, note: Note, people: Vec<Account>, letter: Letter) -> Result<()> {
        let footer = format!("You can turn these notes off at {}", self.config.urls.dashboard_url("/account"));
        let letter = Letter { footer: Some(footer), ..letter };
        for person in
            people.iter().filter(|it| it.has_trusted_address() && !it.deactivated && !it.muted.contains(&note))
        {
            queue(tx, &self.config, Kind::Note(note), &person.email, &letter).await?;
        }
        Ok(())
    }

    /// `page` is one of the workspace's.
    async fn note_to_owners(
        &self,
        tx: &mut Tx,
        note: Note,
        (owner, page): (WorkspaceId, &str),
        letter: Letter,
    ) -> Result<()> {
        let Some(workspace) = tx.workspace(owner).await? else { return Ok(()) };
        let (place, subject) = match owner.is_team() {
            true => {
                (format!("/w/{}", encode_segment(&workspace.name)), format!("{} in {}", letter.subject, workspace.name))
            }
            false => (String::new(), letter.subject.clone()),
        };
        let letter =
            Letter { subject, ..letter }.leading_to("Open the links", self.config.urls.dashboard_url(&(place + page)));
        let owners = tx.owners_of(owner).await?;
        self.note(tx, note, owners, letter).await
    }

    async fn note_decisions(&self) -> Result<()> {
        if !self.store.read().await?.has_untold().await? {
            return Ok(());
        }
        let (mut tx, mut news) = (self.store.begin().await?, BTreeMap::<WorkspaceId, Vec<String>>::new());
        for untold in tx.take_untold(AT_ONCE).await? {
            let reason = if untold.reason.is_empty() { String::new() } else { format!("\nReason: {}", untold.reason) };
            news.entry(untold.workspace).or_default().push(format!("{}.{reason}", untold.what));
        }
        for (owner, lines) in news {
            let subject = if lines.len() == 1 { "A decision by moderation" } else { "Decisions by moderation" };
            self.note_to_owners(&mut tx, Note::Decisions, (owner, "/"), Letter::new(subject, listed(lines))).await?;
        }
        Ok(tx.commit().await?)
    }

    /// It holds nothing that a creator or a reporter wrote.
    async fn note_cases(&self) -> Result<()> {
        let (mut conn, now) = (self.store.read().await?, Timestamp::now());
        let last: Option<Timestamp> = conn.option(CASES_NOTED).await?.and_then(|at| at.parse().ok());
        if last.is_some_and(|at| (at..at + CASES_EVERY).contains(&now)) || !conn.has_untold_cases().await? {
            return Ok(());
        }
        drop(conn);
        let mut tx = self.store.begin_with(Lock::Changes).await?;
        let (new, (open, _)) = (count(tx.mark_cases_told().await?, "new case"), tx.open_cases().await?);
        let letter =
            Letter::new(format!("{new} to moderate"), [format!("The queue has {new}, and {} in all.", grouped(open))]);
        let (letter, moderators) = (
            letter.leading_to("Open the queue", self.config.urls.dashboard_url("/moderation")),
            tx.moderators().await?,
        );
        self.note(&mut tx, Note::Cases, moderators, letter).await?;
        tx.set_option(CASES_NOTED, &now.to_string()).await?;
        Ok(tx.commit().await?)
    }

    /// A link is in one note, and in another only if it has worked in between.
    async fn note_broken_links(&self) -> Result<()> {
        let (mut conn, today) = (self.store.read().await?, self.config.today().to_string());
        if conn.option(BROKEN_NOTED).await?.as_ref() == Some(&today) {
            return Ok(());
        }
        let (ids, mut broken) =
            (conn.untold_broken_links(BROKEN_A_DAY).await?, BTreeMap::<WorkspaceId, Vec<(LinkId, String)>>::new());
        let links = conn.links_by_id(&ids).await?;
        drop(conn);
        for link in links {
            let line = format!("{}: {}", link.label(), link.health.as_ref().map_or("", |health| &health.detail));
            broken.entry(link.owner).or_default().push((link.id, line));
        }
        for (owner, lines) in broken {
            let (own, lines): (Vec<LinkId>, Vec<String>) = lines.into_iter().unzip();
            let mut tx = self.store.begin_with(Lock::Changes).await?;
            let subject = format!(
                "{} {} nowhere",
                count(lines.len() as u64, "link"),
                if lines.len() == 1 { "leads" } else { "lead" }
            );
            self.note_to_owners(&mut tx, Note::Broken, (owner, "/?health=broken"), Letter::new(subject, listed(lines)))
                .await?;
            tx.mark_broken_told(&own).await?;
            tx.set_option(BROKEN_NOTED, &today).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
