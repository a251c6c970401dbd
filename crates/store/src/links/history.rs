use jiff::Timestamp;
use linkwren_domain::{
    ids::LinkId,
    links::{Edit, EditKind, HistoryEntry},
};

use crate::db::{
    Conn, Result, Row, Tx,
    sql::{MOST_ROWS, sql},
};

/// Edits that no rate limit covers. Destinations and decisions are kept for good.
const MINOR: &[EditKind] = {
    use EditKind::*;
    &[Expiry, Title, Tags, Disabled, Enabled, Start, Limit, Forwarding, PasswordSet, PasswordRemoved, Locked, Unlocked]
};
const MINOR_EDITS_KEPT: usize = 200;
const DECISIONS_READ: usize = 50;

fn history_entry(row: &Row) -> Result<HistoryEntry> {
    let edit = Edit { what: row.get("what")?, before: row.get("old_value")?, after: row.get("new_value")? };
    Ok(HistoryEntry { at: row.get("at")?, by: row.get("actor")?, edit })
}

impl Conn {
    /// Newest first.
    pub async fn history(&mut self, link: LinkId, limit: usize) -> Result<Vec<HistoryEntry>> {
        let query = "SELECT at, actor, what, old_value, new_value FROM link_history WHERE link_id = $1 ORDER BY id DESC LIMIT $2";
        sql!(query, link, limit).all(self, history_entry).await
    }

    /// Each once, the latest first. That of a rule or a side is in its sentence.
    pub async fn earlier_destinations(&mut self, link: LinkId, limit: usize) -> Result<Vec<String>> {
        let mut query = sql!("SELECT old_value FROM link_history WHERE link_id = $1 AND old_value IS NOT NULL", link);
        query.push(" AND what IN ").list(EditKind::WITH_DESTINATIONS.map(EditKind::as_str));
        query.push(" GROUP BY old_value ORDER BY MAX(id) DESC LIMIT ").bind(limit);
        query.scalars(self).await
    }

    /// The latest decisions of moderators and screening, with their reasons, newest first.
    pub async fn moderation_history(&mut self, link: LinkId) -> Result<Vec<HistoryEntry>> {
        let mut query = sql!(
            "SELECT at, actor, what, old_value, new_value FROM link_history WHERE link_id = $1 AND what IN ",
            link
        );
        query
            .list(EditKind::ALL.iter().filter(|what| what.is_moderation()).map(|what| what.as_str()))
            .push(" ORDER BY id DESC LIMIT ")
            .bind(DECISIONS_READ);
        query.all(self, history_entry).await
    }
}

impl Tx {
    pub async fn record_edit(&mut self, link: LinkId, by: &str, at: Timestamp, edit: Edit) -> Result<()> {
        self.record_edits(by, at, &[(link, edit)]).await
    }

    pub async fn record_edits(&mut self, by: &str, at: Timestamp, edits: &[(LinkId, Edit)]) -> Result<()> {
        for edits in edits.chunks(MOST_ROWS) {
            let mut insert = sql!("INSERT INTO link_history (link_id, at, actor, what, old_value, new_value) VALUES ");
            insert.rows(edits.iter().map(|(link, Edit { what, before, after })| {
                [
                    (*link).into(),
                    at.into(),
                    by.into(),
                    what.as_str().into(),
                    before.as_deref().into(),
                    after.as_deref().into(),
                ]
            }));
            insert.run(self).await?;
            if edits.iter().any(|(_, edit)| MINOR.contains(&edit.what)) {
                let mut trim = sql!(
                    "DELETE FROM link_history WHERE id IN (SELECT id FROM (
                        SELECT id, ROW_NUMBER() OVER (PARTITION BY link_id ORDER BY id DESC) AS age FROM link_history WHERE link_id IN "
                );
                trim.list(edits.iter().map(|(link, _)| *link));
                trim.push(" AND what IN ").list(MINOR.iter().map(|what| what.as_str()));
                trim.push(") AS minor WHERE age > ").bind(MINOR_EDITS_KEPT).push(")");
                trim.run(self).await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn erase_destinations_from_history(&mut self, link: LinkId) -> Result<()> {
        let mut erase = sql!("UPDATE link_history SET old_value = NULL, new_value = NULL WHERE link_id = $1", link);
        erase.push(" AND what IN ").list(EditKind::WITH_DESTINATIONS.map(EditKind::as_str));
        erase.run(self).await.map(drop)
    }
}
