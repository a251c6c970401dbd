use axum::{
    Json,
    body::Body,
    extract::FromRequestParts,
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use linkwren_domain::analytics::Filters;
use linkwren_services::{
    analytics::{Days, Report, ReportQuery, Selection, TableOrder},
    files::Download,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    extract::{Caller, Code, OnDomain, Page, Params, Routes, Tagged, day},
    wire::{LinkFigures, Order, Paged, ReportSort, Stats},
};
use crate::api::problem::{Problem, Reply};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(link_stats))
        .routes(routes!(account_stats))
        .routes(routes!(stats_by_link))
        .routes(routes!(stats_by_link_csv))
        .routes(routes!(share_campaign, unshare_campaign))
        .routes(routes!(link_clicks))
        .routes(routes!(account_clicks))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Range {
    /// The first day; by default, the very first.
    #[param(format = Date)]
    from: Option<String>,
    /// The last day; by default, today.
    #[param(format = Date)]
    to: Option<String>,
    /// Only clicks from this country. This filter and the next six take the names of the breakdowns, in any case and any mix.
    country: Option<String>,
    /// Only clicks from this host, or `direct`.
    referrer: Option<String>,
    /// Only clicks on this kind of device.
    device: Option<String>,
    /// Only clicks in this browser.
    browser: Option<String>,
    /// Only clicks on this operating system.
    system: Option<String>,
    /// Only scans (`qr`), or only other clicks (`link`).
    source: Option<String>,
    /// Only clicks that this rule or side answered.
    route: Option<String>,
}

/// The days and the filters of [`Range`].
struct Asked(ReportQuery);

impl<S: Sync> FromRequestParts<S> for Asked {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Params(Range { from, to, country, referrer, device, browser, system, source, route }) =
            Params::from_request_parts(parts, state).await?;
        let names = [country, referrer, device, browser, system, source, route].map(Option::unwrap_or_default);
        let days = Days::Between(day("from", from.as_deref())?, day("to", to.as_deref())?);
        Ok(Self(ReportQuery { days, filters: Filters::parse(names.each_ref().map(String::as_str))? }))
    }
}

/// Read a link's clicks
///
/// Days are cut in the installation's time zone. A click shows within a few seconds, or about 25 under heavy load.
#[utoipa::path(
    get, path = "/v1/links/{code}/stats", tag = "stats", params(("code" = String, Path), OnDomain, Range),
    responses(
        (status = 200, description = "The figures of the range", body = Stats),
        (status = 404, description = "You have no such link"),
    ),
)]
async fn link_stats(Caller(services, actor): Caller, Code(code): Code, Asked(query): Asked) -> Reply<Json<Stats>> {
    Ok(Json(services.analytics.of_link(&actor, &code, query).await?.stats().await?.into()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Campaign {
    /// Only the links with this tag.
    tag: Option<String>,
    /// Only the links on this domain.
    domain: Option<String>,
}

impl Campaign {
    fn selection(&self) -> Selection<'_> {
        Selection { tag: self.tag.as_deref().unwrap_or_default(), domain: self.domain.as_deref().unwrap_or_default() }
    }
}

/// Read the clicks on all your links
///
/// Those of the key's workspace.
#[utoipa::path(
    get, path = "/v1/stats", tag = "stats", params(Campaign, Range),
    responses((status = 200, description = "The figures of the range", body = Stats)),
)]
async fn account_stats(
    Caller(services, actor): Caller,
    Params(campaign): Params<Campaign>,
    Asked(query): Asked,
) -> Reply<Json<Stats>> {
    Ok(Json(services.analytics.of_links(&actor, campaign.selection(), query).await?.stats().await?.into()))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Sorting {
    /// `clicks` by default.
    sort: Option<ReportSort>,
    /// `desc` by default.
    order: Option<Order>,
}

impl From<Sorting> for TableOrder {
    fn from(Sorting { sort, order }: Sorting) -> Self {
        Self { sort: sort.map(ReportSort::into).unwrap_or_default(), ascending: matches!(order, Some(Order::Asc)) }
    }
}

/// Read your clicks link by link
///
/// Links without clicks are listed too.
#[utoipa::path(
    get, path = "/v1/stats/links", tag = "stats", params(Campaign, Range, Sorting, Page),
    responses((status = 200, description = "A page of links with their figures", body = Paged<LinkFigures>)),
)]
async fn stats_by_link(
    Caller(services, actor): Caller,
    Params(campaign): Params<Campaign>,
    Params(sorting): Params<Sorting>,
    Params(page): Params<Page>,
    Asked(query): Asked,
) -> Reply<Json<Paged<LinkFigures>>> {
    let report = services.analytics.of_links(&actor, campaign.selection(), query).await?;
    Ok(Json(report.table(sorting.into(), &page.cursor.unwrap_or_default(), page.limit, None).await?.rows.into()))
}

fn csv(file: Download) -> Response {
    ([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], Body::from_stream(file)).into_response()
}

/// Export your clicks link by link
///
/// Each row names its range, time zone and filters.
#[utoipa::path(
    get, path = "/v1/stats/links.csv", tag = "stats", params(Campaign, Range, Sorting),
    responses((status = 200, description = "A row for each link", content_type = "text/csv")),
)]
async fn stats_by_link_csv(
    Caller(services, actor): Caller,
    Params(campaign): Params<Campaign>,
    Params(sorting): Params<Sorting>,
    Asked(query): Asked,
) -> Reply<Response> {
    Ok(csv(services.analytics.of_links(&actor, campaign.selection(), query).await?.table_csv(sorting.into()).await?))
}

#[derive(Serialize, ToSchema)]
struct Share {
    url: String,
}

/// Share a campaign's figures
///
/// Whoever has the address sees the figures, short links and titles of the links with this tag, and no destination. It
/// works for as long as the key's holder may edit those links.
#[utoipa::path(
    put, path = "/v1/stats/share", tag = "stats", params(Tagged),
    responses((status = 200, description = "The share link, which is the same each time", body = Share)),
)]
async fn share_campaign(Caller(services, actor): Caller, Params(Tagged { tag }): Params<Tagged>) -> Reply<Json<Share>> {
    Ok(Json(Share { url: services.analytics.share_campaign(&actor, &tag).await? }))
}

/// Stop sharing a campaign's figures
#[utoipa::path(
    delete, path = "/v1/stats/share", tag = "stats", params(Tagged),
    responses((status = 204, description = "The share link no longer works")),
)]
async fn unshare_campaign(
    Caller(services, actor): Caller,
    Params(Tagged { tag }): Params<Tagged>,
) -> Reply<StatusCode> {
    services.analytics.unshare_campaign(&actor, &tag).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn single_clicks(report: Report) -> Reply<Response> {
    let (file, covered) = report.clicks_csv().await?;
    Ok(([("linkwren-from", covered.from.to_string())], csv(file)).into_response())
}

/// Export a link's single clicks
///
/// As far back as the archive reaches (the header `Linkwren-From` gives that day), and up to about 15 seconds ago. Nothing in it tells one visitor from another.
#[utoipa::path(
    get, path = "/v1/links/{code}/clicks.csv", tag = "stats", params(("code" = String, Path), OnDomain, Range),
    responses(
        (status = 200, description = "A row for each click or bot", content_type = "text/csv"),
        (status = 404, description = "You have no such link"),
    ),
)]
async fn link_clicks(Caller(services, actor): Caller, Code(code): Code, Asked(query): Asked) -> Reply<Response> {
    single_clicks(services.analytics.of_link(&actor, &code, query).await?).await
}

/// Export the single clicks on all your links
#[utoipa::path(
    get, path = "/v1/clicks.csv", tag = "stats", params(Campaign, Range),
    responses((status = 200, description = "A row for each click or bot", content_type = "text/csv")),
)]
async fn account_clicks(
    Caller(services, actor): Caller,
    Params(campaign): Params<Campaign>,
    Asked(query): Asked,
) -> Reply<Response> {
    single_clicks(services.analytics.of_links(&actor, campaign.selection(), query).await?).await
}
