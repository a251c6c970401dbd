use axum::response::Response;
use leptos::prelude::*;
use linkwren_domain::{
    Error,
    links::{LinkView, Status},
    text::count,
};
use linkwren_services::qr_codes::{Bundle, Paper, QrFormat};
use serde::Deserialize;

use super::{
    designer::{Design, Designer, Look, has_logo},
    of_link::{caution, obstacle},
};
use crate::{
    ui::{Address, Icon, IconKind, Panel, href, link_path, scoped},
    web::{CurrentUser, Page, PageResult, Params, Problem, Section, attachment},
};

const NOT_READY_SHOWN: usize = 20;
/// A label, a path, and the parameter that says which kind.
const DOWNLOADS: [(&str, &str, (&str, &str)); 5] = [
    ("Labels, A4", "/labels.pdf", ("paper", "a4")),
    ("Labels, Letter", "/labels.pdf", ("paper", "letter")),
    ("ZIP of SVG", "/qr.zip", ("format", "svg")),
    ("ZIP of PNG", "/qr.zip", ("format", "png")),
    ("ZIP of PDF", "/qr.zip", ("format", "pdf")),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    tag: String,
    format: QrFormat,
    paper: Paper,
}

pub async fn show(
    CurrentUser(services, actor): CurrentUser,
    Params(Wanted { tag, .. }): Params<Wanted>,
    Params(look): Params<Look>,
) -> PageResult {
    let (links, domains) = (services.qr_codes.tagged(&actor, &tag).await?, services.domains.table().await);
    let design = Design::load(&services, &actor, &links, look).await?;
    let with_logo = links.iter().find(|link| has_logo(&domains, link));
    let shown = with_logo.or(links.first()).cloned().ok_or_else(|| Error::not_found("No link has this tag."))?;
    let title = format!("QR codes of “{tag}”");
    Ok(Page::new(Section::Overview, title.clone(), move || {
        let offers = DOWNLOADS.map(|(label, path, kind)| {
            (label, design.look().address(scoped(path)).with([("tag", &*tag), kind]).href(), kind.1 == "svg")
        });
        let is_not_ready = |link: &&LinkView| link.status != Status::Scheduled;
        let faults: Vec<(&LinkView, String)> = links
            .iter()
            .filter(is_not_ready)
            .filter_map(|link| Some((link, obstacle(link).or(caution(link))?)))
            .collect();
        let fault = |(link, why): &(&LinkView, String)| view! { <li><a href=link_path(link, "")>{link.label()}</a>": "{why.clone()}</li> };
        let listed = faults.iter().take(NOT_READY_SHOWN).map(fault).collect_view();
        let warning = (!faults.is_empty()).then(|| {
            view! { <Panel title=format!("Check before you print: {}", count(faults.len() as u64, "link"))><ul class="stack">{listed}</ul></Panel> }
        });
        let advice = format!(
            "One for each link with this tag, such as {}. Figures tell their scans from other clicks.",
            shown.label()
        );
        view! {
            <header class="heading">
                <a class="back" href=href(&scoped("/overview"), [("tag", &*tag)])><Icon kind=IconKind::Back />"Campaign"</a>
                <h1 class="wrap">{title}</h1>
            </header>
            <Designer design shown here=Address::new(scoped("/qr"), [("tag", &*tag)]) heading=count(links.len() as u64, "code") advice offers=offers.to_vec() />
            {warning}
        }
    }))
}

pub async fn zip(
    CurrentUser(services, actor): CurrentUser,
    Params(wanted): Params<Wanted>,
    Params(look): Params<Look>,
) -> Result<Response, Problem> {
    let file = services.qr_codes.bundle(&actor, &wanted.tag, &look.options()?, Bundle::Zip(wanted.format)).await?;
    Ok(attachment(&format!("qr-{}", wanted.tag), "zip", "application/zip", file))
}

pub async fn labels(
    CurrentUser(services, actor): CurrentUser,
    Params(wanted): Params<Wanted>,
    Params(look): Params<Look>,
) -> Result<Response, Problem> {
    let file = services.qr_codes.bundle(&actor, &wanted.tag, &look.options()?, Bundle::Labels(wanted.paper)).await?;
    Ok(attachment(&format!("labels-{}", wanted.tag), "pdf", QrFormat::Pdf.media_type(), file))
}
