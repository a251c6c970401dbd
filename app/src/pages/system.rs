//! How this node is doing, at a glance.

use std::sync::Arc;

use axum::extract::State;
use leptos::prelude::*;

use super::Page;
use crate::{
    actions::people::ResumeAliases,
    components::{Action, Form},
    islands::Live,
    web::{Member, Reading, Screen, Section, Site},
};

pub async fn show(State(site): State<Arc<Site>>, Member(services, actor): Member) -> Page {
    let paused = services.aliases_paused(&actor).await?;
    let readings = (site.vitals)().await;
    let troubles = readings.iter().filter(|reading| !reading.good).count();
    let tile = |Reading { name, value, note, good }: Reading| {
        view! {
            <div class="card">
                <dt>{name}{(!good).then(|| view! { " "<span class="badge" data-severity="medium">"check"</span> })}</dt>
                <dd><strong>{value}</strong><span class="hint">{note}</span></dd>
            </div>
        }
    };
    Ok(Screen::new(Section::System, "System", move || {
        let summary = if troubles == 0 {
            "All is well on this node.".to_owned()
        } else {
            format!("{} to check.", linkwren_domain::text::count(troubles as u64, "thing"))
        };
        view! {
            <header class="heading"><h1>"System"</h1><p class="hint" id="summary" data-live="">{summary}</p></header>
            {paused.then(|| view! {
                <Form action={Action::of::<ResumeAliases>()} class="banner caution stack">
                    <p>
                        <strong>"New aliases are paused, because this database was restored."</strong>
                        " An alias made after the copy was taken is lost, and may be in print. Reserve any that you know of under "
                        <a href="/moderation/aliases">"Aliases"
                            </a>" and grant each to its owner. Repeat any recent takedowns too."
                    </p>
                    <div><button class="button">"Resume alias claims"</button></div>
                </Form>
            })}
            <dl class="vitals" id="vitals" data-live="">{readings.into_iter().map(tile).collect_view()}</dl>
            <Live />
        }
    }))
}
