//! Puts new cases in the outbox of the moderation webhook. They wait as cases while that is full, so none is lost.

use linkwren_domain::{Result, ids::WebhookId, moderation::Case};
use serde_json::{Value, json};

use super::Moderation;

const PER_ROUND: usize = 10;
const MOST_PENDING: i64 = 100;

impl Moderation {
    pub async fn announce_cases(&self) -> Result<()> {
        let mut conn = self.store.read().await?;
        let cases = conn.unannounced_cases(PER_ROUND).await?;
        if cases.is_empty() || conn.count_pending(WebhookId::MODERATION).await? >= MOST_PENDING {
            return Ok(());
        }
        drop(conn);
        for case in cases.into_iter().map(|case| self.with_host(case)) {
            let mut tx = self.store.begin().await?;
            tx.add_delivery(WebhookId::MODERATION, "case.opened", self.announcement(&case).to_string(), true).await?;
            tx.mark_announced(case.id).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Programs read this, so its fields keep their spelling.
    fn announcement(&self, case: &Case) -> Value {
        let subject: String = url::form_urlencoded::byte_serialize(case.subject.as_bytes()).collect();
        let url = self.config.urls.dashboard_url(&format!("/moderation/case?subject={subject}"));
        // Slack shows `text` and Discord `content`. Neither holds anything that a creator or a reporter wrote,
        // which a chat would turn into links and mentions.
        let text = format!("New moderation case, severity {}: {url}", case.severity);
        json!({
            "text": text,
            "content": text,
            "url": url,
            "case": {
                "id": case.id,
                "subject": case.subject,
                "code": case.code,
                "domain": case.host,
                "title": case.title,
                "summary": case.summary,
                "long_url": case.long_url,
                "status": case.status,
                "severity": case.severity,
                "reporters": case.reporters,
                "recent_clicks": case.recent_clicks,
                "opened_at": case.opened_at,
            },
        })
    }
}
