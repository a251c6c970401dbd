//! One link: its analytics, settings and QR code.

mod history;
pub mod qr;
mod sanction;
pub mod settings;

use axum::response::Response;
use leptos::prelude::*;
use linkwren_domain::{account::Role, link::Status, moderation::Subject, views::LinkView};
use linkwren_services::Sanction;

pub use self::history::History;
use self::sanction::SanctionBanner;

use super::{
    Page,
    analytics::{Analytics, CsvButton, csv_file},
};
use crate::{
    components::{Ago, RangeParams, RangePicker, ShortLink, StatusBadge, Tabs, TagList, When, case_path, link_path},
    islands::{CopyButton, Glyph, Icon, Problem},
    web::{Member, Params, Screen, Section, Segment},
};

const TABS: [(&str, &str); 3] = [("Analytics", ""), ("Settings", "/settings"), ("QR code", "/qr")];

pub async fn analytics(
    Member(services, actor): Member,
    Segment(code): Segment,
    Params(range): Params<RangeParams>,
) -> Page {
    let (link, sanction) = (services.link(&actor, &code).await?, services.sanction(&actor, &code).await?);
    let stats = services.link_stats(&actor, &code, range.ends(services.today())).await?;
    Ok(Screen::new(Section::Links, link.code.clone(), move || {
        let never_clicked = link.clicks == 0 && link.status == Status::Live;
        let advice = never_clicked.then(|| {
            view! { "No clicks yet. "<a href=link.short_url.clone() target="_blank" rel="noreferrer">"Open the link"
            </a>" to test it; the click shows here within seconds." }
            .into_any()
        });
        view! {
            <LinkHeader link=link.clone() sanction role=actor.role tab="" />
            <div class="controls">
                <RangePicker params=range path=link_path(&link.code, "") shown=stats.range() />
                <CsvButton path=link_path(&link.code, "/stats.csv") shown=stats.range() />
            </div>
            {(link.imported_clicks > 0).then(|| view! {
                <p class="banner">{format!("The link had {} before it was imported. They are in its total, but on no day.", linkwren_domain::text::count(link.imported_clicks, "click"))}</p>
            })}
            <Analytics stats advice />
        }
    }))
}

pub async fn csv(
    Member(services, actor): Member,
    Segment(code): Segment,
    Params(range): Params<RangeParams>,
) -> Result<Response, Problem> {
    Ok(csv_file(&code, &services.link_stats(&actor, &code, range.ends(services.today())).await?))
}

#[component]
fn LinkHeader(link: LinkView, sanction: Option<Sanction>, role: Role, tab: &'static str) -> impl IntoView {
    let mut tabs = TABS.map(|(label, rest)| (label, link_path(&link.code, rest), rest == tab)).to_vec();
    tabs.extend((role >= Role::Moderator).then(|| ("Moderate", case_path(&Subject::Link(link.id).to_string()), false)));
    let banner =
        sanction.map(|sanction| view! { <SanctionBanner code=link.code.clone() status=link.status sanction /> });
    let ends = if link.status == Status::Expired { " · expired " } else { " · expires " };
    view! {
        <header class="heading link-heading">
            <a class="back" href="/"><Icon glyph=Glyph::Back />"Links"</a>
            <div class="row-line">
                <h1><ShortLink url=link.short_url.clone() /></h1>
                <CopyButton text=link.short_url what="the short link".to_owned() prominent=false />
                <StatusBadge status=link.status />
            </div>
            {link.title.map(|title| view! { <p class="wrap"><bdi>{title}</bdi></p> })}
            {link.long_url.map(|url| {
                // A destination that moderators have acted against is only ever shown as text.
                let target = (link.status == Status::Live).then(|| url.clone());
                view! { <p class="clip"><a class="hint" href=target title=url.clone() target="_blank" rel="noreferrer">
                    {url.clone()}</a></p> }
            })}
            <p class="hint marks">
                <span>"Made "<Ago at=link.created_at />{link.expires_at.map(|at| view! { {ends}<When at /> })}</span>
                <TagList tags=link.tags />
            </p>
        </header>
        {banner}
        <Tabs label="This link" class="tabs" tabs />
    }
}
