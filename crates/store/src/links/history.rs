use jiff::Timestamp;
use linkwren_domain::{
    ids::LinkId,
    links::{Edit, EditKind, HistoryEntry},
};

use crate::db::{Conn, Result, Row, Tx, sql::sql};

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
        sql!(
            "INSERT INTO link_history (link_id, at, actor, what, old_value, new_value) VALUES ($1, $2, $3, $4, $5, $6)",
            link,
            at,
            by,
            edit.what.as_str(),
            edit.before,
            edit.after,
        )
        .run(self)
        .await?;
        if MINOR.contains(&edit.what) {
            // One has come, so one at most is too many.
            let mut trim =
                sql!("DELETE FROM link_history WHERE id = (SELECT id FROM link_history WHERE link_id = $1", link);
            trim.push(" AND what IN ").list(MINOR.iter().map(|what| what.as_str()));
            trim.push(" ORDER BY id DESC LIMIT 1 OFFSET ").bind(MINOR_EDITS_KEPT).push(")");
            trim.run(self).await?;
        }
        Ok(())
    }

    pub(crate) async fn erase_destinations_from_history(&mut self, link: LinkId) -> Result<()> {
        let mut erase = sql!("UPDATE link_history SET old_value = NULL, new_value = NULL WHERE link_id = $1", link);
        erase.push(" AND what IN ").list(EditKind::WITH_DESTINATIONS.map(EditKind::as_str));
        erase.run(self).await.map(drop)
    }
}
