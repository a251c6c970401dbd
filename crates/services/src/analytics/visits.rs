//! The latest single clicks, for clients that page through them by number.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use jiff::Timestamp;
use linkwren_clicks::{Archive, SingleClicks};
use linkwren_domain::{Result, analytics::SingleClick, ids::AccountId};
use parking_lot::Mutex;

use super::{Report, single_clicks::unreadable};
use crate::{fair_share::FairShare, slow_reads::Reader};

pub const MOST_VISITS: usize = 20_000;
/// Of the whole installation, since a day's files hold everyone's.
const MOST_EVENTS_READ: i64 = 5_000_000;
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// Long enough for a client to fetch all the pages, which then fit together.
const KEPT_FOR: Duration = Duration::from_secs(10);
const MOST_KEPT: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct VisitQuery {
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub skips_bots: bool,
}

type Visits = Arc<Vec<SingleClick>>;

pub(super) struct RecentVisits {
    turns: FairShare<AccountId>,
    /// By what was asked.
    kept: Mutex<VecDeque<(String, Visits)>>,
}

impl RecentVisits {
    pub fn new() -> Self {
        Self { turns: FairShare::new(1, LONGEST_WAIT, "Too many lists of visits at once."), kept: Mutex::default() }
    }
}

impl Report {
    /// The newest first.
    pub async fn visits(&self, query: VisitQuery) -> Result<Visits> {
        let (Reader::Account(account) | Reader::GuestOf(account)) = self.reader;
        let (recent, asked) =
            (&self.analytics.recent_visits, format!("{account} {:?} {:?} {query:?}", self.scope, self.range));
        let _turn = recent.turns.turn(account).await?;
        if let Some((_, visits)) = recent.kept.lock().iter().find(|(earlier, _)| *earlier == asked) {
            return Ok(visits.clone());
        }
        let ((links, mut days), config) = (self.clicked().await?, &self.analytics.config);
        let [first, last] = [query.from, query.until].map(|at| at.map(|at| config.day_of(at)));
        days.retain(|day| first.is_none_or(|first| first <= *day) && last.is_none_or(|last| *day <= last));
        let archive = Archive::open(&config.archive).map_err(unreadable)?;
        let clicks = SingleClicks::open(archive, |day| days.contains(&day), links, self.filters.clone()).await;
        let is_wanted = |click: &SingleClick| {
            query.from.is_none_or(|from| from <= click.time)
                && query.until.is_none_or(|until| click.time.as_second() <= until.as_second())
                && !(query.skips_bots && click.bot_kind.is_some())
        };
        let found = clicks.map_err(unreadable)?.newest(is_wanted, MOST_VISITS, MOST_EVENTS_READ).await;
        let visits = Arc::new(found.map_err(unreadable)?);
        {
            let mut kept = recent.kept.lock();
            kept.truncate(MOST_KEPT - 1);
            kept.push_front((asked.clone(), visits.clone()));
        }
        let analytics = self.analytics.clone();
        tokio::spawn(async move {
            tokio::time::sleep(KEPT_FOR).await;
            analytics.recent_visits.kept.lock().retain(|(earlier, _)| *earlier != asked);
        });
        Ok(visits)
    }
}
