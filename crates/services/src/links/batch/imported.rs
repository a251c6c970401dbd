//! The edits that an import makes, and those that undo it.

use linkwren_domain::{
    Result,
    accounts::Actor,
    ids::LinkId,
    links::{Edit, EditKind, Link, LinkFields, edits_between},
};
use linkwren_store::{LinkRun, Tx};

use super::{Links, judge_all, ledger::key_in_use};
use crate::{
    access::{Action, Resource, can},
    links::{
        ScreeningMode,
        save::{EditPlan, LinkEdit, save_edits},
    },
};

/// In one transaction, which takedowns wait for.
const WRITTEN_AT_ONCE: usize = 500;

pub(crate) struct ImportedEdit {
    pub link: Link,
    pub fields: LinkFields,
    pub clicks_used: i64,
}

fn changes(old: &Link, new: &Link) -> Vec<Edit> {
    let mut edits = edits_between(old, new);
    if new.state.clicks_used > old.state.clicks_used {
        let [before, after] = [old, new].map(|link| Some(format!("{} used", link.state.clicks_used)));
        edits.push(Edit { what: EditKind::Limit, before, after });
    }
    edits
}

impl Links {
    /// What has changed in each link, or in a dry run would. All of it is in force when this returns.
    pub(crate) async fn update_imported(
        &self,
        actor: &Actor,
        edits: &[ImportedEdit],
        mode: ScreeningMode,
    ) -> Result<Vec<Result<Vec<Edit>>>> {
        let judged = judge_all(edits.iter().map(|edit| self.plan_imported(actor, edit, mode)).collect()).await?;
        let (mut outcomes, mut places, mut plans) = (Vec::new(), Vec::new(), Vec::new());
        for (at, judged) in judged.into_iter().enumerate() {
            outcomes.push(judged.map(|(plan, changes)| {
                if !changes.is_empty() && mode != ScreeningMode::DryRun {
                    places.push(at);
                    plans.push(Ok((edits[at].link.id, plan)));
                }
                changes
            }));
        }
        let mut newest = None;
        for (places, plans) in std::iter::zip(places.chunks(WRITTEN_AT_ONCE), plans.chunks(WRITTEN_AT_ONCE)) {
            let (mut tx, mut quota) = self.begin_batch(actor, None).await?.ok_or_else(key_in_use)?;
            let (results, change) = self.write_plans(&mut tx, &mut quota, actor, plans).await?;
            for (at, result) in std::iter::zip(places, self.commit_batch((tx, quota), actor, None, results).await?) {
                result.err().into_iter().for_each(|refusal| outcomes[*at] = Err(refusal));
            }
            newest = change.or(newest);
        }
        self.store.enforce(newest).await;
        Ok(outcomes)
    }

    async fn plan_imported(
        &self,
        actor: &Actor,
        ImportedEdit { link, fields, clicks_used }: &ImportedEdit,
        mode: ScreeningMode,
    ) -> Result<(EditPlan, Vec<Edit>)> {
        let mut plan = EditPlan::new(fields.clone());
        plan.imported = Some((mode, *clicks_used));
        let planned = plan.edited(actor, link)?;
        if mode != ScreeningMode::DryRun && !planned.urls().eq(link.urls()) {
            self.charge_screening(actor)?;
        }
        self.vet_edit(actor, &mut plan, link, &planned).await?;
        Ok((plan, changes(link, &planned)))
    }

    /// Disables the links and marks them, or enables those that are marked. It leaves those that are locked, or that the
    /// actor may not change. Returns the last place in the change feed.
    pub(crate) async fn switch_run(
        tx: &mut Tx,
        actor: &Actor,
        run: &mut LinkRun,
        disabled: bool,
    ) -> Result<Option<i64>> {
        let mut edits = Vec::new();
        for old in tx.links_by_id(&run.links()).await? {
            let (LinkId(id), state) = (old.id, &old.state);
            let Some(mark) = run.marks.get_mut((id - run.first.0) as usize) else { continue };
            if state.deleted || state.disabled == disabled {
                *mark &= disabled;
            } else if (disabled || *mark) && !state.locked && can(actor, Action::EditLink, Resource::Link(&old)) {
                let mut new = old.clone();
                (new.state.disabled, *mark) = (disabled, disabled);
                edits.push(LinkEdit { old, new, screened: None });
            }
        }
        save_edits(tx, actor, &mut edits).await
    }
}
