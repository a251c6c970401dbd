use leptos::prelude::*;
use linkwren_domain::{
    Error,
    accounts::Actor,
    ids::WorkspaceId,
    links::Status,
    text::{count, grouped},
};
use linkwren_services::{
    access::{Action, Resource, can},
    links::{BulkAction, BulkOutcome, LinkRow},
};

use super::parse::split_tags;
use crate::{
    ui::{
        Ago, Confirm, CopyButton, Form, FormAction, HealthBadge, Icon, IconKind, Live, MoveTarget, Selection,
        ShortLink, Sparkline, StatusBadge, TagList, Tick, has_move_targets, link_path, traits, without_scheme,
    },
    web::{FormOutcome, Problem, current_user},
};

/// The rest are on the link's own page.
const TAGS_SHOWN: usize = 3;

#[component]
pub fn LinkList(rows: Vec<LinkRow>, actor: Actor) -> impl IntoView {
    let (action, shown) = (FormAction::of::<UpdateLinks>(), actor.workspace.id);
    let is_editable = can(&actor, Action::EditLink, Resource::Workspace(shown));
    let rows =
        rows.into_iter().enumerate().map(move |(index, row)| view! { <Row action index row shown is_editable /> });
    if !is_editable {
        return view! { <ul class="rows">{rows.collect_view()}</ul><Live /> }.into_any();
    }
    let moving = has_move_targets(&actor).then(|| {
        view! {
            <div class="bulk-move">
                <MoveTarget actor value=action.typed("to") compact=true />
                <button class="button" name="what" value="move">"Move"</button>
            </div>
        }
    });
    view! {
        <Form action class="selectable">
            <div class="bulk">
                <Selection />
                <span class="hint unscripted">"Tick links to change several at once."</span>
                <div class="bulk-actions" role="group" aria-label="With the selected links">
                    <input name="tags" aria-label="Tag to add or remove" placeholder="Tag" dir="auto"
                        value=action.typed("tags") />
                    <button class="button" name="what" value="tag">"Add tag"</button>
                    <button class="button" name="what" value="untag">"Remove tag"</button>
                    <button class="button" name="what" value="disable">"Disable"</button>
                    <button class="button" name="what" value="enable">"Enable"</button>
                    <Confirm id="delete-selected" label="Delete" question="Delete the selected links?"
                        consequence="They stop working for good, also where they are printed, and their destinations are erased. Their codes are never used again. To pause them instead, disable them.">
                        <button class="button destroy" name="what" value="delete">"Delete links"</button>
                    </Confirm>
                    {moving}
                </div>
            </div>
            <ul class="rows">{rows.collect_view()}</ul>
        </Form>
        <Live />
    }
    .into_any()
}

#[component]
fn Row(action: FormAction, index: usize, row: LinkRow, shown: WorkspaceId, is_editable: bool) -> impl IntoView {
    let LinkRow { link, recent } = row;
    let name = format!("codes[{index}]");
    let ticked = action.typed(&name) == Some(link.exact_name());
    let whose = match shown {
        WorkspaceId::ALL => Some(link.workspace.clone()),
        _ => shown.is_team().then(|| link.created_by.clone()),
    };
    let traits = traits(&link.state).join(" · ");
    let more_tags = link.tags.len().saturating_sub(TAGS_SHOWN);
    let tags: Vec<String> = link.tags.iter().take(TAGS_SHOWN).cloned().collect();
    let destination = link.destination().map_or("Destination erased".to_owned(), without_scheme);
    view! {
        <li class="row link-row" id=format!("link-{}", link.id) class:branded=link.host.is_some() class:dead=!matches!(link.status, Status::Live | Status::Warned)>
            {is_editable.then(|| view! { <Tick name value=link.exact_name() what=link.label() ticked /> })}
            <div class="row-text">
                <div class="row-line">
                    <a class="strong" href=link_path(&link, "")><ShortLink url=link.short_url.clone() /></a>
                    <CopyButton text=link.short_url.clone() what=link.label() prominent=false />
                    <a class="icon-button" href=link_path(&link, "/qr")
                        aria-label=format!("QR code of {}", link.label())><Icon kind=IconKind::Qr /></a>
                    <span class="row-marks">
                        <StatusBadge status=link.status />
                        <HealthBadge health=link.health.clone() />
                        <TagList tags />
                        {(more_tags > 0).then(|| view! { <span class="hint">{format!("+{more_tags}")}</span> })}
                    </span>
                </div>
                <div class="row-line hint">
                    {link.title.clone().map(|title| view! { <span class="clip row-title" dir="auto">{title}</span> })}
                    <span class="clip" title=link.long_url()>{destination}</span>
                    {(!traits.is_empty()).then(|| view! { <span class="clip row-owner" title=traits.clone()>{traits.clone()}</span> })}
                    {whose.map(|name| view! { <bdi class="clip row-owner" title=name.clone()>{name.clone()}</bdi> })}
                    <Ago at=link.created_at />
                </div>
            </div>
            <a class="row-clicks" id=format!("clicks-{}", link.name()) data-live="" href=link_path(&link, "")>
                {recent.map(|days| view! { <Sparkline days /> })}
                <span><strong>{grouped(link.clicks)}</strong><span class="hint">
                    {if link.clicks == 1 { " click" } else { " clicks" }}</span></span>
                <span class="unseen">{format!("on {}", link.label())}</span>
            </a>
        </li>
    }
}

#[server(prefix = "/fn", endpoint = "update_links")]
pub async fn update_links(
    #[server(default)] codes: Vec<String>,
    what: String,
    #[server(default)] tags: String,
    #[server(default)] to: String,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let (action, done) = match what.as_str() {
        "tag" => (BulkAction::AddTags(split_tags(&tags)), "Tagged"),
        "untag" => (BulkAction::RemoveTags(split_tags(&tags)), "Untagged"),
        "disable" => (BulkAction::Disable, "Disabled"),
        "enable" => (BulkAction::Enable, "Enabled"),
        "move" => (BulkAction::Move(to), "Moved"),
        "delete" => (BulkAction::Delete, "Deleted"),
        _ => return Err(Error::invalid("what", "Choose what to do with the selected links.").into()),
    };
    let outcome = services.links.update_many(&actor, &codes, action).await?;
    let closed = if what == "enable" { outcome.closed } else { 0 };
    Ok(FormOutcome::notice(describe(done, &BulkOutcome { closed, ..outcome })))
}

fn describe(done: &str, &BulkOutcome { changed, deleted, locked, unchanged, closed }: &BulkOutcome) -> String {
    let first = if changed == 0 { "Nothing changed".to_owned() } else { format!("{done} {}", count(changed, "link")) };
    let rest = [
        (unchanged, "was so already", "were so already"),
        (locked, "is locked, and was skipped", "are locked, and were skipped"),
        (deleted, "is deleted", "are deleted"),
        (
            closed,
            "still answers 410, as it has run out or is taken down",
            "still answer 410, as they have run out or are taken down",
        ),
    ];
    let rest = rest.into_iter().filter(|(number, ..)| *number > 0);
    let rest = rest.map(|(number, one, many)| format!("; {number} {}", if number == 1 { one } else { many }));
    format!("{first}{}.", rest.collect::<String>())
}
