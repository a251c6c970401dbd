//! The figures of a link or a campaign, for whoever holds its share link.

use axum::response::Response;
use leptos::prelude::*;
use linkwren_domain::links::code::from_short_url;
use linkwren_services::analytics::Shared;

use super::{
    Analytics, Controls, ReportFile, ReportParams,
    link_table::{Table, load_table},
};
use crate::{
    ui::ShortLink,
    web::{Page, PageResult, Params, Problem, RequestContext, Section, Segment},
};

pub async fn show(
    context: RequestContext,
    Segment(token): Segment,
    Params(params): Params<ReportParams>,
) -> PageResult {
    let (shared, report) = context.services.analytics.shared(&token, params.query()?).await?;
    let stats = report.stats().await?;
    let has_table = matches!(shared, Shared::Campaign { .. }) && stats.breakdowns.is_some();
    let table = if has_table { Some(load_table(&report, &stats, &params).await?) } else { None };
    Ok(Page::new(Section::Outside, "Shared figures", move || {
        let (address, is_filtered) = (params.address(format!("/shared/{token}")), !stats.filters.is_empty());
        let files: &[ReportFile] =
            if has_table { &[ReportFile::Summary, ReportFile::Links] } else { &[ReportFile::Summary] };
        let heading = match shared {
            Shared::Campaign { tag } => view! { <h1 class="wrap">{format!("Campaign “{tag}”")}</h1> }.into_any(),
            Shared::Link { short_url, title } => view! {
                <h1><ShortLink url=short_url /></h1>
                {title.map(|title| view! { <p class="hint wrap"><bdi>{title}</bdi></p> })}
            }
            .into_any(),
        };
        let table = table.map(|table| view! { <Table table params=params.clone() address=address.clone() is_filtered is_for_guest=true /> });
        view! {
            <header class="heading">{heading}</header>
            <Controls params=params.clone() address=address.clone() shown=stats.range() filters=stats.filters.clone() files />
            <Analytics stats params address advice=None>{table}</Analytics>
        }
    }))
}

pub async fn file(
    file: ReportFile,
    context: RequestContext,
    Segment(token): Segment,
    Params(params): Params<ReportParams>,
) -> Result<Response, Problem> {
    let (shared, report) = context.services.analytics.shared(&token, params.query()?).await?;
    let subject = match &shared {
        Shared::Link { short_url, .. } => from_short_url(short_url),
        Shared::Campaign { tag } => tag.into(),
    };
    Ok(file.download(&subject, report, &params).await?)
}
