//! What an import does only when it is asked to. Each is offered where the file gives cause.

use leptos::prelude::*;
use linkwren_domain::ids::UploadId;
use linkwren_services::imports::{Choices, ImportSummary};

use crate::{
    ui::{Form, FormAction, Hidden},
    web::{FormOutcome, Problem, current_user, path_in},
};

/// As a form carries them.
pub fn written(choices: Choices) -> String {
    let Choices { update, again, keep_owners, add_missing } = choices;
    [update, again, keep_owners, add_missing].map(|is_on| if is_on { '1' } else { '0' }).iter().collect()
}

pub fn read(written: &str) -> Choices {
    let [update, again, keep_owners, add_missing] = [0, 1, 2, 3].map(|at| written.as_bytes().get(at) == Some(&b'1'));
    Choices { update, again, keep_owners, add_missing }
}

#[component]
pub fn Offers(id: UploadId, choices: Choices, summary: ImportSummary) -> impl IntoView {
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
    (!ticks.is_empty()).then(|| {
        view! {
            <Form action={FormAction::of::<ChooseForUpload>()} class="stack offers">
                <Hidden name="id" value=id />
                {ticks}
                <div><button class="button">"Preview with these choices"</button></div>
            </Form>
        }
    })
}

#[server(prefix = "/fn", endpoint = "choose_for_upload")]
pub async fn choose_for_upload(
    id: UploadId,
    #[server(default)] update: bool,
    #[server(default)] again: bool,
    #[server(default)] keep_owners: bool,
    #[server(default)] add_missing: bool,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services
        .imports
        .preview_upload(&actor, &id, None, Some(Choices { update, again, keep_owners, add_missing }))
        .await?;
    Ok(FormOutcome::redirect(path_in(&actor, &format!("/import/{id}"))))
}
