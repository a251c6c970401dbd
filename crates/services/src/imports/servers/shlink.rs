//! Shlink: its domains, and each link with its rules and visits.

use jiff::Timestamp;
use linkwren_clicks::{Calendar, OldVisit, OldVisits};
use linkwren_domain::{Result, domains::DomainTable, urls::encode_path};
use linkwren_formats::{
    bundle::{self, Entry},
    shlink::written,
};
use reqwest::StatusCode;
use serde_json::Value;

use super::source::{Source, number};
use crate::imports::export_everything::day_entry;

const LINKS: &str = "rest/v3/short-urls";
const LINKS_A_PAGE: usize = 200;
const VISITS_A_PAGE: &str = "5000";
/// Of one link. Its earlier visits stay in its total.
const MOST_PAGES: u64 = 20_000;
const MOST_BYTES: usize = 128 << 20;

pub(super) async fn fetch(source: &mut Source, here: &DomainTable, calendar: &Calendar) -> Result<()> {
    domains(source, here).await?;
    for page in 1.. {
        let (nth, size) = (page.to_string(), LINKS_A_PAGE.to_string());
        // Of its orders, the one with the fewest ties.
        let answer =
            source.get(LINKS, &[("page", &nth), ("itemsPerPage", &size), ("orderBy", "shortCode-ASC")]).await?;
        let (links, paging) = (answer["shortUrls"]["data"].as_array().cloned(), &answer["shortUrls"]["pagination"]);
        let mut links = source.new_links(links, &paging["totalItems"], &["shortCode", "domain"])?.into_iter();
        let is_last = links.len() == 0 || number(&paging["pagesCount"]) <= Some(page);
        while let Some(link) = links.next() {
            with_rules_and_days(source, link, calendar).await?;
            source.flush(links.len()).await?;
        }
        if is_last {
            break;
        }
    }
    Ok(())
}

async fn domains(source: &mut Source, here: &DomainTable) -> Result<()> {
    let answer = source.get("rest/v3/domains", &[]).await?;
    for domain in answer["domains"]["data"].as_array().ok_or_else(|| source.unexpected())? {
        let (host, is_default) =
            (domain["domain"].as_str().ok_or_else(|| source.unexpected())?, domain["isDefault"] == true);
        let mut redirect = |name: &str| {
            let url = domain["redirects"][name].as_str().or(answer["domains"]["defaultRedirects"][name].as_str())?;
            if url.contains("{DOMAIN}") || url.contains("{ORIGINAL_PATH}") {
                source.note(format!("The {name} of {host:.80} has a placeholder, and is left out."));
                return None;
            }
            Some(url.to_owned())
        };
        let entry = bundle::Domain {
            host: (!is_default || here.named(host).is_some_and(|it| !it.is_main())).then(|| host.to_owned()),
            root_redirect: redirect("baseUrlRedirect"),
            not_found_redirect: redirect("invalidShortUrlRedirect").or_else(|| redirect("regular404Redirect")),
            // There, the default domain's links answer on every other.
            fallback_to_main: !is_default,
            ..bundle::Domain::default()
        };
        source.write(Entry::Domain(entry));
        if is_default && here.named(host).is_none() {
            source.note(format!(
                "Shlink's default domain, {host:.80}, is not one here, so its links go on the workspace's default domain."
            ));
        }
    }
    Ok(())
}

async fn with_rules_and_days(source: &mut Source, mut link: Value, calendar: &Calendar) -> Result<()> {
    let path = format!("{LINKS}/{}", encode_path(link["shortCode"].as_str().unwrap_or_default()));
    let domain = link["domain"].as_str().map(str::to_owned);
    let query = Vec::from_iter(domain.as_deref().map(|host| ("domain", host)));
    // Before 4.3 a link does not say whether it has rules, and before 4.0 it has `deviceLongUrls` instead.
    link["redirectRules"] = match link["hasRedirectRules"] == false || link.get("deviceLongUrls").is_some() {
        true => Value::Array(Vec::new()),
        false => match source.try_get(&format!("{path}/redirect-rules"), &query).await? {
            Ok(answer) => {
                Some(answer["redirectRules"].clone()).filter(Value::is_array).ok_or_else(|| source.unexpected())?
            }
            Err(StatusCode::NOT_FOUND) => Value::Null,
            Err(status) => return Err(source.refusal(status)),
        },
    };
    let mut visits = OldVisits::new(calendar.clone());
    if number(&link["visitsSummary"]["total"]).or(number(&link["visitsCount"])) != Some(0) {
        add_visits(source, &path, &query, &mut visits).await?;
    }
    source.write(Entry::Link(link));
    visits.into_days().for_each(|(day, rollup)| source.write(day_entry(day, rollup)));
    Ok(())
}

async fn add_visits(source: &mut Source, path: &str, query: &[(&str, &str)], visits: &mut OldVisits) -> Result<()> {
    // The newest come first, so each new one would shift the pages.
    let until = written(Timestamp::now());
    for page in 1..=MOST_PAGES {
        let nth = page.to_string();
        let query = [query, &[("page", &nth), ("itemsPerPage", VISITS_A_PAGE), ("endDate", &until)]].concat();
        let answer = match source.try_get(&format!("{path}/visits"), &query).await? {
            Err(StatusCode::NOT_FOUND) => return Ok(()),
            answer => answer.map_err(|status| source.refusal(status))?,
        };
        let rows = answer["visits"]["data"].as_array().ok_or_else(|| source.unexpected())?;
        for row in rows {
            visits.add(&OldVisit {
                at: row["date"].as_str().and_then(|at| at.parse().ok()).ok_or_else(|| source.unexpected())?,
                is_bot: row["potentialBot"] == true,
                user_agent: row["userAgent"].as_str().unwrap_or_default(),
                country: row["visitLocation"]["countryCode"].as_str(),
                referrer: row["referer"].as_str().unwrap_or_default(),
            });
        }
        if rows.is_empty() || number(&answer["visits"]["pagination"]["pagesCount"]) <= Some(page) {
            return Ok(());
        }
        if visits.bytes() > MOST_BYTES {
            break;
        }
    }
    source.note(format!("{path:.200} has too many visits. Its earlier ones are in its total, but on no day."));
    Ok(())
}
