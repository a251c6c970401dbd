//! Clicks across all of a workspace's links, or one tag's.

use axum::response::Response;
use leptos::prelude::*;
use linkwren_domain::{links::LinkView, text::fold};
use serde::Deserialize;

use super::stats::{Analytics, CsvButton, csv_file};
use crate::{
    ui::{Hidden, Panel, RangeParams, RangePicker, RankedRow, Select, link_path, scoped, tag_options, without_scheme},
    web::{CurrentUser, Page, PageResult, Params, Problem, Section},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Campaign {
    tag: String,
}

pub async fn show(
    CurrentUser(services, actor): CurrentUser,
    Params(Campaign { tag }): Params<Campaign>,
    Params(range): Params<RangeParams>,
) -> PageResult {
    let overview = services.analytics.overview(&actor, Some(&tag), range.ends(services.config.today())).await?;
    let tags = services.links.tags(&actor).await?;
    Ok(Page::new(Section::Overview, "Overview", move || {
        let kept = range
            .pairs()
            .map(|(name, value)| (!value.is_empty()).then(|| view! { <Hidden name value=value.to_owned() /> }));
        let advice = overview.top.is_empty().then(|| {
            view! { "No clicks in this range. "<a href=scoped("/")>"Share a link"</a>", and they show up here." }
                .into_any()
        });
        let shown = overview.stats.range();
        view! {
            <header class="heading"><h1>"Overview"</h1></header>
            <div class="controls">
                <RangePicker params=range path=scoped("/overview") shown keep=("tag", tag.clone()) />
                <form class="buttons" action=scoped("/overview") autocomplete="off">
                    {kept}
                    <Select name="tag" label="Tag" options=tag_options(tags, &tag) value=fold(&tag) compact=true />
                    <button class="button unhydrated">"Apply"</button>
                    <CsvButton path=scoped("/overview/stats.csv") shown tag />
                </form>
            </div>
            <Analytics stats=overview.stats advice><TopLinks top=overview.top /></Analytics>
        }
    }))
}

pub async fn csv(
    CurrentUser(services, actor): CurrentUser,
    Params(Campaign { tag }): Params<Campaign>,
    Params(range): Params<RangeParams>,
) -> Result<Response, Problem> {
    let overview = services.analytics.overview(&actor, Some(&tag), range.ends(services.config.today())).await?;
    Ok(csv_file(if tag.is_empty() { "all" } else { &tag }, &overview.stats))
}

#[component]
fn TopLinks(top: Vec<(LinkView, i64)>) -> impl IntoView {
    let most = top.first().map_or(0, |(_, clicks)| *clicks);
    let row = move |(link, count): (LinkView, i64)| {
        let about = link.title.clone().or(link.destination().map(without_scheme));
        view! {
            <RankedRow count most>
                <a class="clip" href=link_path(&link, "")><strong>{link.label()}</strong>" "<bdi class="hint">
                    {about}</bdi></a>
            </RankedRow>
        }
    };
    view! {
        <Panel title="Top links">
            <div id="top-links" data-live="">
                {(most == 0).then(|| view! { <p class="hint">"None in this range."</p> })}
                <ol class="ranked">{top.into_iter().map(row).collect_view()}</ol>
            </div>
        </Panel>
    }
}
