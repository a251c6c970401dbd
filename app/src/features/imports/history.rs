//! Earlier imports, and undoing one.

use leptos::prelude::*;
use linkwren_domain::{ids::ImportId, imports::ImportRecord};

use crate::{
    ui::{Ago, Confirm, Form, FormAction, Hidden},
    web::{FormOutcome, Problem, current_user, path_in},
};

#[component]
pub fn History(records: Vec<ImportRecord>) -> impl IntoView {
    (!records.is_empty()).then(|| {
        view! {
            <section class="card import-rows earlier" aria-label="Earlier imports">
                <header class="padded"><h2>"Earlier imports"</h2></header>
                <ul class="rows">{records.into_iter().map(row).collect_view()}</ul>
            </section>
        }
    })
}

fn row(record: ImportRecord) -> impl IntoView {
    let (state, is_undone) = (record.describe(), record.is_undone());
    let ImportRecord { id, name, made_by, made_at, .. } = record;
    view! {
        <li class="row">
            <div class="row-text">
                <strong class="clip" dir="auto">{name}</strong>
                <span class="hint wrap">{format!("Import {id} · {state} · by ")}<bdi>{made_by}</bdi>", "<Ago at=made_at /></span>
            </div>
            <Undo id is_undone />
        </li>
    }
}

#[component]
pub fn Undo(id: ImportId, is_undone: bool) -> impl IntoView {
    let consequence = "The links that it made are disabled, and answer 410. Their codes stay taken, and you can redo it. \
                       What it changed in other links stays.";
    view! {
        <Form action={FormAction::of::<UndoImport>()}>
            <Hidden name="id" value=id />
            <Hidden name="undone" value=!is_undone />
            {match is_undone {
                true => view! { <button class="button">"Redo"</button> }.into_any(),
                false => view! {
                    <Confirm id=format!("undo-{id}") label="Undo" question="Undo this import?" consequence>
                        <button class="button danger">"Disable its links"</button>
                    </Confirm>
                }.into_any(),
            }}
        </Form>
    }
}

#[server(prefix = "/fn", endpoint = "undo_import")]
pub async fn undo_import(id: ImportId, undone: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let record = services.imports.set_undone(&actor, id, undone).await?;
    Ok(FormOutcome::redirect_with_notice(path_in(&actor, "/import"), record.outcome()))
}
