//! The top of each of a link's pages.

use leptos::prelude::*;
use linkwren_domain::{
    accounts::Actor,
    links::{LinkView, Status},
    moderation::Subject,
};
use linkwren_services::{
    access::{Action, Resource, can},
    moderation::Sanction,
};

use crate::{
    features::moderation::SanctionBanner,
    ui::{
        Ago, CopyButton, HealthBadge, Icon, IconKind, ShortLink, StatusBadge, Tabs, TagList, When, case_path,
        link_path, scoped, traits,
    },
};

const TABS: [(&str, &str); 4] = [("Analytics", ""), ("Settings", "/settings"), ("Rules", "/rules"), ("QR code", "/qr")];

#[component]
pub fn LinkHeader(link: LinkView, sanction: Option<Sanction>, actor: Actor, tab: &'static str) -> impl IntoView {
    let mut tabs = TABS.map(|(label, rest)| (label, link_path(&link, rest), rest == tab)).to_vec();
    tabs.extend(
        can(&actor, Action::Moderate, Resource::Site)
            .then(|| ("Moderate", case_path(&Subject::Link(link.id).to_string()), false)),
    );
    let (falls_back, traits) = (link.state.falls_back(jiff::Timestamp::now()), traits(&link.state));
    let starts = link.state.routing().starts_at.filter(|_| link.status == Status::Scheduled);
    let banner = sanction
        .map(|sanction| view! { <SanctionBanner code=link.exact_name() status=link.status falls_back sanction /> });
    let by = (link.owner.is_team() || link.creator != actor.id).then(|| format!(" by {}", link.created_by));
    let place = (link.owner != actor.id.into() && link.workspace != link.created_by)
        .then(|| format!(" · in {}", link.workspace));
    let ends = if link.status == Status::Expired { " · expired " } else { " · expires " };
    view! {
        <header class="heading link-heading">
            <a class="back" href=scoped("/")><Icon kind=IconKind::Back />"Links"</a>
            <div class="row-line">
                <h1><ShortLink url=link.short_url.clone() /></h1>
                <CopyButton text=link.short_url.clone() what="the short link".to_owned() prominent=false />
                <StatusBadge status=link.status />
                <HealthBadge health=link.health.clone() />
            </div>
            {link.title.clone().map(|title| view! { <p class="wrap"><bdi>{title}</bdi></p> })}
            {link.long_url().map(|url| {
                // A destination that moderators have acted against is only ever shown as text.
                let target = (link.status == Status::Live).then(|| url.clone());
                view! { <p class="clip"><a class="hint" href=target title=url.clone() target="_blank" rel="noreferrer">
                    {url.clone()}</a></p> }
            })}
            <p class="hint marks">
                <span class="wrap">"Made "<Ago at=link.created_at />{by}{place}{starts.map(|at| view! { " · starts "<When at /> })}{link.state.expires_at.map(|at| view! { {ends}<When at /> })}</span>
                {traits.into_iter().map(|words| view! { <span class="badge">{words}</span> }).collect_view()}
                <TagList tags=link.tags.clone() />
            </p>
        </header>
        {banner}
        <Tabs label="This link" class="tabs" tabs />
    }
}
