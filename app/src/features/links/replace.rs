//! Find and replace in destinations: the form, and each replacement's page.

use leptos::prelude::*;
use linkwren_domain::{
    Error,
    ids::ReplacementId,
    links::{
        LinkQuery,
        replacement::{Outcome, Replacement, Stage},
    },
    text::{count, grouped},
};
use linkwren_services::{
    access::{Action, Resource, authorize, can},
    links::ReplacementRow,
};
use serde::{Deserialize, Serialize};

use crate::{
    ui::{Ago, Field, Form, FormAction, Hidden, Icon, IconKind, Live, Pager, Panel, ShortLink, link_path, scoped},
    web::{CurrentUser, FormOutcome, Page, PageResult, Params, Problem, Section, Segment, current_user, path_in},
};

/// That of the list of links which the form was opened from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    q: String,
    tag: String,
    domain: String,
    status: String,
    health: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Place {
    cursor: Option<String>,
}

fn progress(job: &Replacement) -> String {
    let [planned, changed, restored] = [Outcome::Planned, Outcome::Changed, Outcome::Restored].map(|it| job.count(it));
    let main = match job.stage {
        Stage::Preview => format!("This would change {}. Nothing has changed yet.", count(planned, "link")),
        Stage::Applying => format!(
            "Changed {} of {} so far. You can leave this page.",
            grouped(changed),
            count(changed + planned, "link")
        ),
        Stage::Applied => format!("Changed {}.", count(changed, "link")),
        Stage::Undoing => format!(
            "Changed {} of {} back so far. You can leave this page.",
            grouped(restored),
            count(restored + changed, "link")
        ),
        Stage::Undone => format!("Changed {} back.", count(restored, "link")),
    };
    let left = [(Outcome::Skipped, "Skipped"), (Outcome::Kept, "Not changed back")]
        .into_iter()
        .filter(|(it, _)| job.count(*it) > 0);
    let left = left.map(|(outcome, label)| format!(" {label}: {}.", grouped(job.count(outcome))));
    let stopped = job.stopped.iter().map(|cause| format!(" It stopped early. {cause}"));
    main + &left.chain(stopped).collect::<String>()
}

fn wording(job: &Replacement) -> impl IntoView + use<> {
    let new = if job.replace.is_empty() {
        "nothing".into_any()
    } else {
        view! { <code>{job.replace.clone()}</code> }.into_any()
    };
    view! { <code>{job.find.clone()}</code>" becomes "{new} }
}

pub async fn start(CurrentUser(services, actor): CurrentUser, Params(filter): Params<Filter>) -> PageResult {
    authorize(&actor, Action::EditLink, Resource::Workspace(actor.workspace.id))?;
    let (action, earlier) = (FormAction::of::<PreviewReplacement>(), services.links.replacements(&actor).await?);
    let fields = [
        ("filter[q]", "that match", filter.q),
        ("filter[tag]", "tagged", filter.tag),
        ("filter[domain]", "on", filter.domain),
        ("filter[status]", "whose status is", filter.status),
        ("filter[health]", "whose destination is", filter.health),
    ];
    let narrowed: Vec<String> =
        fields.iter().filter(|it| !it.2.is_empty()).map(|(_, words, value)| format!(" {words} “{value}”")).collect();
    let lead = format!(
        "In every destination of all links{}, with those of rules, splits and fallbacks. You see each change first.",
        narrowed.join(",")
    );
    Ok(Page::new(Section::Links, "Find and replace", move || {
        let row = |job: &Replacement| {
            view! {
                <li class="row"><div class="row-text">
                    <a class="strong wrap" href=scoped(&format!("/replace/{}", job.id))>{wording(job)}</a>
                    <span class="hint">{progress(job)}" · "<Ago at=job.created_at /></span>
                </div></li>
            }
        };
        let rows = (!earlier.is_empty()).then(|| earlier.iter().map(row).collect_view());
        view! {
            <header class="heading">
                <a class="back" href=scoped("/")><Icon kind=IconKind::Back />"Links"</a>
                <h1>"Find and replace"</h1>
            </header>
            <Panel title="Change many destinations" lead>
                <Form action class="inline">
                    {fields.map(|(name, _, value)| view! { <Hidden name value /> })}
                    <Field action name="find" label="Find" placeholder="https://old.example/" required=true hint="Exactly as typed, capitals included." />
                    <Field action name="replace" label="Replace with" placeholder="https://new.example/" />
                    <button class="button primary">"Preview"</button>
                </Form>
            </Panel>
            {rows.map(|rows| view! { <Panel title="Recent"><ul class="rows inset">{rows}</ul></Panel> })}
        }
    }))
}

pub async fn show(
    CurrentUser(services, actor): CurrentUser,
    Segment(id): Segment,
    Params(Place { cursor }): Params<Place>,
) -> PageResult {
    let job = services.links.replacement(&actor, id.parse().unwrap_or(ReplacementId(0))).await?;
    let rows = services.links.replaced_links(&actor, job.id, cursor.as_deref(), Some(100)).await?;
    let (owner, editable) = (job.owner, can(&actor, Action::EditLink, Resource::Workspace(job.owner)));
    Ok(Page::new(Section::Links, "Find and replace", move || {
        let here = scoped(&format!("/replace/{}", job.id));
        let (first, next) = (cursor.map(|_| here.clone()), rows.next_cursor.map(|cursor| format!("{here}?cursor={cursor}")));
        let (planned, changed) = (job.count(Outcome::Planned), job.count(Outcome::Changed));
        let button = match job.stage {
            Stage::Preview if planned > 0 => Some(("button primary", false, format!("Change {}", count(planned, "link")))),
            Stage::Applying => Some(("button", true, "Stop and undo".to_owned())),
            Stage::Applied if changed > 0 => Some(("button", true, "Undo".to_owned())),
            Stage::Undone if changed + job.count(Outcome::Kept) > 0 => Some(("button", true, "Try the rest again".to_owned())),
            _ => None,
        };
        let (id, done) = (job.id, if job.stage == Stage::Applying { changed } else { job.count(Outcome::Restored) });
        let total = done + if job.stage == Stage::Applying { planned } else { changed };
        let form = button.filter(|_| editable).map(|(class, undo, label)| view! {
            <Form action={FormAction::of::<RunReplacement>()}>
                <Hidden name="id" value=id />
                <button class=class name="undo" value=undo.to_string()>{label}</button>
            </Form>
        });
        let is_preview = job.stage == Stage::Preview;
        view! {
            <header class="heading">
                <a class="back" href=scoped("/replace")><Icon kind=IconKind::Back />"Find and replace"</a>
                <h1>{if is_preview { "Preview" } else { "Replacement" }}</h1>
                <p class="hint wrap">{wording(&job)}</p>
            </header>
            <div id="replacement" class="stack" data-live="">
                <section class="card panel">
                    <div class="switch"><p role="status"><strong>{progress(&job)}</strong></p>{form}</div>
                    {job.is_under_way().then(|| view! { <progress aria-label="Progress" max=total.to_string() value=done.to_string()></progress><Live /> })}
                </section>
                <ul class="card rows" aria-label="Changes">{rows.items.into_iter().map(|row| change(row, is_preview)).collect_view()}</ul>
            </div>
            <Pager first next />
        }
    })
    .of(owner))
}

fn change(ReplacementRow { link, replaced }: ReplacementRow, is_preview: bool) -> impl IntoView {
    let label = match replaced.outcome {
        Outcome::Planned => (!is_preview).then_some("Not changed"),
        Outcome::Skipped => Some("Skipped"),
        Outcome::Changed => Some("Changed"),
        Outcome::Restored => Some("Changed back"),
        Outcome::Kept => Some("Not changed back"),
    };
    let urls = replaced
        .changes
        .into_iter()
        .map(|change| view! { <dt>"From"</dt><dd>{change.before}</dd><dt>"To"</dt><dd>{change.after}</dd> });
    view! {
        <li class="row link-row" class:branded=link.host.is_some()><div class="row-text">
            <div class="row-line">
                <a class="strong" href=link_path(&link, "/settings")><ShortLink url=link.short_url.clone() /></a>
                {label.map(|label| view! { <span class="badge" data-severity=replaced.reason.is_some().then_some("medium")>{label}</span> })}
            </div>
            <dl class="facts">{urls.collect_view()}</dl>
            {replaced.reason.map(|reason| view! { <p class="fault">{reason}</p> })}
        </div></li>
    }
}

#[server(prefix = "/fn", endpoint = "preview_replacement")]
pub async fn preview_replacement(
    #[server(default)] filter: Filter,
    #[server(default)] find: String,
    #[server(default)] replace: String,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let status: Result<_, Error> = (!filter.status.is_empty()).then(|| filter.status.parse()).transpose();
    let query = LinkQuery {
        search: Some(filter.q),
        tag: Some(filter.tag),
        domain: Some(filter.domain),
        status: status?,
        health: (!filter.health.is_empty()).then(|| filter.health.parse()).transpose()?,
        ..LinkQuery::default()
    };
    let job = services.links.preview_replacement(&actor, query, &find, &replace).await?;
    Ok(FormOutcome::redirect(path_in(&actor, &format!("/replace/{}", job.id))))
}

#[server(prefix = "/fn", endpoint = "run_replacement")]
pub async fn run_replacement(id: i64, undo: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    match undo {
        true => services.links.undo_replacement(&actor, ReplacementId(id)).await?,
        false => services.links.apply_replacement(&actor, ReplacementId(id)).await?,
    };
    Ok(FormOutcome::redirect(path_in(&actor, &format!("/replace/{id}"))))
}
