//! Any link, by looking it up or by its being busy.

use leptos::prelude::*;
use linkwren_domain::text::count;

use super::parts::{Heading, link_row};
use crate::{
    ui::{Empty, Pager, Search, SearchBar},
    web::{CurrentUser, Page, PageResult, Params, Section},
};

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(search): Params<Search>) -> PageResult {
    let browsing = search.q.trim().is_empty();
    let (links, cursor): (Vec<_>, _) = if browsing {
        (
            services
                .moderation
                .busiest_links(&actor)
                .await?
                .into_iter()
                .map(|(link, clicks)| (link, Some(count(clicks, "click"))))
                .collect(),
            None,
        )
    } else {
        let page = services.moderation.look_up(&actor, &search.q, &search.cursor).await?;
        (page.items.into_iter().map(|link| (link, None)).collect(), page.next_cursor)
    };
    let (first, next) = search.pages("/moderation/links", cursor.as_deref());
    Ok(Page::new(Section::Moderation, "Look up a link", move || {
        let list = match (links.is_empty(), browsing) {
            (true, true) => {
                view! { <Empty title="Nothing is busy">"No link was clicked in the last 15 minutes."</Empty> }
                    .into_any()
            }
            (true, false) => {
                view! { <Empty title="No link matches">"Give a whole code, a short URL, or a domain."</Empty> }
                    .into_any()
            }
            (false, _) => view! {
                {browsing.then(|| view! { <h2 class="toolbar">"Busiest in the last 15 minutes"</h2> })}
                <ul class="rows">{links.into_iter().map(|(link, note)| link_row(link, note)).collect_view()}</ul>
            }
            .into_any(),
        };
        view! {
            <Heading actor current="Links" />
            <section class="card" aria-label="Links"><SearchBar label="Code, short URL or domain" value=search.q />
                {list}</section>
            <Pager first next />
        }
    }))
}
