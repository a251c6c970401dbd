//! Announces new cases. A case is marked only once its announcement has been taken, so none is lost.

use std::time::Duration;

use linkwren_domain::{Error, Result, USER_AGENT};
use reqwest::{Client, header::CONTENT_TYPE, redirect::Policy};
use serde_json::json;
use url::Url;

use crate::Services;

const PER_ROUND: usize = 10;

impl Services {
    pub async fn announce_cases(&self, webhook: &Url) -> Result<()> {
        let failed = |error: reqwest::Error| {
            Error::unavailable(format!("the moderation webhook failed: {}", error.without_url()))
        };
        let cases = self.store.read().await?.unannounced_cases(PER_ROUND).await?;
        if cases.is_empty() {
            return Ok(());
        }
        let client = Client::builder()
            .user_agent(USER_AGENT)
            .redirect(Policy::none())
            .timeout(Duration::from_secs(10))
            .build()
            .map_err(failed)?;
        for case in cases {
            let subject: String = url::form_urlencoded::byte_serialize(case.subject.as_bytes()).collect();
            let url = self.urls().dashboard_url(&format!("/moderation/case?subject={subject}"));
            // Slack shows `text` and Discord `content`. Neither holds anything that a creator or a reporter wrote,
            // which a chat would turn into links and mentions.
            let text = format!("New moderation case, severity {}: {url}", case.severity);
            let body = json!({"text": text, "content": text, "url": url, "case": case});
            let sent = client
                .post(webhook.clone())
                .header(CONTENT_TYPE, "application/json")
                .body(body.to_string())
                .send()
                .await;
            let status = sent.map_err(failed)?.status();
            if !status.is_success() {
                return Err(Error::unavailable(format!("the moderation webhook failed: it answered {status}")));
            }
            let mut tx = self.store.begin().await?;
            tx.mark_announced(case.id).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
