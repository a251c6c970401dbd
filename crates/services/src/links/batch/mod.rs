//! Many links in one request and one transaction, each with a result of its own.

mod create;
mod imported;
mod ledger;
mod update;

use futures_util::{StreamExt, stream};
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    links::{LinkInput, LinkView},
    text::grouped,
};

pub(crate) use self::imported::ImportedEdit;
use super::Links;
use crate::access::{Action, Resource, authorize, can};

pub const MAX_BATCH: usize = 1000;
/// Each takes a long time to hash.
const MAX_PASSWORDS: usize = 20;
/// Screening may wait for an outside service.
const JUDGED_AT_ONCE: usize = 32;

/// A link with whether it is new, or why there is none.
pub type BatchItem = Result<(LinkView, bool)>;

impl Links {
    fn charge_screening(&self, actor: &Actor) -> Result<()> {
        if can(actor, Action::ImportWithoutLimits, Resource::Site) {
            Ok(())
        } else {
            self.screenings.check_rate(&actor.share())
        }
    }

    async fn admit_batch(&self, actor: &Actor, action: Action, inputs: &[Option<&LinkInput>]) -> Result<()> {
        let size = inputs.len();
        let passwords = inputs.iter().flatten().filter(|input| matches!(input.routing.password, Some(Some(_)))).count();
        authorize(actor, action, Resource::Workspace(actor.workspace.id))?;
        if !(1..=MAX_BATCH).contains(&size) {
            return Err(Error::invalid("links", format!("A batch has 1 to {} links.", grouped(MAX_BATCH as u64))));
        }
        if passwords > MAX_PASSWORDS {
            return Err(Error::invalid("links", format!("A batch sets at most {MAX_PASSWORDS} passwords.")));
        }
        self.batch_limit.check_rate(&actor.share()).await
    }
}

/// In order. A failure that is no fault of its link fails the whole batch, which can then be sent again as it is.
async fn judge_all<T>(judgements: Vec<impl Future<Output = Result<T>>>) -> Result<Vec<Result<T>>> {
    let (mut judged, mut results) = (stream::iter(judgements).buffered(JUDGED_AT_ONCE), Vec::new());
    while let Some(result) = judged.next().await {
        match result {
            Err(error) if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Internal) => return Err(error),
            result => results.push(result),
        }
    }
    Ok(results)
}
