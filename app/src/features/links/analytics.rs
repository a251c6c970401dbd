//! A link's first page: its clicks.

use axum::response::Response;
use leptos::prelude::*;
use linkwren_domain::links::Status;

use super::header::LinkHeader;
use crate::{
    features::analytics::{Analytics, CsvButton, csv_file},
    ui::{RangeParams, RangePicker, link_path},
    web::{CurrentUser, Page, PageResult, Params, Problem, Section, Segment},
};

pub async fn show(
    CurrentUser(services, actor): CurrentUser,
    Segment(code): Segment,
    Params(range): Params<RangeParams>,
) -> PageResult {
    let (link, sanction) =
        (services.links.get(&actor, &code).await?, services.moderation.sanction(&actor, &code).await?);
    let stats = services.analytics.link_stats(&actor, &code, range.ends(services.config.today())).await?;
    let owner = link.owner;
    Ok(Page::new(Section::Links, link.label(), move || {
        let never_clicked = link.clicks == 0 && link.status == Status::Live;
        let advice = never_clicked.then(|| {
            view! { "No clicks yet. "<a href=link.short_url.clone() target="_blank" rel="noreferrer">"Open the link"
            </a>" to test it; the click shows here within seconds." }
            .into_any()
        });
        view! {
            <LinkHeader link=link.clone() sanction actor tab="" />
            <div class="controls">
                <RangePicker params=range path=link_path(&link, "") shown=stats.range() />
                <CsvButton path=link_path(&link, "/stats.csv") shown=stats.range() />
            </div>
            {(link.imported_clicks > 0).then(|| view! {
                <p class="banner">{format!("The link had {} before it was imported. They are in its total, but on no day.", linkwren_domain::text::count(link.imported_clicks, "click"))}</p>
            })}
            <Analytics stats advice />
        }
    })
    .of(owner))
}

pub async fn csv(
    CurrentUser(services, actor): CurrentUser,
    Segment(code): Segment,
    Params(range): Params<RangeParams>,
) -> Result<Response, Problem> {
    Ok(csv_file(&code, &services.analytics.link_stats(&actor, &code, range.ends(services.config.today())).await?))
}
