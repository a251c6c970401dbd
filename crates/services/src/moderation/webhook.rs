//! Announces new cases. A case is marked only once its announcement has been taken, so none is lost.

use linkwren_domain::{Error, Result, moderation::Case};
use linkwren_store::Dependency;
use reqwest::{Method, StatusCode, header::CONTENT_TYPE};
use serde_json::{Value, json};
use url::Url;

use super::Moderation;
use crate::outbound::{OutboundError, Target};

const PER_ROUND: usize = 10;

impl Moderation {
    pub async fn announce_cases(&self, webhook: &Url, dependency: &Dependency) -> Result<()> {
        let failed = |cause: String| Error::unavailable(format!("the moderation webhook failed: {cause}"));
        let cases = self.store.read().await?.unannounced_cases(PER_ROUND).await?;
        for case in cases.into_iter().map(|case| self.with_host(case)) {
            let sent = self.post(webhook, &self.announcement(&case)).await.map_err(|error| error.0);
            let taken =
                sent.and_then(|status| status.is_success().then_some(()).ok_or(format!("it answered {status}")));
            dependency.record(taken).map_err(failed)?;
            let mut tx = self.store.begin().await?;
            tx.mark_announced(case.id).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    async fn post(&self, webhook: &Url, body: &Value) -> Result<StatusCode, OutboundError> {
        let request = self.outbound.request(Target::ConfiguredNoRedirects, Method::POST, webhook.clone())?;
        Ok(request.header(CONTENT_TYPE, "application/json").body(body.to_string()).send().await?.status())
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
