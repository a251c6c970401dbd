//! What imports have counted for a link, so that a later one adds only what is new. Under [`crate::Lock::Rollups`].

use std::collections::HashMap;

use jiff::civil::Date;
use linkwren_domain::ids::LinkId;

use crate::db::{
    Conn, Result, Row, Tx,
    sql::{MOST_ROWS, sql},
};

/// Clicks and bots.
pub type Hits = [i64; 2];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ImportedFigures {
    /// Where its days come from, if any may.
    pub source: Option<String>,
    /// In its totals alone.
    pub undated: Hits,
    /// In its rollups.
    pub dated: Hits,
    pub last_day: Option<Date>,
    pub on_last_day: Hits,
}

fn figures(row: &Row) -> Result<(LinkId, ImportedFigures)> {
    let hits = |clicks: &str, bots: &str| -> Result<Hits> {
        Ok([row.get::<Option<i64>>(clicks)?, row.get(bots)?].map(Option::unwrap_or_default))
    };
    let figures = ImportedFigures {
        source: row.get("source")?,
        undated: hits("imported_clicks", "imported_bots")?,
        dated: hits("clicks", "bots")?,
        last_day: row.get("last_day")?,
        on_last_day: hits("last_clicks", "last_bots")?,
    };
    Ok((row.get("link")?, figures))
}

impl Conn {
    pub async fn imported_figures(&mut self, links: &[LinkId]) -> Result<HashMap<LinkId, ImportedFigures>> {
        let mut found = HashMap::new();
        for links in links.chunks(MOST_ROWS) {
            let mut query = sql!(
                "SELECT i.link_id AS link, i.imported_clicks, i.imported_bots, d.*
                FROM listings i LEFT JOIN imported_days d ON d.link_id = i.link_id WHERE i.link_id IN "
            );
            query.list(links.iter().copied());
            found.extend(query.all(self, figures).await?);
        }
        Ok(found)
    }
}

impl Tx {
    /// Each link's total moves with its undated clicks.
    pub async fn save_imported_figures(&mut self, links: &[(LinkId, ImportedFigures)]) -> Result<()> {
        for links in links.chunks(MOST_ROWS) {
            let mut totals = sql!(
                "UPDATE listings SET clicks = listings.clicks - imported_clicks + given.column2,
                imported_clicks = given.column2, imported_bots = given.column3 FROM (VALUES "
            );
            totals.rows(links.iter().map(|(link, it)| [(*link).into(), it.undated[0].into(), it.undated[1].into()]));
            totals.push(") AS given WHERE listings.link_id = given.column1");
            totals.run(self).await?;
        }
        self.save_imported_days(links).await
    }

    /// Leaves the totals alone.
    pub async fn save_imported_days(&mut self, links: &[(LinkId, ImportedFigures)]) -> Result<()> {
        let row = |(link, it): &&(LinkId, ImportedFigures)| {
            [
                ("link_id", (*link).into()),
                ("source", it.source.as_deref().into()),
                ("clicks", it.dated[0].into()),
                ("bots", it.dated[1].into()),
                ("last_day", it.last_day.into()),
                ("last_clicks", it.on_last_day[0].into()),
                ("last_bots", it.on_last_day[1].into()),
            ]
        };
        for links in Vec::from_iter(links.iter().filter(|(_, it)| it.source.is_some())).chunks(MOST_ROWS) {
            self.upsert("imported_days", "link_id", &[], links.iter().map(row)).run(self).await?;
        }
        Ok(())
    }
}
