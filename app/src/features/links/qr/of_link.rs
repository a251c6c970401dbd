use axum::response::Response;
use leptos::prelude::*;
use linkwren_domain::links::{HealthState, LinkView, Status, code::split_name};
use linkwren_services::qr_codes::QrFormat;

use super::designer::{Design, Designer, Look};
use crate::{
    features::links::{header::LinkHeader, lock::LockPanel},
    ui::{Address, link_path, time_in_full},
    web::{CurrentUser, Page, PageResult, Params, Problem, Section, Segment, attachment},
};

const READY: &str = "It holds the short link, so you can change the destination after printing. Figures tell its scans from other clicks.";
const NOT_READY: &str = "Not ready for print";
const DOWNLOADS: [(QrFormat, &str); 3] =
    [(QrFormat::Svg, "Download SVG"), (QrFormat::Png, "Download PNG"), (QrFormat::Pdf, "Download PDF")];

/// What a scan would meet now, if that is not the destination.
pub(super) fn obstacle(link: &LinkView) -> Option<String> {
    let now = jiff::Timestamp::now();
    match link.state.why_gone(now) {
        Some(why) => Some(format!("A scan gets an error page, because {why}.")),
        None if link.status == Status::Warned => Some("A scan meets a warning first.".to_owned()),
        None if let Some(closure) = link.state.closure(now) => Some(format!("For now the link {closure}.")),
        None => link
            .health
            .as_ref()
            .filter(|health| health.state == HealthState::Broken)
            .map(|_| "Its destination is broken.".to_owned()),
    }
}

/// What may keep a link that works now from working for as long as paper lasts.
pub(super) fn caution(link: &LinkView) -> Option<String> {
    let ending = link.state.expires_at.filter(|_| link.state.routing().fallback_url.is_none());
    let ending = ending.map(|at| format!("It expires on {}, and has no fallback.", time_in_full(at)));
    let doubt = link.health.as_ref().filter(|health| health.state == HealthState::Unknown);
    ending.or(doubt.map(|health| format!("Its last check left a doubt. {}", health.detail)))
}

pub async fn show(
    CurrentUser(services, actor): CurrentUser,
    Segment(code): Segment,
    Params(look): Params<Look>,
) -> PageResult {
    let (link, sanction) =
        (services.links.get(&actor, &code).await?, services.moderation.sanction(&actor, &code).await?);
    let (owner, design) = (link.owner, Design::load(&services, &actor, std::slice::from_ref(&link), look).await?);
    Ok(Page::new(Section::Links, format!("QR code of {}", link.label()), move || {
        let obstacle = obstacle(&link);
        let heading = match (&obstacle, caution(&link)) {
            (Some(_), _) if link.status != Status::Scheduled => NOT_READY,
            (None, Some(_)) => "Check before you print",
            _ => "Ready for print",
        };
        let offer = |(format, label): (QrFormat, &'static str)| {
            (label, design.look().address(link_path(&link, &format!("/qr.{format}"))).href(), format == QrFormat::Svg)
        };
        let offers = DOWNLOADS.into_iter().filter(|_| link.status != Status::Deleted).map(offer).collect();
        view! {
            <LinkHeader link=link.clone() sanction actor=actor.clone() tab="/qr" />
            <Designer design shown=link.clone() here=Address::new(link_path(&link, "/qr"), []) heading=heading.to_owned()
                advice=obstacle.or(caution(&link)).unwrap_or(READY.to_owned()) offers />
            <LockPanel link=link.clone() actor />
        }
    })
    .of(owner))
}

pub async fn file(
    format: QrFormat,
    CurrentUser(services, actor): CurrentUser,
    Segment(code): Segment,
    Params(look): Params<Look>,
) -> Result<Response, Problem> {
    let (file, _) = services.qr_codes.file(&actor, &code, &look.options()?, (format, None)).await?;
    let bare = split_name(&code).map_or(&*code, |(code, _)| code);
    let name = if bare.contains(|c: char| c.is_ascii_alphanumeric()) { bare } else { "qr" };
    Ok(attachment(name, format.as_str(), format.media_type(), file))
}
