//! The rules of an import, applied to one batch of rows in one transaction.

use futures_util::{FutureExt, StreamExt, stream};
use jiff::Timestamp;
use linkwren_domain::{
    Error, ErrorKind, Result,
    account::{Actor, Role},
    alias::Alias,
    code,
    destination::Destination,
    link::{Link, Status, Verdict},
    text::grouped,
};
use linkwren_formats::{Incoming, Name, Row};
use linkwren_store::{Conn, Lock, Tx};

use super::{
    Fate, Outcome,
    claims::{Claims, Standing, spellings},
};
use crate::{
    Services,
    links::{CODE_ATTEMPTS, Passed, to_milliseconds},
    moderation::{Ruling, edit_for},
};

/// Questions to an outside service at once.
const SCREENED_TOGETHER: usize = 32;

/// A link that a row asks for.
struct Candidate {
    row: usize,
    link: Link,
    /// False if its code is to be generated.
    is_named: bool,
    /// `None` for a link that can never open, which comes in only to keep its code.
    to_screen: Option<Destination>,
    passed: Passed,
    /// `None` for as long as nothing stands in its way.
    fate: Option<Fate>,
}

pub(super) struct Importer<'a> {
    services: &'a Services,
    owner: Actor,
    /// The operator or an admin, for whom there is no quota and no rule for aliases.
    is_trusted: bool,
    /// In a dry run, the codes and the number of the links that earlier batches would have added.
    rehearsal: Option<(Claims, i64)>,
    newest_change: Option<i64>,
}

fn open(candidates: &mut [Candidate]) -> impl Iterator<Item = &mut Candidate> {
    candidates.iter_mut().filter(|candidate| candidate.fate.is_none())
}

/// A row's own fault is its fate. Any other ends the import.
fn refused(error: Error) -> Result<Option<Fate>> {
    if error.kind == ErrorKind::Invalid { Ok(Some(Fate::Refused(error.message))) } else { Err(error) }
}

impl<'a> Importer<'a> {
    pub fn new(services: &'a Services, actor: &Actor, owner: Actor, dry_run: bool) -> Self {
        let rehearsal = dry_run.then(Default::default);
        Self { services, owner, is_trusted: actor.role == Role::Admin, rehearsal, newest_change: None }
    }

    pub async fn enforce(&self) {
        self.services.enforce(self.newest_change).await;
    }

    pub async fn take(&mut self, rows: Vec<Row>) -> Result<Vec<Outcome>> {
        let (mut outcomes, mut candidates) = (Vec::with_capacity(rows.len()), Vec::with_capacity(rows.len()));
        for (row, Row { place, cells, link }) in rows.into_iter().enumerate() {
            let asked = link.as_ref().map_err(String::clone).and_then(|link| self.candidates(row, link));
            let fates = asked.map_or_else(
                |cause| vec![Fate::Refused(cause)],
                |asked| {
                    candidates.extend(asked);
                    Vec::new()
                },
            );
            outcomes.push(Outcome { place, cells, link: link.ok(), fates });
        }
        self.sift(&mut candidates).await?;
        self.screen(&mut candidates).await?;
        let fates = match self.rehearsal.take() {
            Some(rehearsal) => self.rehearse(&candidates, rehearsal).await?,
            None => self.write(&mut candidates).await?,
        };
        std::iter::zip(candidates, fates).for_each(|(candidate, fate)| outcomes[candidate.row].fates.push(fate));
        Ok(outcomes)
    }

    fn candidates(&self, row: usize, incoming: &Incoming) -> Result<Vec<Candidate>, String> {
        let mut state = incoming.state.clone();
        let destination = match self.services.destination(&incoming.long_url) {
            _ if state.deleted && incoming.names.is_empty() => {
                return Err("The link was deleted, and the row has no code to keep.".to_owned());
            }
            Ok(destination) => Some(destination).filter(|_| !state.deleted),
            // Its code must stay retired, whatever it led to.
            Err(_) if state.deleted || (state.verdict == Some(Verdict::TakenDown) && !incoming.names.is_empty()) => {
                None
            }
            Err(error) => return Err(error.message),
        };
        state.deleted = destination.is_none();
        let now = to_milliseconds(Timestamp::now());
        let candidate = |(nth, name): (usize, Option<&Name>)| {
            // A row's clicks are not counted twice.
            let clicks = if nth == 0 { incoming.clicks } else { 0 };
            let link = Link {
                id: 0,
                code: name.map(|name| name.code.clone()).unwrap_or_default(),
                is_alias: name.is_some_and(|name| name.ignores_case || !self.is_trusted),
                original: destination.as_ref().map(|destination| destination.as_str().to_owned()),
                owner: self.owner.id,
                created_at: incoming.created_at.map_or(now, |created| created.min(now)),
                title: incoming.title.clone(),
                tags: incoming.tags.clone(),
                clicks,
                imported_clicks: clicks,
                state: state.clone(),
            };
            let to_screen = destination.clone().filter(|_| state.verdict != Some(Verdict::TakenDown));
            let fate = name.and_then(|name| code::unservable(&name.code)).map(Fate::Refused);
            Candidate { row, link, is_named: name.is_some(), to_screen, passed: Passed::default(), fate }
        };
        let names = incoming.names.iter().map(Some).chain(incoming.names.is_empty().then_some(None));
        Ok(names.enumerate().map(candidate).collect())
    }

    /// Adds the links that bear on the open candidates' codes to `claims`, and returns how many more the quota allows.
    async fn look_around(&self, conn: &mut Conn, candidates: &[Candidate], claims: &mut Claims) -> Result<i64> {
        let named = candidates.iter().filter(|candidate| candidate.is_named && candidate.fate.is_none());
        let wanted: Vec<&str> = named.flat_map(|candidate| spellings(&candidate.link.code)).collect();
        for link in conn.links_spelled_like(&wanted).await? {
            let is_own = link.owner == self.owner.id;
            claims.hold(&link, is_own || self.is_trusted, is_own);
        }
        if self.is_trusted {
            return Ok(i64::MAX);
        }
        Ok(self.quota() - conn.imported_on(self.owner.id, self.services.today()).await?)
    }

    fn quota(&self) -> i64 {
        self.services.policy.import_rows_per_day.into()
    }

    /// What the links that exist, and the quota, have to say. Taking a place uses up `room`.
    fn obstacle(&self, candidate: &Candidate, claims: &Claims, room: &mut i64) -> Option<Fate> {
        let code = &candidate.link.code;
        let cause = match if candidate.is_named { claims.standing(&candidate.link) } else { Standing::Free } {
            Standing::Already => return Some(Fate::Already(self.services.addresses().short_url(code))),
            Standing::Taken => format!("The code “{code:.80}” belongs to another link."),
            Standing::Captures => format!(
                "The code “{code:.80}” would take the visitors of another link, whose code it ends differently."
            ),
            Standing::Free if *room > 0 => {
                *room -= 1;
                return None;
            }
            Standing::Free => {
                format!(
                    "You can import {} links a day. Import the rest tomorrow, or ask an admin.",
                    grouped(self.quota())
                )
            }
        };
        Some(Fate::Refused(cause))
    }

    /// Settles what can be settled before screening, which may cost a question to an outside service.
    async fn sift(&self, candidates: &mut [Candidate]) -> Result<()> {
        let mut claims = Claims::default();
        let room = self.look_around(&mut self.services.store.read().await?, candidates, &mut claims).await?;
        let room = room - self.rehearsal.as_ref().map_or(0, |(_, added)| *added);
        let mut aliases = Vec::new();
        for candidate in open(candidates) {
            candidate.fate = self.obstacle(candidate, &claims, &mut room.clone());
            // Whatever else is the matter, so that a creator cannot learn which generated codes are in use.
            if !self.is_trusted && candidate.is_named && !matches!(candidate.fate, Some(Fate::Already(_))) {
                aliases.push(candidate);
            }
        }
        if !aliases.is_empty() {
            self.services.require_alias_claims().await?;
        }
        for candidate in aliases {
            if let Err(error) = self.judge_alias(&candidate.link.code).await {
                candidate.fate = refused(error)?;
            }
        }
        Ok(())
    }

    async fn judge_alias(&self, code: &str) -> Result<()> {
        let alias = Alias::parse(code, self.owner.role).map_err(|error| {
            Error::invalid(
                "alias",
                format!("Only an admin can import the code “{code:.80}” as it is. {}", error.message),
            )
        })?;
        self.services.screening.alias(&self.owner, &alias).await
    }

    async fn screen(&self, candidates: &mut [Candidate]) -> Result<()> {
        let each = open(candidates).map(|candidate| self.screen_one(candidate).boxed()).collect::<Vec<_>>();
        stream::iter(each).buffer_unordered(SCREENED_TOGETHER).collect::<Vec<Result<()>>>().await.into_iter().collect()
    }

    async fn screen_one(&self, candidate: &mut Candidate) -> Result<()> {
        let Some(destination) = &candidate.to_screen else { return Ok(()) };
        let screened = match (&self.rehearsal, self.is_trusted) {
            (Some(_), _) => self.services.rehearse_screening(&self.owner, destination).await,
            (None, true) => self.services.screen_unwatched(&self.owner, destination).await,
            (None, false) => self.services.screen(&self.owner, destination).await,
        };
        let is_closed = matches!(candidate.link.state.status(Timestamp::now()), Status::Disabled | Status::Expired);
        match screened {
            Ok(passed) => candidate.passed = passed,
            // A link that was closed already keeps its code, and cannot be opened again.
            Err(error) if error.kind == ErrorKind::Invalid && candidate.is_named && is_closed => {
                candidate.link.state.verdict = Some(Verdict::TakenDown);
            }
            Err(error) => candidate.fate = refused(error)?,
        }
        Ok(())
    }

    /// Each candidate's fate, the earlier taking precedence over the later.
    fn decide(&self, candidates: &[Candidate], claims: &mut Claims, room: &mut i64) -> Vec<Fate> {
        let fate = |candidate: &Candidate| {
            candidate.fate.clone().or_else(|| self.obstacle(candidate, claims, room)).unwrap_or_else(|| {
                if candidate.is_named {
                    claims.hold(&candidate.link, true, false);
                }
                let code = Some(&candidate.link.code).filter(|code| !code.is_empty());
                Fate::Added(code.map(|code| self.services.addresses().short_url(code)))
            })
        };
        candidates.iter().map(fate).collect()
    }

    async fn rehearse(&mut self, candidates: &[Candidate], (mut claims, added): (Claims, i64)) -> Result<Vec<Fate>> {
        claims.keep_within_bounds();
        let before = self.look_around(&mut self.services.store.read().await?, candidates, &mut claims).await? - added;
        let mut room = before;
        let fates = self.decide(candidates, &mut claims, &mut room);
        self.rehearsal = Some((claims, added + (before - room)));
        Ok(fates)
    }

    async fn write(&mut self, candidates: &mut [Candidate]) -> Result<Vec<Fate>> {
        if open(candidates).next().is_none() {
            return Ok(self.decide(candidates, &mut Claims::default(), &mut 0));
        }
        self.services.require_space()?;
        // An earlier import may hold one of the generated codes.
        for _ in 0..CODE_ATTEMPTS {
            for Candidate { link, is_named, .. } in open(candidates) {
                (link.id, link.code) = self.services.next_code(is_named.then_some(&link.code)).await?;
            }
            let (mut tx, mut claims) = (self.services.store.begin_with(Lock::Codes).await?, Claims::default());
            let mut room = self.look_around(&mut tx, candidates, &mut claims).await?;
            let fates = self.decide(candidates, &mut claims, &mut room);
            let added = std::iter::zip(&*candidates, &fates).filter(|(_, fate)| matches!(fate, Fate::Added(_)));
            let added: Vec<&Candidate> = added.map(|(candidate, _)| candidate).collect();
            if !insert(&mut tx, &added).await? {
                continue;
            }
            if !self.is_trusted {
                tx.set_imported_on(self.owner.id, self.services.today(), self.quota() - room).await?;
            }
            let named: Vec<&Link> = added.iter().filter(|added| added.is_named).map(|added| &added.link).collect();
            let change = tx.announce_imports(&named).await?;
            tx.commit().await?;
            self.newest_change = change.or(self.newest_change);
            return Ok(fates);
        }
        Err(Error::conflict("The links could not be saved. Their owner may have been suspended."))
    }
}

/// Returns false if the store would not have them all.
async fn insert(tx: &mut Tx, candidates: &[&Candidate]) -> Result<bool> {
    let mut links = Vec::with_capacity(candidates.len());
    for Candidate { link, passed, .. } in candidates {
        let mut link = link.clone();
        passed.record(tx, &mut link).await?;
        if link.state.verdict.is_some() {
            let reason = "The link was stopped or flagged where it came from, or its destination is listed here.";
            Ruling { by: "Import", reason }.tell_owner(tx, &link, edit_for(link.state.verdict)).await?;
        }
        links.push(link);
    }
    Ok(tx.insert_links(&links).await?.len() == links.len())
}
