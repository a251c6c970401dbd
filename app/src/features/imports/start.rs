//! The form that starts an import, with the choices for which its file gives cause.

use leptos::prelude::*;
use linkwren_domain::{
    ids::UploadId,
    text::{count, grouped},
};
use linkwren_services::imports::{Choices, ImportSummary};

use crate::{
    ui::{Form, FormAction, Hidden},
    web::{FormOutcome, Problem, current_user, path_in},
};

#[component]
pub fn Start(id: UploadId, choices: Choices, summary: ImportSummary) -> impl IntoView {
    let deed = match (summary.links_added, summary.links_updated) {
        (0, 0) => summary.has_additions.then(|| "Import".to_owned()),
        (added, 0) => Some(format!("Import {}", count(added, "link"))),
        (0, updated) => Some(format!("Update {}", count(updated, "link"))),
        (added, updated) => Some(format!("Import {} and update {}", count(added, "link"), grouped(updated))),
    };
    let add = summary
        .missing
        .as_ref()
        .map_or("Add the domains and owners that are missing".to_owned(), |it| format!("Add {it}"));
    let meets_links = summary.links_already + summary.links_updated + summary.could_update > 0;
    let offers = [
        ("update", choices.update, meets_links, "Update the links that are here to what their rows say".to_owned()),
        ("again", choices.again, summary.repeats_rows, "Make new links for the rows that have no code".to_owned()),
        (
            "keep_owners",
            choices.keep_owners,
            summary.names_other_owners,
            "Give each link to the owner that its row names".to_owned(),
        ),
        ("add_missing", choices.add_missing, summary.missing.is_some(), add),
    ];
    let offers = offers.into_iter().filter(|(_, is_on, has_cause, _)| *is_on || *has_cause);
    let ticks = Vec::from_iter(offers.map(|(name, is_on, _, label)| {
        view! { <label class="check"><input type="checkbox" name=name value="true" checked=is_on /><span class="wrap">{label}</span></label> }
    }));
    let has_choices = !ticks.is_empty();
    (has_choices || deed.is_some()).then(|| {
        view! {
            <Form action={FormAction::of::<ImportUpload>()} class=if has_choices { "stack offers" } else { "stack" }>
                <Hidden name="id" value=id />
                {has_choices.then(|| view! { <div>{ticks}</div> })}
                <div class="buttons">
                    {deed.map(|deed| view! { <button class="button primary">{deed}</button> })}
                    {has_choices.then(|| view! { <button class="button" name="previews" value="true">"Preview with these choices"</button> })}
                </div>
            </Form>
        }
    })
}

#[server(prefix = "/fn", endpoint = "import_upload")]
pub async fn import_upload(
    id: UploadId,
    #[server(default)] update: bool,
    #[server(default)] again: bool,
    #[server(default)] keep_owners: bool,
    #[server(default)] add_missing: bool,
    #[server(default)] previews: bool,
) -> Result<FormOutcome, Problem> {
    let ((services, actor), choices) = (current_user()?, Choices { update, again, keep_owners, add_missing });
    // Nothing is imported but as it was previewed.
    match previews || services.imports.upload(&actor, &id).await?.report.choices != choices {
        true => services.imports.preview_upload(&actor, &id, None, Some(choices)).await?,
        false => services.imports.import_upload(&actor, &id, choices).await?,
    }
    Ok(FormOutcome::redirect(path_in(&actor, &format!("/import/{id}"))))
}
