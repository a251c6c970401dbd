//! A link's first page: its clicks.

use axum::response::Response;
use leptos::prelude::*;
use linkwren_domain::{analytics::NO_FIGURES, links::Status};

use super::header::LinkHeader;
use crate::{
    features::analytics::{Analytics, Controls, ReportFile, ReportParams},
    ui::link_path,
    web::{CurrentUser, Page, PageResult, Params, Problem, Section, Segment},
};

const FILES: &[ReportFile] = &[ReportFile::Summary, ReportFile::Clicks];

pub async fn show(
    CurrentUser(services, actor): CurrentUser,
    Segment(code): Segment,
    Params(params): Params<ReportParams>,
) -> PageResult {
    let (link, sanction) =
        (services.links.get(&actor, &code).await?, services.moderation.sanction(&actor, &code).await?);
    let (owner, query) = (link.owner, params.query()?);
    let stats = match async { services.analytics.of_link(&actor, &code, query).await?.stats().await }.await {
        // The way to the link's other pages stays open.
        Err(error) if error.message == NO_FIGURES => {
            let page = Page::new(Section::Links, link.label(), move || {
                view! { <LinkHeader link sanction actor tab="" /><p class="banner caution" role="status">{NO_FIGURES}</p> }
            });
            return Ok(page.of(owner));
        }
        stats => stats?,
    };
    Ok(Page::new(Section::Links, link.label(), move || {
        let never_clicked = link.clicks == 0 && link.status == Status::Live;
        let advice = never_clicked.then(|| {
            view! { "No clicks yet. "<a href=link.short_url.clone() target="_blank" rel="noreferrer">"Open the link"
            </a>" to test it; the click shows here within seconds." }
            .into_any()
        });
        let address = params.address(link_path(&link, ""));
        view! {
            <LinkHeader link=link.clone() sanction actor tab="" />
            <Controls params=params.clone() address=address.clone() shown=stats.range() filters=stats.filters.clone() files=FILES />
            {(link.imported_bots > 0).then(|| view! {
                <p class="banner">{format!("Before it was imported, machines had made {}, which are in no figure here.", linkwren_domain::text::count(link.imported_bots, "request"))}</p>
            })}
            {(link.imported_clicks > 0).then(|| view! {
                <p class="banner">{format!("The link had {} before it was imported. They are in its total, but on no day.", linkwren_domain::text::count(link.imported_clicks, "click"))}</p>
            })}
            <Analytics stats params address advice />
        }
    })
    .of(owner))
}

pub async fn file(
    file: ReportFile,
    CurrentUser(services, actor): CurrentUser,
    Segment(code): Segment,
    Params(params): Params<ReportParams>,
) -> Result<Response, Problem> {
    Ok(file.download(&code, services.analytics.of_link(&actor, &code, params.query()?).await?, &params).await?)
}
