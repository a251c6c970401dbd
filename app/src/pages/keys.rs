use leptos::prelude::*;
use linkwren_domain::account::ApiKey;

use super::Page;
use crate::{
    actions::account::{CreateKey, RevokeKey},
    components::{Action, Ago, Confirm, Empty, Field, Form, Hidden, Panel, Revealed},
    web::{Member, Screen, Section},
};

pub async fn show(Member(services, actor): Member) -> Page {
    let keys = services.keys(&actor).await?;
    let action = Action::of::<CreateKey>();
    Ok(Screen::new(Section::Keys, "API keys", move || {
        let list = if keys.is_empty() {
            view! { <Empty title="No keys yet">"Make one above, then see the "<a href="/docs">"API docs"</a>"."
            </Empty> }
            .into_any()
        } else {
            view! { <ul class="rows">{keys.into_iter().map(|key| view! { <KeyRow key /> }).collect_view()}</ul> }
                .into_any()
        };
        view! {
            <header class="heading"><h1>"API keys"</h1></header>
            <Revealed action what="New API key" advice="Copy it now. It will not be shown again." />
            <Panel title="New key" lead="A key can do all that you can do with links. Give each program its own.">
                <Form action class="inline">
                    <Field action name="name" label="Name" placeholder="Newsletter tool" required=true />
                    <button class="button primary">"Create key"</button>
                </Form>
            </Panel>
            <section class="card" aria-label="Your keys">{list}</section>
        }
    }))
}

#[component]
fn KeyRow(key: ApiKey) -> impl IntoView {
    let used = key.last_used_at.map_or("never used".into_any(), |at| view! { "last used "<Ago at /> }.into_any());
    let question = format!("Revoke “{}”?", key.name);
    view! {
        <li class="row">
            <div class="row-text">
                <strong class="clip" dir="auto">{key.name}</strong>
                <span class="hint"><code>{format!("lw_…{}", key.hint)}</code>" · made "<Ago
                    at=key.created_at />" · "{used}</span>
            </div>
            <Form action={Action::of::<RevokeKey>()}>
                <Hidden name="id" value=key.id />
                <Confirm id=format!("revoke-{}", key.id) label="Revoke" question
                    consequence="Whatever uses this key stops working at once. The links it made are not affected.">
                    <button class="button destroy">"Revoke key"</button>
                </Confirm>
            </Form>
        </li>
    }
}
