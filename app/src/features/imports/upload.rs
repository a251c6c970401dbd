//! One upload: its preview, its progress, and its result.

use axum::{
    http::{HeaderValue, header},
    response::Response,
};
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use linkwren_domain::{
    ids::UploadId,
    text::{count, grouped},
};
use linkwren_services::imports::{DateOrder, ExportFormat, ImportSummary, ReadOptions, Stage, Upload};

use super::{export::attachment, history::Undo, rows::Rows, start::Start};
use crate::{
    ui::{Form, FormAction, Hidden, Icon, IconKind, Panel, Select, scoped},
    web::{CurrentUser, FormOutcome, Page, PageResult, Problem, Section, Segment, current_user, path_in},
};

const ENCODINGS: [(&str, &str); 9] = [
    ("", "Detect"),
    ("utf-8", "UTF-8"),
    ("windows-1252", "Western European"),
    ("macintosh", "Western European (Mac)"),
    ("windows-1250", "Central European"),
    ("windows-1251", "Cyrillic"),
    ("shift_jis", "Japanese"),
    ("gb18030", "Simplified Chinese"),
    ("euc-kr", "Korean"),
];

pub fn stage_label(stage: Stage) -> &'static str {
    match stage {
        Stage::Receiving => "Arriving",
        Stage::Previewing => "Checking the rows",
        Stage::Previewed => "Not imported yet",
        Stage::Importing => "Importing",
        Stage::Imported => "Imported",
        Stage::Stopped => "Stopped",
    }
}

pub async fn show(CurrentUser(services, actor): CurrentUser, Segment(id): Segment) -> PageResult {
    let upload = services.imports.upload(&actor, &UploadId(id)).await?;
    let owner = upload.owner;
    Ok(Page::new(Section::Import, format!("{}: {}", stage_label(upload.stage), upload.name), move || {
        let name = upload.name.clone();
        let body = match upload.stage {
            Stage::Stopped => stopped(upload).into_any(),
            Stage::Previewed | Stage::Imported => ready(upload).into_any(),
            _ => under_way(upload).into_any(),
        };
        view! {
            <header class="heading">
                <a class="back" href=scoped("/import")><Icon kind=IconKind::Back />"Import and export"</a>
                <h1 class="wrap"><bdi>{name}</bdi></h1>
            </header>
            {body}
        }
    })
    .of(owner))
}

pub async fn result(CurrentUser(services, actor): CurrentUser, Segment(id): Segment) -> Result<Response, Problem> {
    Ok(attachment("import-result", ExportFormat::Csv, services.imports.result_sheet(&actor, &UploadId(id)).await?))
}

/// The page loads itself again, which needs no script.
fn under_way(Upload { id, stage, report, .. }: Upload) -> impl IntoView {
    if let Some(response) = use_context::<ResponseOptions>() {
        response.insert_header(header::REFRESH, HeaderValue::from_static("1"));
    }
    let ImportSummary { rows, rows_done, .. } = report.summary;
    let lead = match rows {
        0 => "Reading the file.".to_owned(),
        _ if stage == Stage::Receiving => format!("{} of {} fetched.", grouped(rows_done), count(rows, "link")),
        _ => format!("{} of {}. You can leave this page; the work goes on.", grouped(rows_done), count(rows, "row")),
    };
    view! {
        <span hidden data-reloads=""></span>
        <Panel title=stage_label(stage) lead>
            <progress aria-label=stage_label(stage) max=rows.max(1).to_string() value=(rows > 0).then(|| rows_done.to_string())></progress>
            {(stage == Stage::Importing).then(|| view! { <p class="hint">
                "If you stop, the links added so far stay, but the sheet that lists them is discarded."</p> })}
            <Discard id label=if stage == Stage::Importing { "Stop and discard" } else { "Cancel" } />
        </Panel>
    }
}

fn stopped(Upload { id, report, .. }: Upload) -> impl IntoView {
    let is_question = report.error.as_ref().is_some_and(|error| error.field.is_some());
    let (added, sheet) = (report.is_import.then_some(report.summary.links_added), id.clone());
    let added = added.map(|added| {
        view! {
            <p>{format!("This run had added {}. ", count(added, "link"))}
                "Importing the same file again goes on from there, and adds none of them twice."</p>
            <div><SheetButton id=sheet label="Download the rows so far" /></div>
        }
    });
    let retry = (is_question
        || report.is_import
        || !report.summary.kind.is_empty()
        || report.options.encoding.is_some()
        || report.error.as_ref().is_some_and(|error| error.retry_after_secs.is_some()))
        && !report.incomplete;
    let settings = retry.then(|| view! { <ReadSettings id=id.clone() options=report.options primary=true /> });
    view! {
        <section class="card panel" aria-label="What went wrong">
            <p class=if is_question { "banner caution" } else { "banner bad" } role="alert">{report.error.map(|error| error.message)}</p>
            {added}
            {settings}
            <Discard id label="Discard the file" />
        </section>
    }
}

fn ready(Upload { id, stage, report, .. }: Upload) -> impl IntoView {
    let is_preview = stage == Stage::Previewed;
    let (choices, summary, import_id) = (report.choices, report.summary.clone(), id.clone());
    let ImportSummary { kind, notes, shortfall, rows, rows_refused, rows_already, rows_updated, .. } = report.summary;
    let ImportSummary { links_added, links_updated, links_already, record, .. } = report.summary;
    let figures = [
        (if is_preview { "To add" } else { "Added" }, links_added),
        (if is_preview { "To update" } else { "Updated" }, links_updated),
        ("Here already", links_already),
        ("Refused", rows_refused),
    ];
    let shows_updates = report.choices.update || links_updated > 0;
    let figures = figures.into_iter().enumerate().filter(move |(at, _)| *at != 1 || shows_updates);
    let lead = format!(
        "Read as {kind}, with {}.{}",
        count(rows, "row"),
        match is_preview {
            true if links_updated > 0 => " Nothing has been changed yet.",
            true if links_already > 0 => " Nothing new has been added yet.",
            true => " Nothing has been added yet.",
            false if rows_refused > 0 && links_added > 0 => {
                " Mend the refused rows in the sheet below and import that, or rows without codes are added again."
            }
            false => "",
        }
    );
    let settings = is_preview.then(|| {
        let (id, options) = (id.clone(), report.options);
        view! {
            <details class="fold"><summary>"Dates or letters look wrong?"</summary><ReadSettings id options /></details>
        }
    });
    let sheet_id = id.clone();
    let steps = match is_preview {
        true => view! {
            <Start id=import_id choices summary />
            <SheetButton id=sheet_id label="Download the preview" />
            <Discard id label="Discard" />
        }
        .into_any(),
        false => view! {
            <SheetButton id label="Download the sheet with its short links" primary=true />
            <a class="button" href=scoped("/")>"Go to your links"</a>
            {record.filter(|_| links_added > 0).map(|id| view! { <Undo id is_undone=false /> })}
        }
        .into_any(),
    };
    view! {
        <Panel title=if is_preview { "Preview" } else { "Import finished" } lead>
            <dl class="headlines">
                {figures.map(|(_, (name, number))| view! { <div><dt>{name}</dt><dd><strong>{grouped(number)}</strong></dd></div> }).collect_view()}
            </dl>
            {shortfall.map(|note| view! { <p class="banner caution">{note}</p> })}
            {notes.into_iter().map(|note| view! { <p class="banner">{note}</p> }).collect_view()}
            <div class="buttons">{steps}</div>
            {settings}
        </Panel>
        <Rows title="Refused rows" rows=report.refused total=rows_refused />
        <Rows title="Changes to links that are here" rows=report.updated total=rows_updated />
        <Rows title="Accepted rows" rows=report.accepted total=rows - rows_refused - rows_already - rows_updated />
        <Rows title="Here already, and left as they are" rows=report.already total=rows_already />
    }
}

#[component]
fn SheetButton(id: UploadId, label: &'static str, #[prop(optional)] primary: bool) -> impl IntoView {
    view! {
        <a class="button" class:primary=primary href=format!("/import/{id}/result.csv") download><Icon kind=IconKind::Download />{label}</a>
    }
}

#[component]
fn Discard(id: UploadId, label: &'static str) -> impl IntoView {
    view! {
        <Form action={FormAction::of::<DiscardUpload>()}><Hidden name="id" value=id /><button class="button">{label}</button></Form>
    }
}

/// How the file is to be read.
#[component]
fn ReadSettings(id: UploadId, options: ReadOptions, #[prop(optional)] primary: bool) -> impl IntoView {
    let pairs = |pairs: &[(&str, &str)]| {
        pairs.iter().map(|(value, label)| ((*value).to_owned(), (*label).to_owned())).collect()
    };
    let orders = [
        ("", "Detect"),
        (DateOrder::DayFirst.as_str(), "Day first: 03/04 is 3 April"),
        (DateOrder::MonthFirst.as_str(), "Month first: 03/04 is March 4"),
        (DateOrder::YearFirst.as_str(), "Year first: 25-04-03 is in 2025"),
    ];
    view! {
        <Form action={FormAction::of::<PreviewUpload>()} class="inline">
            <Hidden name="id" value=id />
            <Select name="date_order" label="Dates" options=pairs(&orders) value=options.date_order.map_or("", DateOrder::as_str) />
            <Select name="encoding" label="Encoding" options=pairs(&ENCODINGS) value=options.encoding.unwrap_or_default() />
            <button class="button" class:primary=primary>"Preview again"</button>
        </Form>
    }
}

#[server(prefix = "/fn", endpoint = "preview_upload")]
pub async fn preview_upload(
    id: UploadId,
    date_order: Option<String>,
    encoding: Option<String>,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let chosen = |value: Option<String>| value.filter(|value| !value.is_empty());
    let options = ReadOptions {
        date_order: chosen(date_order).map(|order| order.parse()).transpose()?,
        encoding: chosen(encoding),
    };
    services.imports.preview_upload(&actor, &id, Some(options), None).await?;
    Ok(FormOutcome::redirect(path_in(&actor, &format!("/import/{id}"))))
}

#[server(prefix = "/fn", endpoint = "discard_upload")]
pub async fn discard_upload(id: UploadId) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.imports.discard_upload(&actor, &id).await?;
    Ok(FormOutcome::redirect_with_notice(path_in(&actor, "/import"), "The file was discarded."))
}
