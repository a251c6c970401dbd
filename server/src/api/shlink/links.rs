use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use linkwren_domain::{
    Error, ErrorKind, Result,
    links::{
        Alias, LinkInput, LinkOrder, LinkQuery, LinkView, MAX_TITLE, NewLink, NumberedQuery, Status, TagSet, code,
        routing::RoutingInput,
    },
};
use linkwren_services::links::Reuse;
use serde_json::{Value, json};

use super::{
    paging::Page,
    problem::{Problem, Reply},
    request::{Call, time, written},
    rules,
    visits::summary,
};

const MOST_ON_A_PAGE: usize = 5000;
const ORDERS: [(&str, LinkOrder); 6] = [
    ("dateCreated", LinkOrder::Age),
    ("shortCode", LinkOrder::Code),
    ("longUrl", LinkOrder::Destination),
    ("title", LinkOrder::Title),
    ("visits", LinkOrder::Clicks),
    ("nonBotVisits", LinkOrder::Clicks),
];

fn describe(link: &LinkView, bots: i64, default_host: &str) -> Value {
    let routing = link.state.routing();
    json!({
        "shortCode": link.code,
        "shortUrl": link.short_url,
        "longUrl": link.long_url(),
        "dateCreated": written(link.created_at),
        "domain": Some(&link.hostname).filter(|host| *host != default_host),
        "title": link.title,
        "tags": link.tags,
        "crawlable": false,
        "forwardQuery": routing.forward_query,
        "hasRedirectRules": !routing.rules.is_empty(),
        "meta": {
            "validSince": routing.starts_at.map(written),
            "validUntil": link.state.expires_at.map(written),
            "maxVisits": routing.max_clicks,
        },
        "visitsSummary": summary(link.clicks, bots),
    })
}

impl Call {
    /// The hostname that the query names.
    pub fn domain(&self) -> Option<&str> {
        self.query.get("domain").map(|host| self.host(host))
    }

    pub fn host<'a>(&'a self, given: &'a str) -> &'a str {
        if given == "DEFAULT" { &self.default_host } else { given }
    }

    /// On the domain that is named, or else the default. A deleted link is not found.
    pub async fn link(&self, code: &str) -> Reply<LinkView> {
        let name = code::name(code, self.domain().unwrap_or(&self.default_host));
        let missing = |error: Error| {
            Problem::named("short-url-not-found", error)
                .with("shortCode", code)
                .with("domain", self.query.get("domain"))
        };
        match self.services.links.get(&self.actor, &name).await {
            Ok(link) if link.status == Status::Deleted => Err(missing(Error::not_found("This link was deleted."))),
            Err(error) if error.kind == ErrorKind::NotFound => Err(missing(error)),
            found => Ok(found?),
        }
    }

    async fn describe_all(&self, links: &[LinkView]) -> Result<Vec<Value>> {
        let bots = self.services.analytics.bots_of(&self.actor, links).await?;
        Ok(links
            .iter()
            .map(|link| describe(link, bots.get(&link.id).copied().unwrap_or(0), &self.default_host))
            .collect())
    }

    pub async fn describe_one(&self, link: LinkView) -> Reply<Value> {
        Ok(self.describe_all(&[link]).await?.pop().unwrap_or_default())
    }

    fn input(&self) -> Result<LinkInput> {
        let (fields, zone) = (&self.fields, &self.services.config.time_zone);
        let time = |name: &str| fields.parsed(name, |text| time(name, text, zone));
        let limit =
            |text: &str| text.parse().map_err(|_| Error::invalid("maxVisits", "Give maxVisits as a whole number."));
        // Extensions send the title of the page as it is.
        let on_one_line = |title: String| format!("{:.MAX_TITLE$}", title.replace(char::is_control, " "));
        Ok(LinkInput {
            long_url: fields.text("longUrl")?.flatten(),
            title: fields.text("title")?.map(|title| title.map(on_one_line).unwrap_or_default()),
            tags: fields.list("tags", |tag| tag.as_str().map(str::to_owned))?,
            expires_at: time("validUntil")?,
            routing: RoutingInput {
                forward_query: fields.switch("forwardQuery")?,
                starts_at: time("validSince")?,
                max_clicks: fields.parsed("maxVisits", limit)?,
                rules: rules::by_device(fields)?,
                ..RoutingInput::default()
            },
            ..LinkInput::default()
        })
    }

    async fn create(&self, mut new: NewLink, reuse: Option<Reuse>) -> Reply<Value> {
        new.input.routing.forward_query.get_or_insert(true);
        let (slug, domain) = (new.alias.clone(), new.domain.clone());
        match self.services.links.create_or_reuse(&self.actor, new, None, reuse).await {
            Ok((link, true)) => Ok(describe(&link, 0, &self.default_host)),
            Ok((link, false)) => self.describe_one(link).await,
            Err(error) if error.field.as_deref() != Some("alias") => Err(error.into()),
            Err(error) if error.kind == ErrorKind::Conflict => Err(Problem::named("non-unique-slug", error)
                .at(StatusCode::BAD_REQUEST)
                .with("customSlug", slug)
                .with("domain", domain)),
            Err(error)
                if error.kind == ErrorKind::Invalid && slug.is_some_and(|slug| Alias::parse_free(&slug).is_ok()) =>
            {
                let advice = "An admin can allow slugs of any length by switching on free aliases for the domain.";
                Err(Error { message: format!("{} {advice}", error.message), ..error }.into())
            }
            Err(error) => Err(error.into()),
        }
    }

    pub async fn create_link(&self) -> Reply<Value> {
        let (fields, input) = (&self.fields, self.input()?);
        let alias = match (fields.text("pathPrefix")?.flatten(), fields.text("customSlug")?.flatten()) {
            (Some(_), None) => {
                return Err(Error::invalid(
                    "pathPrefix",
                    "A generated code has no prefix here. Give a customSlug too.",
                )
                .into());
            }
            (prefix, slug) => slug.map(|slug| (prefix.unwrap_or_default() + &slug).replace(' ', "-")),
        };
        let domain = fields.text("domain")?.flatten().map(|host| self.host(&host).to_owned());
        let given = Reuse::Given { forwarding_is_given: input.routing.forward_query.is_some() };
        let reuse = (fields.switch("findIfExists")? == Some(true)).then_some(given);
        self.create(NewLink { input, alias, domain, lifetime_hours: None }, reuse).await
    }

    pub async fn shorten(&self, accept: &str) -> Reply<Response> {
        let input = LinkInput { long_url: self.query.get("longUrl").map(str::to_owned), ..LinkInput::default() };
        let link = self.create(NewLink { input, ..NewLink::default() }, None).await?;
        let is_text = self.query.get("format").map_or(accept.starts_with("text/plain"), |format| format == "txt");
        let text = link["shortUrl"].as_str().filter(|_| is_text).map(str::to_owned);
        let reply = text.map_or_else(|| Json(link).into_response(), IntoResponse::into_response);
        Ok(([(header::CACHE_CONTROL, "no-store")], reply).into_response())
    }

    pub async fn update_link(&self, code: &str) -> Reply<Value> {
        let (link, input) = (self.link(code).await?, self.input()?);
        let (routing, by_device) =
            (link.state.routing(), self.fields.0.get("deviceLongUrls").and_then(Value::as_object));
        if input.routing.rules.is_some()
            || (by_device.is_some_and(|urls| !urls.is_empty()) && !routing.rules.is_empty())
        {
            return Err(Error::invalid("deviceLongUrls", "Set these as the link's redirect rules instead.").into());
        }
        if !routing.split.is_empty() && input.long_url.is_some() && input.long_url != link.long_url() {
            let cause = "A split decides where this link leads. Change or end it in Linkwren's dashboard first.";
            return Err(Error::invalid("longUrl", cause).into());
        }
        self.describe_one(
            self.services.links.update_counting_earlier_clicks(&self.actor, &link.exact_name(), input).await?,
        )
        .await
    }

    pub async fn delete_link(&self, code: &str) -> Reply<Value> {
        match self.services.links.delete(&self.actor, &self.link(code).await?.exact_name()).await {
            Err(error) if error.kind == ErrorKind::Conflict => Err(Problem::named("invalid-short-url-deletion", error)
                .at(StatusCode::UNPROCESSABLE_ENTITY)
                .with("shortCode", code)),
            outcome => Ok(outcome.map(|()| Value::Null)?),
        }
    }

    pub async fn list_links(&self) -> Reply<Value> {
        let (query, zone) = (&self.query, &self.services.config.time_zone);
        if query.get("apiKeyName").is_some() {
            return Err(Error::invalid("apiKeyName", "Linkwren does not record which key made a link.").into());
        }
        let page = Page::read(query, Some(10), MOST_ON_A_PAGE)?;
        let tags =
            |name: &str| TagSet { tags: query.list(name), needs_all: query.get(&format!("{name}Mode")) == Some("all") };
        let (order, is_ascending) = query.order(&ORDERS)?.unwrap_or_default();
        let (search, domain) = (query.get("searchTerm").map(str::to_owned), self.domain().map(str::to_owned));
        let asked = NumberedQuery {
            links: LinkQuery { search, domain, ..LinkQuery::default() },
            with: tags("tags"),
            without: tags("excludeTags"),
            made_from: query.time("startDate", zone)?,
            made_until: query.time("endDate", zone)?,
            skips_used_up: query.is_on("excludeMaxVisitsReached"),
            skips_expired: query.is_on("excludePastValidUntil"),
            order,
            is_ascending,
            offset: page.offset(),
            limit: page.limit(),
        };
        let (links, total) = self.services.links.numbered(&self.actor, asked).await?;
        Ok(page.reply("shortUrls", self.describe_all(&links).await?, total as usize)?)
    }
}
