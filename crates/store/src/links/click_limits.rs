//! Clicks on links that have a limit. Unlike all other clicks, each is on disk before its visitor is answered.

use std::collections::BTreeMap;

use futures_util::FutureExt;
use linkwren_domain::ids::LinkId;

use crate::db::{BatchedWrite, Batcher, Lock, Result, Store, sql::sql};

/// A visitor's link, and a number that tells them from the others who are waiting.
pub type Claim = (LinkId, u64);

/// A click that a visitor has been given.
#[derive(Clone, Copy)]
pub struct Grant {
    /// If the link has none left now, where the change feed says so.
    pub used_up_at: Option<i64>,
}

impl Store {
    /// All who wait share one transaction, so a crowd holds up other writers no more than one visitor does.
    pub fn click_granter(&self) -> Batcher<Claim, Option<Grant>> {
        let write: BatchedWrite<Claim, (Claim, Grant), Option<Grant>> = BatchedWrite {
            write: |store, claims| grant(store, claims).boxed(),
            pick: |granted, claim| granted.iter().find(|(own, _)| own == claim).map(|(_, grant)| *grant),
        };
        write.start(self)
    }
}

async fn grant(store: &Store, claims: &[Claim]) -> Result<Vec<(Claim, Grant)>> {
    let mut by_link: BTreeMap<LinkId, Vec<Claim>> = BTreeMap::new();
    claims.iter().for_each(|claim| by_link.entry(claim.0).or_default().push(*claim));
    let (mut tx, mut granted) = (store.begin_with(Lock::Changes).await?, Vec::new());
    for (link, mut claims) in by_link {
        let query = sql!(
            "SELECT CASE WHEN deleted THEN 0 ELSE max_clicks - clicks_used END FROM link_state WHERE link_id = $1",
            link
        );
        let mut used_up_at = None;
        // Its limit may have been lifted meanwhile.
        if let Some(left) = query.optional_scalar::<Option<i64>>(&mut tx).await?.flatten() {
            claims.truncate(usize::try_from(left).unwrap_or(0));
            let update = "UPDATE link_state SET clicks_used = clicks_used + $2 WHERE link_id = $1 AND $2 > 0";
            sql!(update, link, claims.len()).run(&mut tx).await?;
            if left > 0 && left == claims.len() as i64 {
                used_up_at = Some(tx.publish(Some(link), false).await?);
            }
        }
        granted.extend(claims.into_iter().map(|claim| (claim, Grant { used_up_at })));
    }
    tx.commit().await.map(|()| granted)
}
