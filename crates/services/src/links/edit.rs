use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::LinkId,
    links::{Link, LinkFields, LinkInput, LinkView, parse_tags},
    text,
};

use super::{
    Links,
    moving::Move,
    save::{EditPlan, is_locked, save_edit},
    screen::ScreeningResult,
};
use crate::access::{Action, find_link, find_link_again, no_such_link};

const MAX_SELECTED: usize = 200;

pub enum BulkAction {
    AddTags(Vec<String>),
    RemoveTags(Vec<String>),
    Disable,
    Enable,
    Delete,
    /// To the workspace of this name.
    Move(String),
}

/// What became of the selected links.
#[derive(Debug, Default)]
pub struct BulkOutcome {
    pub changed: u64,
    /// Nothing can change these.
    pub deleted: u64,
    /// The action would have changed how these answer.
    pub locked: u64,
    /// The rest, which were as they were asked to be.
    pub unchanged: u64,
    /// Of the changed and the unchanged, those that answer 410.
    pub closed: u64,
}

impl BulkAction {
    /// With its tags checked, and so few.
    fn parsed(self) -> Result<Self> {
        let parse = |typed: Vec<String>| {
            let tags = parse_tags(&typed)?;
            if tags.is_empty() { Err(Error::invalid("tags", "Type a tag first.")) } else { Ok(tags) }
        };
        Ok(match self {
            Self::AddTags(tags) => Self::AddTags(parse(tags)?),
            Self::RemoveTags(tags) => Self::RemoveTags(parse(tags)?),
            other => other,
        })
    }

    fn is_barred_by_lock(&self, link: &Link) -> bool {
        let is_disabled = link.state.disabled;
        link.state.locked
            && matches!((self, is_disabled), (Self::Disable, false) | (Self::Enable, true) | (Self::Delete, _))
    }

    fn apply_to(&self, link: &mut Link) -> Result<()> {
        match self {
            _ if link.state.deleted || self.is_barred_by_lock(link) => {}
            Self::AddTags(tags) => link.tags = parse_tags(link.tags.iter().chain(tags))?,
            Self::RemoveTags(tags) => {
                let gone: Vec<String> = tags.iter().map(|tag| text::fold(tag)).collect();
                link.tags.retain(|tag| !gone.contains(&text::fold(tag)));
            }
            Self::Disable => link.state.disabled = true,
            Self::Enable => link.state.disabled = false,
            Self::Delete => link.state.deleted = true,
            Self::Move(_) => {}
        }
        Ok(())
    }
}

impl Links {
    /// Fields that are left out stay as they are.
    pub async fn update(&self, actor: &Actor, code: &str, input: LinkInput) -> Result<LinkView> {
        self.update_and_move(actor, code, input, None).await
    }

    /// `to` names a workspace. Both happen, or neither.
    pub async fn update_and_move(
        &self,
        actor: &Actor,
        code: &str,
        input: LinkInput,
        to: Option<&str>,
    ) -> Result<LinkView> {
        self.update_checked(actor, code, input, to, |_| Ok(())).await
    }

    /// `expected` sees the link as it is at the moment of the change, and can refuse that.
    pub async fn update_checked(
        &self,
        actor: &Actor,
        code: &str,
        input: LinkInput,
        to: Option<&str>,
        expected: impl Fn(&Link) -> Result<()>,
    ) -> Result<LinkView> {
        let mut plan = EditPlan::new(LinkFields::parse(&input, &self.config.urls)?);
        plan.only_moves = input == LinkInput::default();
        self.update_as_planned(actor, code, plan, to, expected).await
    }

    /// As in Shlink, a limit that the link gets counts the clicks that it has had.
    pub async fn update_counting_earlier_clicks(
        &self,
        actor: &Actor,
        code: &str,
        input: LinkInput,
    ) -> Result<LinkView> {
        let mut plan = EditPlan::new(LinkFields::parse(&input, &self.config.urls)?);
        plan.counts_earlier_clicks = true;
        self.update_as_planned(actor, code, plan, None, |_| Ok(())).await
    }

    async fn update_as_planned(
        &self,
        actor: &Actor,
        code: &str,
        mut plan: EditPlan,
        to: Option<&str>,
        expected: impl Fn(&Link) -> Result<()>,
    ) -> Result<LinkView> {
        let current = find_link(&mut self.store.read().await?, &self.config, actor, Action::EditLink, code).await?;
        let moving = self.plan_move(actor, to.filter(|to| *to != current.workspace)).await?;
        plan.only_moves &= moving.is_some();
        let check = |link: &Link| if link.state.deleted { Ok(()) } else { expected(link) };
        check(&current)?;
        let planned = plan.edited(actor, &current)?;
        let (was, is) = (current.state.routing(), planned.state.routing());
        if !current.urls().eq(planned.urls())
            || (&was.rules, &was.split) != (&is.rules, &is.split)
            || plan.fields.password().is_some()
        {
            self.create_limit.check_rate(&actor.share()).await?;
        }
        self.vet_edit(actor, &mut plan, &current, &planned).await?;
        let change = |link: &mut Link| check(link).and_then(|()| plan.apply(actor, link)).map(|new| *link = new);
        let edited = self.edit(actor, &[current.id], plan.screened.as_ref(), moving, change).await?.pop();
        Ok(self.config.view(edited.ok_or_else(|| no_such_link(actor))?.0))
    }

    /// Erases its destinations for good. The code stays claimed.
    pub async fn delete(&self, actor: &Actor, code: &str) -> Result<()> {
        let outcome = self.update_many(actor, &[code.to_owned()], BulkAction::Delete).await?;
        if outcome.locked > 0 { Err(is_locked()) } else { Ok(()) }
    }

    /// Changes all the links or none. Those that are deleted, or that a lock guards, are left as they are.
    pub async fn update_many(&self, actor: &Actor, codes: &[String], action: BulkAction) -> Result<BulkOutcome> {
        if !(1..=MAX_SELECTED).contains(&codes.len()) {
            return Err(Error::invalid("codes", format!("Select 1 to {MAX_SELECTED} links first.")));
        }
        let action = action.parsed()?;
        if codes.len() > 1 {
            self.bulk_limit.check_rate(&actor.share()).await?;
        }
        let named = |error: Error, code: &str| match codes {
            [_] => error,
            _ => Error { message: format!("Nothing was changed, because of {code:.80}. {}", error.message), ..error },
        };
        let turn = self.edit_turns.turn(actor.share()).await?;
        let (mut conn, mut ids) = (self.store.read().await?, Vec::new());
        for code in codes {
            let link = find_link(&mut conn, &self.config, actor, Action::EditLink, code).await;
            ids.push(link.map_err(|error| named(error, code))?.id);
        }
        drop((conn, turn));
        let moving = self.plan_move(actor, if let BulkAction::Move(to) = &action { Some(to) } else { None }).await?;
        let change = |link: &mut Link| action.apply_to(link).map_err(|error| named(error, &link.label()));
        let mut outcome = BulkOutcome::default();
        for (link, has_changed) in self.edit(actor, &ids, None, moving, change).await? {
            *match (has_changed, link.state.deleted) {
                (true, _) => &mut outcome.changed,
                (false, true) => &mut outcome.deleted,
                (false, false) if action.is_barred_by_lock(&link) => &mut outcome.locked,
                (false, false) => &mut outcome.unchanged,
            } += 1;
            let is_skipped = link.state.deleted || action.is_barred_by_lock(&link);
            outcome.closed += u64::from(!is_skipped && link.state.why_gone(Timestamp::now()).is_some());
        }
        Ok(outcome)
    }

    /// The one way in which owners change links: in a transaction, into the history, and in force on return. Each comes
    /// back with whether it has changed.
    async fn edit(
        &self,
        actor: &Actor,
        ids: &[LinkId],
        screened: Option<&ScreeningResult>,
        moving: Option<Move>,
        change: impl Fn(&mut Link) -> Result<()>,
    ) -> Result<Vec<(Link, bool)>> {
        let turn = self.edit_turns.turn(actor.share()).await?;
        let mut tx = self.store.begin_change(ids.len() > 1 || moving.is_some()).await?;
        let (mut edited, mut newest_change) = (Vec::new(), None);
        for id in ids {
            let old = find_link_again(&mut tx, actor, Action::EditLink, *id).await?;
            let mut new = old.clone();
            change(&mut new)?;
            self.require_space_for(&old, &new)?;
            if new != old {
                newest_change = save_edit(&mut tx, actor, &old, &mut new, screened).await?.or(newest_change);
            }
            if let Some(moving) = &moving {
                new = moving.apply(&mut tx, actor, new).await?;
            }
            let has_changed = new != old;
            edited.push((new, has_changed));
        }
        tx.commit().await?;
        drop(turn);
        self.store.enforce(newest_change).await;
        Ok(edited)
    }
}
