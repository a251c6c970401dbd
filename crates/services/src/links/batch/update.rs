use std::collections::HashMap;

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::LinkId,
    links::{Link, LinkFields, LinkInput},
};
use linkwren_store::{Lock, Tx};

use super::{
    BatchItem, Links, judge_all,
    ledger::{BatchKey, Quota, key_in_use},
};
use crate::{
    access::{Action, Resource, authorize, find_exact_links, find_link},
    links::save::{EditPlan, LinkEdit, save_edits},
};

/// The name of a link, and what is to change.
type Request = (String, LinkInput);

fn part(request: &Result<Request>) -> String {
    let Ok((name, mut input)) = request.clone() else { return String::new() };
    input.routing.password.iter_mut().flatten().for_each(String::clear);
    // Unlike JSON, this tells a null from a field that is left out.
    format!("{name:?} {input:?}")
}

impl Links {
    /// A request that could not be read keeps its place. All the changes are in force when this returns.
    pub async fn update_batch(
        &self,
        actor: &Actor,
        requests: &[Result<Request>],
        key: Option<&str>,
    ) -> Result<Vec<BatchItem>> {
        let inputs = Vec::from_iter(requests.iter().map(|request| request.as_ref().ok().map(|(_, input)| input)));
        self.admit_batch(actor, Action::EditLink, &inputs).await?;
        let key = BatchKey::new(key, actor, requests.iter().map(part))?;
        if let Some(results) = self.earlier_results(actor, key.as_ref(), &inputs).await? {
            return Ok(results);
        }
        let turn = self.edit_turns.turn(actor.share()).await?;
        let found = self.find_all(actor, requests).await?;
        let plans = judge_all(found.into_iter().map(|found| self.plan_edit(actor, found)).collect()).await?;

        let Some((mut tx, mut quota)) = self.begin_batch(actor, key.as_ref()).await? else {
            drop(turn);
            return self.earlier_results(actor, key.as_ref(), &inputs).await?.ok_or_else(key_in_use);
        };
        let (results, change) = self.write_plans(&mut tx, &mut quota, actor, &plans).await?;
        let results = self.commit_batch((tx, quota), actor, key.as_ref(), results).await?;
        drop(turn);
        self.store.enforce(change).await;
        Ok(results)
    }

    /// Returns each link as it now is, and the last place in the change feed.
    pub(super) async fn write_plans(
        &self,
        tx: &mut Tx,
        quota: &mut Quota,
        actor: &Actor,
        plans: &[Result<(LinkId, EditPlan)>],
    ) -> Result<(Vec<Result<(Link, bool)>>, Option<i64>)> {
        tx.lock(Lock::Changes).await?;
        tx.lock(Lock::Rollups).await?;
        let links = tx.links_by_id(&Vec::from_iter(plans.iter().flatten().map(|(id, _)| *id))).await?;
        let mut links: HashMap<LinkId, Link> = links.into_iter().map(|link| (link.id, link)).collect();
        let (mut edits, mut results) = (Vec::new(), Vec::new());
        for plan in plans {
            results.push(plan.as_ref().map_err(Error::clone).and_then(|(id, plan)| {
                let old =
                    links.remove(id).ok_or_else(|| Error::conflict("This link comes earlier in the batch too."))?;
                authorize(actor, Action::EditLink, Resource::Link(&old))?;
                let new = plan.apply(actor, &old)?;
                if new != old {
                    self.require_space_for(&old, &new)?;
                    quota.take()?;
                    edits.push(LinkEdit { old, new: new.clone(), screened: plan.screened.as_ref() });
                }
                Ok((new, false))
            }));
        }
        let change = save_edits(tx, actor, &mut edits).await?;
        // Screening may have had its say.
        let mut saved: HashMap<LinkId, Link> = edits.into_iter().map(|edit| (edit.new.id, edit.new)).collect();
        for (link, _) in results.iter_mut().flatten() {
            saved.remove(&link.id).into_iter().for_each(|saved| *link = saved);
        }
        Ok((results, change))
    }

    async fn find_all(&self, actor: &Actor, requests: &[Result<Request>]) -> Result<Vec<Result<(Link, LinkFields)>>> {
        let (mut conn, mut found) = (self.store.read().await?, Vec::new());
        let names = Vec::from_iter(requests.iter().flatten().map(|(name, _)| name.as_str()));
        let mut exact = find_exact_links(&mut conn, &self.config, actor, Action::EditLink, &names).await?;
        for request in requests {
            let find = async {
                let (name, input) = request.as_ref().map_err(Error::clone)?;
                let fields = LinkFields::parse(input, &self.config.urls)?;
                let link = match exact.remove(name) {
                    Some(link) => link,
                    None => find_link(&mut conn, &self.config, actor, Action::EditLink, name).await?,
                };
                Ok((link, fields))
            };
            found.extend(judge_all(vec![find]).await?);
        }
        Ok(found)
    }

    async fn plan_edit(&self, actor: &Actor, found: Result<(Link, LinkFields)>) -> Result<(LinkId, EditPlan)> {
        let (current, fields) = found?;
        let mut plan = EditPlan::new(fields);
        let planned = plan.edited(actor, &current)?;
        if planned != current || plan.fields.password().is_some() {
            self.charge_screening(actor)?;
        }
        self.vet_edit(actor, &mut plan, &current, &planned).await?;
        Ok((current.id, plan))
    }
}
