//! The page from which files are uploaded and exported.

use leptos::prelude::*;
use linkwren_domain::text::count;
use linkwren_services::{
    access::{Action, Resource, can},
    imports::{MAX_UPLOAD_BYTES, Upload, UploadWriter},
};

use super::{history::History, server::FromServer, upload::stage_label};
use crate::{
    ui::{Ago, FilePicker, Icon, IconKind, Panel, scoped},
    web::{CurrentUser, ONCE, Page, PageResult, Section, new_token},
};

pub async fn show(CurrentUser(services, actor): CurrentUser) -> PageResult {
    let imports = can(&actor, Action::ManageUploads, Resource::Workspace(actor.workspace.id));
    let uploads = if imports { services.imports.uploads(&actor).await? } else { Vec::new() };
    let undoes = can(&actor, Action::ImportLinks, Resource::Workspace(actor.workspace.id));
    let records = if undoes { services.imports.history(&actor).await? } else { Vec::new() };
    let is_admin = can(&actor, Action::ManageAccounts, Resource::Site);
    let left_out = format!(
        "It leaves out daily figures, history and passwords: a link that has one is imported disabled.{}",
        if is_admin { "" } else { " On another installation, only an admin can import generated codes." }
    );
    let has_domains = services.domains.table().await.has_several();
    let rules = match services.imports.quota(&actor) {
        None => "Codes are kept exactly as they are, so printed links go on working.".to_owned(),
        Some(quota) => format!(
            "You can import {} a day. Their codes follow the rules for aliases; an admin can import any code as it is.",
            count(quota, "link")
        ),
    };
    Ok(Page::new(Section::Import, "Import and export", move || {
        view! {
            <header class="heading"><h1>"Import and export"</h1></header>
            {imports.then(|| view! { <Panel title="Import" lead="An export from Bitly, Shlink, YOURLS, Dub, Kutt, Polr, Chhoto or Linkwren, a spreadsheet, or a list of URLs. You see a preview before anything is added.">
                <form method="post" action=scoped(&format!("/import?{ONCE}={}", new_token())) enctype="multipart/form-data" class="stack">
                    <div class="field">
                        <label for="file">"File"</label>
                        <FilePicker max_bytes=MAX_UPLOAD_BYTES too_large=UploadWriter::too_large().message />
                        <p id="file-note" class="hint">
                            "CSV, TSV, xlsx, JSON or text, up to 256 MiB. A spreadsheet needs a column called "<code>"url"</code>
                            ", and may have "<code>"alias"</code>", "{has_domains.then(|| view! { <code>"domain"</code>", " })}<code>"title"</code>", "<code>"tags"</code>", "
                            <code>"expires"</code>" and UTM columns such as "<code>"utm_source"</code>". "{rules}
                        </p>
                    </div>
                    <div><button class="button primary">"Upload and preview"</button></div>
                </form>
                {is_admin.then(|| view! { <FromServer /> })}
            </Panel> })}
            {(!uploads.is_empty()).then(|| view! {
                <section class="card import-rows" aria-label="Your uploads of the last day">
                    <header class="padded"><h2>"Recent uploads"</h2></header>
                    <ul class="rows">{uploads.into_iter().map(upload_row).collect_view()}</ul>
                </section>
            })}
            <History records />
            <Panel title="Export" lead=format!("All the links here, with their titles, tags, dates, rules and click totals. {left_out}")>
                <div class="buttons">
                    <a class="button" href=scoped("/export?format=csv") download><Icon kind=IconKind::Download />"Download CSV"</a>
                    <a class="button" href=scoped("/export?format=json") download><Icon kind=IconKind::Download />"Download JSON"</a>
                </div>
            </Panel>
            {is_admin.then(|| view! {
                <Panel title="Export everything" lead="Everyone’s links and daily figures, with the accounts, workspaces and domains, for an empty installation to import. It leaves out people’s passwords and second factors, API keys, webhooks, share links, single clicks, history, the audit log, and moderators’ cases and rules. A backup has those.">
                    <div><a class="button" href="/export/everything" download><Icon kind=IconKind::Download />"Download everything"</a></div>
                </Panel>
            })}
        }
    }))
}

fn upload_row(upload: Upload) -> impl IntoView {
    view! {
        <li class="row">
            <div class="row-text">
                <a class="strong clip" dir="auto" href=scoped(&format!("/import/{}", upload.id))>{upload.name.clone()}</a>
                <span class="hint">{stage_label(upload.stage)}" · uploaded "<Ago at=upload.at /></span>
            </div>
        </li>
    }
}
