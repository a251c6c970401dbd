//! A link's figures, for whoever holds its share link.

use axum::response::Response;
use leptos::prelude::*;

use super::stats::{Analytics, CsvButton, csv_file};
use crate::{
    ui::{RangeParams, RangePicker, ShortLink},
    web::{Page, PageResult, Params, Problem, RequestContext, Section, Segment},
};

pub async fn show(context: RequestContext, Segment(token): Segment, Params(range): Params<RangeParams>) -> PageResult {
    let shared = context.services.analytics.shared_stats(&token, range.ends(context.services.config.today())).await?;
    Ok(Page::new(Section::Outside, "Shared figures", move || {
        let shown = shared.stats.range();
        view! {
            <header class="heading">
                <h1><ShortLink url=shared.short_url /></h1>
                {shared.title.map(|title| view! { <p class="hint wrap"><bdi>{title}</bdi></p> })}
            </header>
            <div class="controls">
                <RangePicker params=range path=format!("/shared/{token}") shown />
                <CsvButton path=format!("/shared/{token}/stats.csv") shown />
            </div>
            <Analytics stats=shared.stats advice=None />
        }
    }))
}

pub async fn csv(
    context: RequestContext,
    Segment(token): Segment,
    Params(range): Params<RangeParams>,
) -> Result<Response, Problem> {
    let shared = context.services.analytics.shared_stats(&token, range.ends(context.services.config.today())).await?;
    Ok(csv_file(&linkwren_domain::links::code::from_short_url(&shared.short_url), &shared.stats))
}
