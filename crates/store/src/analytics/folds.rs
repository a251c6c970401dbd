//! The primary's record of the batches in ClickHouse. Listing a batch is what makes it count, and happens in the same
//! transaction as the claim of its messages, so each counts once. A day's folds change under [`crate::Lock::Rollups`].

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp, civil::Date};
use linkwren_domain::{analytics::DayRange, ids::LinkId};

use crate::db::{
    Conn, Result, Tx,
    sql::{MOST_ROWS, sql},
};

/// In one fold, and in one reading of a link.
const MOST_BATCHES: usize = 500;
/// Newer batches are left to their fold. So while folds keep up, a link's figures and its workspace's move together.
const OVERDUE_AFTER: SignedDuration = SignedDuration::from_secs(10);
const MOST_DAYS: usize = 100;
/// A version that is above any in seconds, and below any in milliseconds.
const ABOVE_ANY_COPY: i64 = 100_000_000_000;
const BEFORE_ALL: LinkId = LinkId(i64::MIN + 1);

/// Some batches of one day on their way into its rollups and totals, link by link.
pub struct Fold {
    pub day: Date,
    /// The version of the rollups that it writes. It is a time, so that it grows even across a restore of the primary.
    pub number: i64,
    /// Its batch is a rebuild's, whose rollups take the place of those that there are.
    pub replaces: bool,
    pub earliest: Timestamp,
    pub(crate) batches: Vec<i64>,
    /// The last link that it has finished.
    pub(crate) after: LinkId,
}

impl Fold {
    pub fn has_begun(&self) -> bool {
        self.after != BEFORE_ALL
    }
}

impl Conn {
    pub(crate) async fn has_folded(&mut self) -> Result<bool> {
        let query = "SELECT EXISTS (SELECT 1 FROM click_days WHERE fold > 0) OR EXISTS (SELECT 1 FROM click_batches)";
        sql!(query).scalar(self).await
    }

    /// The newest first.
    pub async fn days_to_fold(&mut self) -> Result<Vec<Date>> {
        sql!("SELECT DISTINCT day FROM click_batches ORDER BY day DESC LIMIT $1", MOST_DAYS).scalars(self).await
    }

    /// Those on which some links' rollups may be ahead of their workspaces'.
    pub async fn days_being_folded(&mut self) -> Result<Vec<Date>> {
        sql!("SELECT day FROM click_days WHERE fold_after IS NOT NULL").scalars(self).await
    }

    pub async fn listed_batches(&mut self) -> Result<HashSet<i64>> {
        Ok(sql!("SELECT id FROM click_batches").scalars(self).await?.into_iter().collect())
    }

    /// The time of the earliest click that is not in the totals yet.
    pub async fn oldest_unfolded(&mut self) -> Result<Option<Timestamp>> {
        sql!("SELECT MIN(earliest) FROM click_batches WHERE id > 0").scalar(self).await
    }

    /// Each with its day, and the lowest version that can hold it.
    pub(crate) async fn overdue_batches(&mut self, range: DayRange) -> Result<Vec<(i64, Date, i64)>> {
        let query = "SELECT b.id, b.day, COALESCE(b.fold, d.fold + 1, $4) AS fold
            FROM click_batches b LEFT JOIN click_days d ON d.day = b.day AND d.fold > 0
            WHERE b.day BETWEEN $1 AND $2 AND b.id > 0 AND b.earliest > COALESCE(d.rebuilt_through, 0) AND b.earliest < $5
            ORDER BY b.earliest LIMIT $3";
        let query = sql!(query, range.from, range.to, MOST_BATCHES, ABOVE_ANY_COPY, Timestamp::now() - OVERDUE_AFTER);
        query.all(self, |row| Ok((row.get("id")?, row.get("day")?, row.get("fold")?))).await
    }

    /// Those of these writes that have been applied.
    pub async fn claimed_among(&mut self, ids: &[i64]) -> Result<HashSet<i64>> {
        let mut claimed = HashSet::new();
        for ids in ids.chunks(MOST_ROWS) {
            let mut query = sql!("SELECT id FROM applied_batches WHERE id IN ");
            query.list(ids.iter().copied());
            claimed.extend(query.scalars::<i64>(self).await?);
        }
        Ok(claimed)
    }

    /// The one that is under way.
    pub async fn fold(&mut self, day: Date) -> Result<Option<Fold>> {
        let query = "SELECT d.day, d.fold, d.fold_after, d.fold_replaces, b.id, b.earliest
            FROM click_days d JOIN click_batches b ON b.fold = d.fold AND b.day = d.day WHERE d.day = $1 ORDER BY b.earliest";
        let folds = sql!(query, day).all(self, |row| {
            Ok(Fold {
                day: row.get("day")?,
                number: row.get("fold")?,
                replaces: row.get("fold_replaces")?,
                earliest: row.get("earliest")?,
                batches: vec![row.get("id")?],
                after: row.get("fold_after")?,
            })
        });
        Ok(folds.await?.into_iter().reduce(|all, next| Fold { batches: [all.batches, next.batches].concat(), ..all }))
    }
}

impl Tx {
    pub async fn list_batch(&mut self, id: i64, day: Date, earliest: Timestamp) -> Result<()> {
        sql!("INSERT INTO click_batches (id, day, earliest) VALUES ($1, $2, $3)", id, day, earliest)
            .run(self)
            .await
            .map(drop)
    }

    /// The day's fold that is under way, or else a new one, if there are batches for it.
    pub async fn open_fold(&mut self, day: Date) -> Result<Option<Fold>> {
        if let Some(fold) = self.fold(day).await? {
            return Ok(Some(fold));
        }
        if !self.is_copied().await? {
            return Ok(None);
        }
        // A rebuild has counted the archive up to its mark, so these may be in already. If some are not, the archive
        // will turn out to hold more than the rollups, and the day is rebuilt again.
        let ledger = self.click_day(day).await?;
        let rebuilt = "DELETE FROM click_batches WHERE day = $1 AND id > 0 AND earliest <= $2";
        sql!(rebuilt, day, ledger.rebuilt_through).run(self).await?;
        let rebuild: Option<i64> =
            sql!("SELECT MIN(id) FROM click_batches WHERE day = $1 AND id < 0", day).scalar(self).await?;
        let number = Timestamp::now().as_millisecond().max(ledger.fold + 1);
        let take = "UPDATE click_batches SET fold = $1 WHERE id IN
            (SELECT id FROM click_batches WHERE day = $2 AND id = COALESCE($3, id) ORDER BY earliest LIMIT $4)";
        if sql!(take, number, day, rebuild, MOST_BATCHES).run(self).await? > 0 {
            let open = "INSERT INTO click_days (day, fold, fold_after, fold_replaces) VALUES ($1, $2, $3, $4)
                ON CONFLICT (day) DO UPDATE SET fold = $2, fold_after = $3, fold_replaces = $4";
            sql!(open, day, number, BEFORE_ALL, rebuild.is_some()).run(self).await?;
        }
        self.fold(day).await
    }

    /// Notes that it has got as far as a link, or with `None` to its end. Returns false if another process has moved it on.
    pub async fn advance_fold(&mut self, fold: &mut Fold, to: Option<LinkId>) -> Result<bool> {
        let advance = "UPDATE click_days SET fold_after = $1 WHERE day = $2 AND fold = $3 AND fold_after = $4";
        if sql!(advance, to, fold.day, fold.number, fold.after).run(self).await? == 0 {
            return Ok(false);
        }
        match to {
            Some(link) => fold.after = link,
            None => {
                _ = sql!("DELETE FROM click_batches WHERE day = $1 AND fold = $2", fold.day, fold.number)
                    .run(self)
                    .await?
            }
        }
        Ok(true)
    }
}
