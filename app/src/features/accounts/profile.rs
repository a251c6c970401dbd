use leptos::prelude::*;
use linkwren_domain::accounts::{Note, Role};
use linkwren_services::accounts::Profile;

use super::{
    parts::{NewPassword, ProviderLink},
    sessions::Sessions,
};
use crate::{
    ui::{Field, Form, FormAction, Hidden, Panel, Select, Switch, name_of_zone},
    web::{FormOutcome, Page, PageResult, Problem, RequestContext, Section, current_user, path_in, request_context},
};

const NOTES: [(Note, &str, &str); 3] = [
    (Note::Decisions, "Decisions on your links", "When one gets a warning, is taken down or comes back."),
    (Note::Broken, "Broken destinations", "Once a day at most, when more of your links lead nowhere."),
    (Note::Cases, "New cases", "Every quarter of an hour at most, when the queue has grown."),
];
const REGIONS: [&str; 9] =
    ["Africa/", "America/", "Antarctica/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/"];

pub async fn show(context: RequestContext) -> PageResult {
    let (services, actor) = (&context.services, context.actor()?);
    let Profile { account, is_connected, .. } = services.accounts.profile(&actor).await?;
    let sessions = services.accounts.sessions(&actor, &context.session_key()).await?;
    let (has_provider, has_mail) = (services.config.sign_in.oidc.is_some(), services.config.mail.is_some());
    let has_password = account.has_password && !services.config.sign_in.refuses_passwords;
    let (factor_lead, factor_button) = match account.has_second_factor {
        true => ("It is on: signing in takes a code from your authenticator app.", "Manage"),
        false => ("With one, signing in also takes a code from an authenticator app.", "Set up a second factor"),
    };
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
    Ok(Page::new(Section::Account, "Account", move || {
        let notes = NOTES.into_iter().filter(|(note, ..)| *note != Note::Cases || account.role > Role::Creator).map(|(note, name, hint)| {
            let is_on = !account.muted.contains(&note);
            view! {
                <Form action={FormAction::of::<SetNote>()}>
                    <Hidden name="note" value=note />
                    <Switch is_on state=format!("{name}: {}", if is_on { "on" } else { "off" }) hint label=if is_on { "Turn off" } else { "Turn on" } />
                </Form>
            }
        });
        let notes = notes.collect_view();
        let notes_lead = match account.has_trusted_address() {
            true => format!("They go to {}.", account.email),
            false => "You get none until your address is proven. Resetting your password by mail does that.".to_owned(),
        };
        view! {
            <header class="heading">
                <h1>"Account"</h1>
                <p class="hint wrap">{format!("{} · {}", actor.name, actor.role)}</p>
            </header>
            {has_password.then(|| view! {
                <Panel title="Password" lead="Changing it ends your sessions on other devices. API keys keep working.">
                    <Form action class="stack narrow">
                        <input hidden autocomplete="username" value=actor.name />
                        <Field action name="current" label="Current password" kind="password"
                            autocomplete="current-password" required=true />
                        <NewPassword action label="New password" />
                        <div><button class="button primary">"Change password"</button></div>
                    </Form>
                </Panel>
            })}
            {(has_provider && !is_connected).then(|| view! {
                <Panel title="Single sign-on" lead="Sign in at your organisation's provider with this same address, and it opens this account from then on.">
                    <div><ProviderLink label="Connect" next="/account".to_owned() /></div>
                </Panel>
            })}
            <Panel title="Second factor" lead=factor_lead><div><a class="button" href="/second-factor">{factor_button}</a></div></Panel>
            <Sessions sessions />
            {has_mail.then(|| view! { <Panel title="Notes by mail" lead=notes_lead><div>{notes}</div></Panel> })}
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
    }))
}

#[server(prefix = "/fn", endpoint = "change_password")]
pub async fn change_password(current: String, password: String) -> Result<FormOutcome, Problem> {
    let context = request_context()?;
    context.sign_in(context.services.accounts.change_password(&context.actor()?, &current, &password).await?).await?;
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

#[server(prefix = "/fn", endpoint = "set_note")]
pub async fn set_note(note: Note, on: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.set_note(&actor, note, on).await?;
    Ok(FormOutcome::notice(if on { "These notes are on." } else { "These notes are off." }))
}
