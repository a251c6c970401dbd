//! Bringing links in, and taking them out.

mod rows;
pub mod upload;

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use leptos::prelude::*;
use linkwren_domain::text::count;
use linkwren_services::{Download, ExportFormat, MAX_UPLOAD_BYTES, Receiving, Upload};
use serde::Deserialize;

use super::Page;
use crate::{
    components::{Ago, Panel},
    islands::{FilePicker, Glyph, Icon},
    web::{Member, Params, Screen, Section},
};

pub async fn show(Member(services, actor): Member) -> Page {
    let uploads = services.uploads(&actor).await?;
    let rules = match services.import_quota(&actor) {
        None => "Codes are kept exactly as they are, so printed links go on working.".to_owned(),
        Some(quota) => format!(
            "You can import {} a day. Their codes follow the rules for aliases; an admin can import any code as it is.",
            count(quota, "link")
        ),
    };
    Ok(Screen::new(Section::Import, "Import and export", move || {
        view! {
            <header class="heading"><h1>"Import and export"</h1></header>
            <Panel title="Import" lead="An export from Bitly, Shlink, YOURLS, Dub, Kutt, Chhoto or Linkwren, a spreadsheet, or a list of URLs. You see a preview before anything is added.">
                <form method="post" action="/import" enctype="multipart/form-data" class="stack">
                    <div class="field">
                        <label for="file">"File"</label>
                        <FilePicker max_bytes=MAX_UPLOAD_BYTES too_large=Receiving::too_large().message />
                        <p id="file-note" class="hint">
                            "CSV, TSV, xlsx, JSON or text, up to 256 MiB. A spreadsheet needs a column called "<code>"url"</code>
                            ", and may have "<code>"alias"</code>", "<code>"title"</code>", "<code>"tags"</code>" and "
                            <code>"expires"</code>". "{rules}
                        </p>
                    </div>
                    <div><button class="button primary">"Upload and preview"</button></div>
                </form>
            </Panel>
            {(!uploads.is_empty()).then(|| view! {
                <section class="card import-rows" aria-label="Your uploads of the last day">
                    <header class="padded"><h2>"Recent uploads"</h2></header>
                    <ul class="rows">{uploads.into_iter().map(upload_row).collect_view()}</ul>
                </section>
            })}
            <Panel title="Export" lead="All your links, with their titles, tags, dates and click totals. Importing the file gives the same links again.">
                <div class="buttons">
                    <a class="button" href="/export?format=csv" download><Icon glyph=Glyph::Download />"Download CSV"</a>
                    <a class="button" href="/export?format=json" download><Icon glyph=Glyph::Download />"Download JSON"</a>
                </div>
            </Panel>
        }
    }))
}

fn upload_row(upload: Upload) -> impl IntoView {
    view! {
        <li class="row">
            <div class="row-text">
                <a class="strong clip" dir="auto" href=format!("/import/{}", upload.id)>{upload.name.clone()}</a>
                <span class="hint">{upload::stage_label(upload.stage)}" · uploaded "<Ago at=upload.at /></span>
            </div>
        </li>
    }
}

#[derive(Deserialize)]
pub struct Choice {
    #[serde(default)]
    format: ExportFormat,
}

pub async fn export(Member(services, actor): Member, Params(Choice { format }): Params<Choice>) -> Response {
    let file = services.export(&actor, format);
    let file = if format == ExportFormat::Csv { linkwren_services::for_spreadsheets(file) } else { file };
    attachment(&format!("links-{}", services.today()), format, file)
}

fn attachment(name: &str, format: ExportFormat, file: Download) -> Response {
    let disposition = format!("attachment; filename=\"{name}.{format}\"");
    let headers = [(header::CONTENT_TYPE, format.media_type()), (header::CONTENT_DISPOSITION, &disposition)];
    (headers, Body::from_stream(file)).into_response()
}
