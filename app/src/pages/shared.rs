//! A link's figures, for whoever holds its share link.

use axum::response::Response;
use leptos::prelude::*;

use super::{
    Page,
    analytics::{Analytics, CsvButton, csv_file},
};
use crate::{
    components::{RangeParams, RangePicker, ShortLink},
    islands::Problem,
    web::{Params, Screen, Section, Segment, Visit},
};

pub async fn show(visit: Visit, Segment(token): Segment, Params(range): Params<RangeParams>) -> Page {
    let shared = visit.services.shared_stats(&token, range.ends(visit.services.today())).await?;
    Ok(Screen::new(Section::Outside, "Shared figures", move || {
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
    visit: Visit,
    Segment(token): Segment,
    Params(range): Params<RangeParams>,
) -> Result<Response, Problem> {
    let shared = visit.services.shared_stats(&token, range.ends(visit.services.today())).await?;
    Ok(csv_file(&linkwren_domain::code::from_short_url(&shared.short_url), &shared.stats))
}
