//! Clicks across all of a workspace's links, or those of a domain. With a tag, it is that campaign's report.

use axum::response::Response;
use leptos::{either::Either, prelude::*};
use linkwren_domain::{
    ids::WorkspaceId,
    text::{count, fold},
};
use linkwren_services::{
    access::{Action, Resource, can},
    health::MOST_COUNTED,
};

use super::{
    Analytics, Controls, ReportFile, ReportParams,
    link_table::{Table, TopList, load_table},
    sharing::CampaignSharing,
};
use crate::{
    ui::{DomainFilter, Icon, IconKind, Select, hosts_for, href, scoped, tag_options},
    web::{CurrentUser, Page, PageResult, Params, Problem, Section},
};

const FILES: &[ReportFile] = &[ReportFile::Summary, ReportFile::Links, ReportFile::Clicks];

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(params): Params<ReportParams>) -> PageResult {
    let report = services.analytics.of_links(&actor, params.selection(), params.query()?).await?;
    let (stats, workspace, tag) = (report.stats().await?, actor.workspace.id, params.tag.trim().to_owned());
    let table = if params.lists_all() { Some(load_table(&report, &stats, &params).await) } else { None };
    let links = match table {
        Some(Ok(table)) => Either::Left(table),
        Some(Err(error)) if error.field.as_deref() != Some("from") => return Err(error.into()),
        too_much => {
            Either::Right((report.top_links().await?, too_much.and_then(Result::err).map(|error| error.message)))
        }
    };
    let (tags, hosts) =
        (services.links.tags(&actor).await?, hosts_for(workspace, services.domains.usable(&actor).await?));
    let has_links = !tag.is_empty() && !matches!(&links, Either::Left(table) if table.total == 0);
    let may_share = workspace != WorkspaceId::ALL && can(&actor, Action::EditLink, Resource::Workspace(workspace));
    let share =
        if may_share && !tag.is_empty() { services.analytics.campaign_share_url(&actor, &tag).await? } else { None };
    let (broken, misprints) = match tag.is_empty() {
        true => (services.health.count_broken(&actor).await?, services.links.has_misprints(&actor).await?),
        false => (0, false),
    };
    let title = if tag.is_empty() { "Overview".to_owned() } else { format!("Campaign “{tag}”") };
    Ok(Page::new(Section::Overview, title.clone(), move || {
        let (address, is_filtered) = (params.address(scoped("/overview")), !stats.filters.is_empty());
        let advice = (stats.current.counts.all_clicks == 0).then(|| {
            view! { "No clicks in this range. "<a href=scoped("/")>"Share a link"</a>", and they show up here." }
                .into_any()
        });
        let links = match links {
            Either::Left(table) => {
                view! { <Table table params=params.clone() address=address.clone() is_filtered is_for_guest=false /> }
                    .into_any()
            }
            Either::Right((top, why_no_table)) => {
                view! { <TopList top why_no_table counts=stats.current.counts address=address.clone() /> }.into_any()
            }
        };
        let choices = view! {
            <form class="buttons" action=scoped("/overview") autocomplete="off">
                {address.without(&["tag", "domain"]).hidden_fields()}
                <Select name="tag" label="Tag" options=tag_options(tags, &tag) value=fold(&tag) compact=true />
                <DomainFilter hosts chosen=params.domain.clone() />
                <button class="button unhydrated">"Apply"</button>
            </form>
            {has_links.then(|| view! { <a class="button" href=href(&scoped("/qr"), [("tag", &*tag)])><Icon kind=IconKind::Qr />"QR codes"</a> })}
        };
        let domain =
            (!params.domain.is_empty()).then(|| view! { <p class="printed">{format!("On {}", params.domain)}</p> });
        view! {
            <header class="heading"><h1 class="wrap">{title}</h1>{domain}</header>
            <Broken links=broken />
            <Controls params=params.clone() address=address.clone() shown=stats.range() filters=stats.filters.clone() files=FILES>{choices}</Controls>
            <Analytics stats params address advice>{links}</Analytics>
            {misprints.then(|| view! {
                <p class="hint unprinted">"People have asked for codes that do not exist. "<a href=scoped("/misprints")>"See the misprints"</a></p>
            })}
            {(may_share && (has_links || share.is_some())).then(|| view! { <CampaignSharing tag url=share /> })}
        }
    }))
}

#[component]
fn Broken(links: i64) -> impl IntoView {
    let more = if links >= MOST_COUNTED as i64 { " or more" } else { "" };
    let words = format!("{}{more} {} nowhere. ", count(links, "link"), if links == 1 { "leads" } else { "lead" });
    (links > 0).then(|| {
        view! { <p class="banner caution unprinted"><strong>{words}</strong><a href=scoped("/?health=broken")>"Show the broken links"</a></p> }
    })
}

pub async fn file(
    file: ReportFile,
    CurrentUser(services, actor): CurrentUser,
    Params(params): Params<ReportParams>,
) -> Result<Response, Problem> {
    let report = services.analytics.of_links(&actor, params.selection(), params.query()?).await?;
    Ok(file.download(if params.tag.is_empty() { "all" } else { &params.tag }, report, &params).await?)
}
