//! `/yourls-api.php`, for the tools that speak YOURLS's protocol. Its parameters hold the key, so none is ever logged.

mod reply;

use std::{collections::HashMap, sync::Arc};

use axum::{
    body::Bytes,
    extract::State,
    http::{HeaderMap, Uri, header},
    response::Response,
};
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    links::{LinkInput, LinkView, NewLink, Sample, Status, code, destination::with_scheme},
};
use linkwren_services::Services;
use serde_json::{Map, Value, json};

use self::reply::Answer;
use super::form;

pub const PATH: &str = "/yourls-api.php";
/// The release of YOURLS whose protocol this follows. Some tools refuse to talk to an older one.
const PROTOCOL_VERSION: &str = "1.9.2";
const NAMES: [&str; 12] = [
    "action",
    "signature",
    "timestamp",
    "format",
    "url",
    "keyword",
    "domain",
    "title",
    "shorturl",
    "filter",
    "limit",
    "start",
];

#[derive(Default)]
struct Parameters(HashMap<&'static str, String>);

impl Parameters {
    fn add(&mut self, name: &str, value: &str) {
        self.0.extend(NAMES.iter().find(|known| **known == name).map(|name| (*name, value.trim().to_owned())));
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

pub async fn answer(State(services): State<Arc<Services>>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let mut given = Parameters::default();
    url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
        .for_each(|(name, value)| given.add(&name, &value));
    let kind = headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let outcome = async {
        form::fields(kind, body).await?.iter().for_each(|(name, value)| given.add(name, value));
        perform(&services, &given).await
    }
    .await;
    outcome.unwrap_or_else(Answer::failure).in_format(given.get("format"))
}

async fn caller(services: &Services, given: &Parameters) -> Result<Actor> {
    let key = given.get("signature").ok_or_else(|| {
        Error::forbidden("Send an API key as the signature. A user name and password are not accepted.")
    })?;
    services.accounts.authenticate_key(key).await.map_err(|error| match error.kind {
        ErrorKind::Unauthenticated if given.get("timestamp").is_some() => {
            Error::forbidden("A time-limited signature cannot be checked here. Send the API key itself.")
        }
        ErrorKind::Unauthenticated => Error::forbidden(error.message),
        _ => error,
    })
}

async fn perform(services: &Services, given: &Parameters) -> Result<Answer> {
    let call = Call { services, actor: caller(services, given).await?, given };
    match given.get("action") {
        Some("shorturl") => call.shorten().await,
        Some("expand") => {
            let link = call.link().await?;
            let fields = json!({"keyword": link.code, "shorturl": link.short_url, "longurl": link.long_url(), "title": link.title.clone().unwrap_or_default()});
            Ok(Answer::success(fields, link.long_url().unwrap_or_default()))
        }
        Some("url-stats") => {
            let link = call.link().await?;
            Ok(Answer::success(json!({"link": call.describe(&link)}), link.clicks))
        }
        Some("stats") => call.stats().await,
        Some("db-stats") => {
            Ok(Answer::success(json!({"db-stats": call.totals().await?}), "Use format=json or format=xml."))
        }
        Some("version") => Ok(Answer::success(json!({"version": PROTOCOL_VERSION}), PROTOCOL_VERSION)),
        _ => Err(Error::new(
            ErrorKind::Unreadable,
            "Give an action: shorturl, expand, url-stats, stats, db-stats or version.",
        )),
    }
}

struct Call<'a> {
    services: &'a Services,
    actor: Actor,
    given: &'a Parameters,
}

impl Call<'_> {
    async fn shorten(&self) -> Result<Answer> {
        let text = |name: &str| self.given.get(name).map(str::to_owned);
        let long_url = with_scheme(self.given.get("url").unwrap_or_default()).into_owned();
        let input = LinkInput { long_url: Some(long_url), title: text("title"), ..LinkInput::default() };
        let new = NewLink { input, alias: text("keyword"), domain: text("domain"), lifetime_hours: None };
        let link = self.services.links.create(&self.actor, new, None).await?;
        let title = link.title.clone().unwrap_or_default();
        let fields = json!({
            "status": "success",
            "message": format!("{} was added", link.short_url),
            "url": {"keyword": link.code, "url": link.long_url(), "title": title, "date": self.date(&link), "ip": ""},
            "title": title,
            "shorturl": link.short_url,
        });
        Ok(Answer::success(fields, link.short_url))
    }

    async fn link(&self) -> Result<LinkView> {
        let typed = self.given.get("shorturl").unwrap_or_default();
        let name = match self.given.get("domain").filter(|_| code::split_short_url(typed).0.is_none()) {
            Some(host) => code::name(typed, host),
            None => self.services.links.name_of(typed).await?,
        };
        let link = self.services.links.get(&self.actor, &name).await?;
        if link.status == Status::Deleted { Err(Error::not_found("This link was deleted.")) } else { Ok(link) }
    }

    async fn stats(&self) -> Result<Answer> {
        let pick = self.given.get("filter").map(|filter| filter.replace("random", "rand").parse()).transpose()?;
        let number = |name: &'static str| {
            let number = self.given.get(name).map(str::parse::<u32>).transpose();
            number.map_err(|_| Error::invalid(name, format!("The {name} is a whole number.")))
        };
        let page = (number("start")?.unwrap_or(0), number("limit")?.unwrap_or(10));
        let links = self.services.links.sample(&self.actor, pick.unwrap_or(Sample::MostClicked), page).await?;
        let links: Map<String, Value> =
            (1..).zip(&links).map(|(n, link)| (format!("link_{n}"), self.describe(link))).collect();
        Ok(Answer::success(json!({"links": links, "stats": self.totals().await?}), "Use format=json or format=xml."))
    }

    async fn totals(&self) -> Result<Value> {
        let (links, clicks) = self.services.links.totals(&self.actor).await?;
        Ok(json!({"total_links": links, "total_clicks": clicks}))
    }

    fn date(&self, link: &LinkView) -> String {
        self.services.config.time_zone.to_datetime(link.created_at).strftime("%Y-%m-%d %H:%M:%S").to_string()
    }

    /// The creator's address is not kept, but clients expect the field.
    fn describe(&self, link: &LinkView) -> Value {
        json!({
            "shorturl": link.short_url,
            "url": link.long_url(),
            "title": link.title.as_deref().unwrap_or_default(),
            "timestamp": self.date(link),
            "ip": "",
            "clicks": link.clicks,
        })
    }
}
