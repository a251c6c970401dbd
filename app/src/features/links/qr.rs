use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use leptos::prelude::*;
use linkwren_domain::links::Status;

use super::{header::LinkHeader, lock::LockPanel};
use crate::{
    ui::{Icon, IconKind, link_path},
    web::{CurrentUser, Page, PageResult, Problem, Section, Segment},
};

const READY: &str = "It holds the short link, so scans are counted and you can change the destination after printing. \
    Keep the white border. SVG stays sharp at any size.";

pub async fn show(CurrentUser(services, actor): CurrentUser, Segment(code): Segment) -> PageResult {
    let (link, sanction) =
        (services.links.get(&actor, &code).await?, services.moderation.sanction(&actor, &code).await?);
    let owner = link.owner;
    Ok(Page::new(Section::Links, format!("QR code of {}", link.label()), move || {
        let download = |(extension, label): (&str, &'static str)| {
            view! {
                <a class="button" href=link_path(&link, &format!("/qr.{extension}"))
                    download=format!("{}.{extension}", link.code)>
                    <Icon kind=IconKind::Download />{label}
                </a>
            }
        };
        let now = jiff::Timestamp::now();
        let (heading, advice) = match link.state.why_gone(now) {
            Some(why) => ("Not ready for print", format!("A scan gets an error page, because {why}.")),
            None if link.status == Status::Warned => {
                ("Not ready for print", "A scan meets a warning first.".to_owned())
            }
            None if let Some(closure) = link.state.closure(now) => {
                let heading = if link.status == Status::Scheduled { "Ready for print" } else { "Not ready for print" };
                (heading, format!("For now the link {closure}."))
            }
            None => ("Ready for print", READY.to_owned()),
        };
        let downloads =
            (link.status != Status::Deleted).then(|| [("svg", "Download SVG"), ("png", "Download PNG")].map(download));
        view! {
            <LinkHeader link=link.clone() sanction actor=actor.clone() tab="/qr" />
            <section class="card qr">
                <img src=link_path(&link, "/qr.svg") width="240" height="240"
                    alt=format!("QR code for {}", link.short_url) />
                <div class="stack">
                    <h2>{heading}</h2>
                    <p class="hint">{advice}</p>
                    <div class="buttons">{downloads}</div>
                </div>
            </section>
            <LockPanel link=link.clone() actor />
        }
    })
    .of(owner))
}

pub async fn svg(CurrentUser(services, actor): CurrentUser, Segment(code): Segment) -> Result<Response, Problem> {
    Ok(([(header::CONTENT_TYPE, "image/svg+xml")], services.links.qr_code(&actor, &code).await?.svg()).into_response())
}

pub async fn png(CurrentUser(services, actor): CurrentUser, Segment(code): Segment) -> Result<Response, Problem> {
    Ok(([(header::CONTENT_TYPE, "image/png")], services.links.qr_code(&actor, &code).await?.png(None)?).into_response())
}
