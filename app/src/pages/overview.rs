//! Clicks across all of an account's links, or one tag's.

use leptos::prelude::*;
use linkwren_domain::{
    text::{fold, grouped},
    views::LinkView,
};
use serde::Deserialize;

use super::{Page, analytics::Analytics, links::tag_options};
use crate::{
    components::{Hidden, Panel, RangeParams, RangePicker, Select, link_path, without_scheme},
    web::{Member, Params, Screen, Section},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Campaign {
    pub tag: String,
}

pub async fn show(
    Member(services, actor): Member,
    Params(Campaign { tag }): Params<Campaign>,
    Params(range): Params<RangeParams>,
) -> Page {
    let (from, to) = range.ends(services.today());
    let (overview, tags) = (services.overview(&actor, Some(&tag), from, to).await?, services.tags(&actor).await?);
    Ok(Screen::new(Section::Overview, "Overview", move || {
        let kept = range
            .pairs()
            .map(|(name, value)| (!value.is_empty()).then(|| view! { <Hidden name value=value.to_owned() /> }));
        let advice = overview.top.is_empty().then(|| {
            view! { "No clicks in this range. "<a href="/">"Share a link"</a>", and they show up here." }.into_any()
        });
        view! {
            <header class="heading"><h1>"Overview"</h1></header>
            <div class="controls">
                <RangePicker params=range path="/overview" shown=overview.stats.range() keep=("tag", tag.clone()) />
                <form class="buttons" action="/overview">
                    {kept}
                    <Select name="tag" label="Tag" options=tag_options(tags, &tag) value=fold(&tag) compact=true />
                    <button class="button">"Apply"</button>
                </form>
            </div>
            <Analytics stats=overview.stats advice />
            {(!overview.top.is_empty()).then(|| view! { <TopLinks top=overview.top /> })}
        }
    }))
}

#[component]
fn TopLinks(top: Vec<(LinkView, i64)>) -> impl IntoView {
    let most = top.first().map_or(1, |(_, clicks)| *clicks);
    let row = move |(link, clicks): (LinkView, i64)| {
        let about = link.title.or(link.long_url.as_deref().map(without_scheme));
        view! {
            <li>
                <meter aria-hidden="true" max=most.to_string() value=clicks.to_string()></meter>
                <a class="clip" href=link_path(&link.code, "")><strong>{link.code.clone()}</strong>" "<bdi class="hint">{about}</bdi></a>
                <span>{grouped(clicks)}</span>
            </li>
        }
    };
    view! { <Panel title="Top links"><ol class="ranked">{top.into_iter().map(row).collect_view()}</ol></Panel> }
}
