use leptos::prelude::*;

use super::sign_in::NewPassword;
use crate::{
    ui::{Field, Form, FormAction, Panel},
    web::{CurrentUser, FormOutcome, Page, Problem, Section, path_in, request_context},
};

pub async fn show(CurrentUser(services, actor): CurrentUser) -> Page {
    let bookmarklet = format!(
        "javascript:void(window.open('{}'+encodeURIComponent(location.href)+'&title='+encodeURIComponent(document.title)))",
        services.config.urls.dashboard_url(&path_in(&actor, "/?url=")),
    );
    let action = FormAction::of::<ChangePassword>();
    Page::new(Section::Account, "Account", move || {
        view! {
            <header class="heading">
                <h1>"Account"</h1>
                <p class="hint wrap">{format!("{} · {}", actor.name, actor.role)}</p>
            </header>
            <Panel title="Password" lead="Changing it ends your sessions on other devices. API keys keep working.">
                <Form action class="stack narrow">
                    <input hidden autocomplete="username" value=actor.name />
                    <Field action name="current" label="Current password" kind="password"
                        autocomplete="current-password" required=true />
                    <NewPassword action label="New password" />
                    <div><button class="button primary">"Change password"</button></div>
                </Form>
            </Panel>
            <Panel title="Workspaces" lead="In a workspace, colleagues share links and figures.">
                <div><a class="button" href="/workspaces">"Your workspaces"</a></div>
            </Panel>
            <Panel title="Bookmarklet"
                lead="Drag this to your bookmarks bar. On any page, it opens the form with that page filled in.">
                <div><a class="button" href=bookmarklet>"Shorten with Linkwren"</a></div>
            </Panel>
        }
    })
}

#[server(prefix = "/fn", endpoint = "change_password")]
pub async fn change_password(current: String, password: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    context.sign_in(&context.services.accounts.change_password(&context.actor()?, &current, &password).await?).await?;
    Ok(FormOutcome::notice("Password changed. Your other sessions have ended."))
}
