use anyhow::Result;
use linkwren_services::{
    screening::{GoogleApi, GoogleService, ScreeningConfig},
    webhooks::Secret,
};
use url::Url;

use super::{
    list_source::ListSource,
    source::Source,
    values::{origin, web_url},
};

pub struct ScreeningSettings {
    pub feeds: Vec<ListSource>,
    pub webhook: Option<Url>,
    pub webhook_secret: Option<Secret>,
    pub config: ScreeningConfig,
}

impl ScreeningSettings {
    pub fn read(source: &mut Source) -> Result<Self> {
        let feeds = source.list("threat_feeds", ListSource::parse)?;
        let mut google = Vec::new();
        for (kind, name, default) in [
            (GoogleApi::SafeBrowsing, "safe_browsing", "https://safebrowsing.googleapis.com"),
            (GoogleApi::WebRisk, "web_risk", "https://webrisk.googleapis.com"),
        ] {
            let origin = source.with(&format!("{name}_url"), origin)?.map_or_else(|| origin(default), Ok)?;
            google.extend(source.value(&format!("{name}_key"))?.map(|key| GoogleService { kind, origin, key }));
        }
        let config = ScreeningConfig {
            feeds: feeds.iter().map(ListSource::to_string).collect(),
            google,
            rescans_per_day: source.number("rescans_per_day", 0..=100_000_000, 2000)?,
            follow_redirects: source.flag("follow_redirects")?,
        };
        Ok(Self {
            feeds,
            webhook: source.with("moderation_webhook", web_url)?,
            webhook_secret: source.value("moderation_webhook_secret")?,
            config,
        })
    }
}
