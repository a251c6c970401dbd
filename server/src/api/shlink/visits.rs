use linkwren_domain::{
    analytics::{Dimension, Filters, SingleClick},
    countries,
    domains::DomainTable,
    urls::BaseUrls,
};
use linkwren_services::analytics::{Days, MOST_VISITS, ReportQuery, Selection, VisitQuery};
use serde_json::{Value, json};

use super::{
    paging::Page,
    problem::Reply,
    request::{Call, written},
};

#[derive(Clone, Copy)]
pub enum Of<'a> {
    Link(&'a str),
    Tag(&'a str),
    Domain(&'a str),
    All,
}

pub fn summary(people: i64, bots: i64) -> Value {
    json!({"total": people + bots, "nonBots": people, "bots": bots})
}

fn describe(click: &SingleClick, domains: &DomainTable, urls: &BaseUrls) -> Value {
    let [country, referrer] = [Dimension::Country, Dimension::Referrer].map(|it| click.names[it as usize].as_str());
    let location = countries::name(country).map(|name| {
        json!({
            "countryCode": country, "countryName": name, "regionName": "", "cityName": "",
            "latitude": null, "longitude": null, "timezone": "", "isEmpty": false,
        })
    });
    let host = domains.get(click.domain).filter(|domain| !domain.is_main()).map(|domain| domain.host.as_str());
    json!({
        "referer": if referrer == "direct" { String::new() } else { format!("https://{referrer}/") },
        "date": written(click.time),
        "userAgent": *click.user_agent,
        "potentialBot": click.bot_kind.is_some(),
        "visitedUrl": urls.short_url(host, &click.code),
        "redirectUrl": null,
        "visitLocation": location,
    })
}

impl Call {
    pub async fn overview(&self) -> Reply<Value> {
        let query = ReportQuery { days: Days::Between(None, None), filters: Filters::default() };
        let report = self.services.analytics.of_links(&self.actor, Selection::default(), query).await?;
        let counts = report.stats().await?.current.counts;
        Ok(
            json!({"visits": {"nonOrphanVisits": summary(counts.clicks, counts.bots.unwrap_or(0)), "orphanVisits": summary(0, 0)}}),
        )
    }

    /// None is recorded.
    pub fn orphan_visits(&self) -> Reply<Value> {
        Ok(Page::read(&self.query, None, MOST_VISITS)?.reply("visits", Vec::new(), 0)?)
    }

    pub async fn visits(&self, of: Of<'_>) -> Reply<Value> {
        let (config, analytics) = (&self.services.config, &self.services.analytics);
        let page = Page::read(&self.query, None, MOST_VISITS)?;
        let (from, until) =
            (self.query.time("startDate", &config.time_zone)?, self.query.time("endDate", &config.time_zone)?);
        let query = ReportQuery { days: Days::Between(None, None), filters: Filters::default() };
        let all = Selection { tag: "", domain: self.domain().unwrap_or_default() };
        let report = match of {
            Of::Link(code) => analytics.of_link(&self.actor, &self.link(code).await?.exact_name(), query).await?,
            Of::Tag(tag) => {
                self.require_tag(tag).await?;
                analytics.of_links(&self.actor, Selection { tag, ..all }, query).await?
            }
            Of::Domain(host) => {
                let domain = &self.usable_domain(host).await?.host;
                analytics.of_links(&self.actor, Selection { domain, ..all }, query).await?
            }
            Of::All => analytics.of_links(&self.actor, all, query).await?,
        };
        let visits = report.visits(VisitQuery { from, until, skips_bots: self.query.has("excludeBots") }).await?;
        let domains = self.services.domains.table().await;
        let data = page.cut(&visits).map(|click| describe(click, &domains, &config.urls)).collect();
        Ok(page.reply("visits", data, visits.len())?)
    }
}
