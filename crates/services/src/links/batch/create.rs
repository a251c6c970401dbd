use std::collections::HashMap;

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::DomainId,
    links::{Alias, Link, NewLink, alias::fold},
};
use linkwren_store::{Lock, Tx};

use super::{
    BatchItem, Links, judge_all,
    ledger::{BatchKey, Quota, key_in_use},
};
use crate::{
    access::Action,
    disk_space::require_space,
    links::{
        CODE_ATTEMPTS, Reuse, ScreeningResult,
        aliases::{alias_taken, rival_spellings},
        draft::Draft,
        idempotency::fingerprint,
    },
};

/// A request, with whether a link that is like it will do.
type Request = (NewLink, Option<Reuse>);

enum Judged {
    Found(Box<Link>),
    New(Box<Draft>, Box<ScreeningResult>, Option<Reuse>),
}

/// The links that a batch's requests must reckon with: those that were there, and those that it has made so far.
#[derive(Default)]
struct Known {
    by_code: HashMap<(DomainId, String), Link>,
    by_destination: HashMap<String, Vec<Link>>,
}

impl Known {
    fn hold(&mut self, link: Link) {
        self.by_code.insert((link.domain, fold(&link.code)), link);
    }

    fn settle(
        &mut self,
        actor: &Actor,
        draft: &Draft,
        reuse: Option<Reuse>,
        quota: &mut Quota,
    ) -> Result<(Link, bool)> {
        let made = self.by_destination.entry(draft.link.destination().unwrap_or_default().to_owned()).or_default();
        if let Some(link) = reuse.and_then(|reuse| made.iter().find(|link| draft.is_met_by(link, reuse))) {
            return Ok((link.clone(), false));
        }
        if let Some(alias) = &draft.alias
            && let Some(holder) = draft.domain.answers_for().find_map(|id| self.by_code.get(&(id, alias.folded())))
        {
            return Err(alias_taken(actor, alias, Some(holder)));
        }
        quota.take()?;
        made.push(draft.link.clone());
        self.hold(draft.link.clone());
        Ok((draft.link.clone(), true))
    }
}

/// `None` if a link could not be written, for which a generated code may be to blame.
async fn write(
    tx: &mut Tx,
    quota: &mut Quota,
    actor: &Actor,
    judged: &[Result<Judged>],
) -> Result<Option<Vec<Result<(Link, bool)>>>> {
    tx.share_lock(Lock::NewLinks).await?;
    let (mut known, mut spellings) = (Known::default(), Vec::new());
    for judged in judged {
        if let Ok(Judged::New(draft, ..)) = judged {
            spellings.extend(draft.alias.iter().flat_map(|alias| rival_spellings(&draft.domain, alias)));
        }
    }
    tx.links_spelled_like(&spellings).await?.into_iter().for_each(|link| known.hold(link));
    let (mut results, mut screened_by) = (Vec::new(), Vec::new());
    for judged in judged {
        results.push(match judged {
            Err(refusal) => Err(refusal.clone()),
            Ok(Judged::Found(link)) => Ok((Link::clone(link), false)),
            Ok(Judged::New(draft, screened, reuse)) => {
                let mut settled = known.settle(actor, draft, *reuse, quota);
                if let Ok((link, true)) = &mut settled {
                    screened.record(tx, link).await?;
                    screened_by.push((link.id, &screened.lists));
                }
                settled
            }
        });
    }
    let new = new_links(&results);
    if tx.insert_links(&new).await?.len() < new.len() {
        return Ok(None);
    }
    tx.queue_outdated(&screened_by).await?;
    Ok(Some(results))
}

fn new_links(results: &[Result<(Link, bool)>]) -> Vec<&Link> {
    results.iter().flatten().filter_map(|(link, is_new)| is_new.then_some(link)).collect()
}

impl Links {
    /// A request that could not be read keeps its place. All the links are on disk when this returns.
    pub async fn create_batch(
        &self,
        actor: &Actor,
        requests: &[Result<Request>],
        key: Option<&str>,
    ) -> Result<Vec<BatchItem>> {
        let inputs = Vec::from_iter(requests.iter().map(|request| request.as_ref().ok().map(|(new, _)| &new.input)));
        self.admit_batch(actor, Action::CreateLink, &inputs).await?;
        let part = |request: &Result<Request>| match request {
            Ok((new, reuse)) => format!("{:?} {}", fingerprint(new), reuse.is_some()),
            Err(_) => String::new(),
        };
        let key = BatchKey::new(key, actor, requests.iter().map(part))?;
        if let Some(results) = self.earlier_results(actor, key.as_ref(), &inputs).await? {
            return Ok(results);
        }
        actor.workspace.require_open()?;
        require_space(&self.store)?;
        if requests.iter().flatten().any(|(new, _)| new.alias.is_some()) {
            self.require_aliases_open().await?;
        }
        let turn = self.edit_turns.turn(actor.share()).await?;
        let mut judged = judge_all(requests.iter().map(|request| self.judge_new(actor, request)).collect()).await?;
        for _ in 0..CODE_ATTEMPTS {
            for judged in &mut judged {
                if let Ok(Judged::New(draft, ..)) = judged {
                    (draft.link.id, draft.link.code) = self.next_code(draft.alias.as_ref().map(Alias::as_str)).await?;
                }
            }
            let Some((mut tx, mut quota)) = self.begin_batch(actor, key.as_ref()).await? else {
                drop(turn);
                return self.earlier_results(actor, key.as_ref(), &inputs).await?.ok_or_else(key_in_use);
            };
            if let Some(results) = write(&mut tx, &mut quota, actor, &judged).await? {
                let aliased = Vec::from_iter(new_links(&results).into_iter().filter(|link| link.is_alias));
                let change = tx.announce_codes(&aliased).await?;
                let results = self.commit_batch((tx, quota), actor, key.as_ref(), results).await?;
                self.store.enforce(change).await;
                return Ok(results);
            }
        }
        Err(Error::conflict("The links could not be saved. Their workspace may have been suspended."))
    }

    async fn judge_new(&self, actor: &Actor, request: &Result<Request>) -> Result<Judged> {
        let (new, reuse) = request.as_ref().map_err(Error::clone)?;
        let mut draft = self.draft(actor, new, false).await?;
        if let Some(link) = self.reusable(actor, &draft, *reuse).await? {
            return Ok(Judged::Found(link.into()));
        }
        if let Some(alias) = &draft.alias {
            self.screen_alias(actor, alias, draft.domain.free_aliases).await?;
        }
        self.charge_screening(actor)?;
        let screened = self.vet(actor, &mut draft).await?;
        Ok(Judged::New(draft.into(), screened.into(), *reuse))
    }
}
