use leptos::prelude::*;

use super::sign_in::NewPassword;
use crate::{
    ui::{Field, Form, FormAction, Panel, Select, name_of_zone},
    web::{CurrentUser, FormOutcome, Page, Problem, Section, current_user, path_in, request_context},
};

const REGIONS: [&str; 9] =
    ["Africa/", "America/", "Antarctica/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/"];

pub async fn show(CurrentUser(services, actor): CurrentUser) -> Page {
    let bookmarklet = format!(
        "javascript:void(window.open('{}'+encodeURIComponent(location.href)+'&title='+encodeURIComponent(document.title)))",
        services.config.urls.dashboard_url(&path_in(&actor, "/?url=")),
    );
    let (cutting, chosen) = (name_of_zone(&services.config.time_zone), actor.time_zone.clone().unwrap_or_default());
    let zone_lead = format!("Whichever you choose, the days of all figures are cut in {cutting}.");
    // The rest are old names of the same zones.
    let is_listed =
        |name: &String| *name == chosen || name == "UTC" || REGIONS.iter().any(|region| name.starts_with(region));
    let mut names: Vec<String> = jiff::tz::db().available().map(|name| name.to_string()).filter(is_listed).collect();
    names.sort_unstable();
    let named = names.into_iter().map(|name| (name.clone(), name.replace('_', " ")));
    let zones = [(String::new(), format!("The installation's: {cutting}"))].into_iter().chain(named).collect();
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
            <Panel title="Time zone" lead=zone_lead>
                <Form action={FormAction::of::<SetTimeZone>()} class="inline">
                    <Select name="time_zone" label="Show and read times in" options=zones value=chosen />
                    <button class="button">"Save time zone"</button>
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

#[server(prefix = "/fn", endpoint = "set_time_zone")]
pub async fn set_time_zone(#[server(default)] time_zone: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let name = services.accounts.set_time_zone(&actor, &time_zone).await?.map(|name| name.replace('_', " "));
    Ok(FormOutcome::notice(format!(
        "Times are shown in {}.",
        name.unwrap_or_else(|| name_of_zone(&services.config.time_zone))
    )))
}
