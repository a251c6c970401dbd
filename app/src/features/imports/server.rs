//! Importing from a shortener that is still running.

use leptos::prelude::*;
use linkwren_services::imports::{Server, Shortener};

use crate::{
    ui::{Field, Form, FormAction, Select},
    web::{FormOutcome, Problem, current_user, path_in},
};

#[component]
pub fn FromServer() -> impl IntoView {
    let action = FormAction::of::<FetchUpload>();
    let kinds = Shortener::ALL.iter().map(|kind| (kind.as_str().to_owned(), kind.name().to_owned())).collect();
    view! {
        <details class="fold" open=action.posted().is_some()>
            <summary>"From a running Shlink, YOURLS or Kutt"</summary>
            <Form action class="stack">
                <Select name="kind" label="Shortener" options=kinds value=action.typed("kind").unwrap_or_default() />
                <Field action name="url" kind="url" label="Its address" placeholder="https://s.example.com" required=true />
                <Field action name="key" kind="password" label="Its API key" required=true
                    hint="For YOURLS, the signature token. It is used to read, and is not kept." />
                <div><button class="button">"Fetch and preview"</button></div>
            </Form>
        </details>
    }
}

#[server(prefix = "/fn", endpoint = "fetch_upload")]
pub async fn fetch_upload(kind: String, url: String, key: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let id = services.imports.fetch_upload(&actor, Server { kind: kind.parse()?, url, key }).await?;
    Ok(FormOutcome::redirect(path_in(&actor, &format!("/import/{id}"))))
}
