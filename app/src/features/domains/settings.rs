//! One domain: what DNS needs, its certificates, and its settings.

use std::sync::Arc;

use axum::extract::State;
use leptos::prelude::*;
use linkwren_domain::domains::{Domain, DomainFile, DomainRedirect};

use super::edits::{RemoveDomain, SaveDomain, SetDomainLogo, SwitchDomain};
use crate::{
    ui::{Confirm, Field, Form, FormAction, Hidden, Icon, IconKind, Live, Panel, Switch, scoped},
    web::{AppState, CurrentUser, Page, PageResult, Section, Segment, StatusItem},
};

/// A field of [`SaveDomain`]: its name, the name of what it showed, its label, its kind, its value and a hint.
type Setting = (&'static str, &'static str, &'static str, &'static str, String, String);

pub async fn show(
    State(state): State<Arc<AppState>>,
    CurrentUser(services, actor): CurrentUser,
    Segment(host): Segment,
) -> PageResult {
    let domain = services.domains.get(&actor, &host).await?;
    let files = services.domains.app_links(&domain).await?;
    let certificates: Vec<StatusItem> = domain.hosts().map(|host| (state.certificate_of)(host)).collect();
    let urls = services.config.urls.clone();
    Ok(Page::new(Section::Domains, domain.host.clone(), move || {
        let (host, root) = (StoredValue::new(domain.host.clone()), urls.short_url(Some(&domain.host), ""));
        let names: Vec<&str> = domain.workspaces.iter().map(|(_, name)| name.as_str()).collect();
        let access: Vec<Setting> = vec![
            (
                "workspaces",
                "was[workspaces]",
                "Only for these workspaces",
                "text",
                names.join(", "),
                "Names, separated by commas. Left blank, everyone may make links on it.".to_owned(),
            ),
            (
                "also",
                "was[also]",
                "More hostnames",
                "text",
                domain.also.join(", "),
                "They answer to the same links. Keep any that is in print.".to_owned(),
            ),
        ];
        let redirect = |to: &Option<DomainRedirect>, hint: &str| match to {
            Some(DomainRedirect { url, hold: Some(cause) }) => {
                (url.clone(), format!("Visitors are not sent there now. {cause}"))
            }
            to => (to.iter().map(|to| to.url.as_str()).collect(), hint.to_owned()),
        };
        let (root_url, root_hint) = redirect(&domain.root_redirect, "For visitors who type the hostname alone.");
        let (lost_url, lost_hint) = redirect(
            &domain.not_found_redirect,
            "For a code that was never issued. A link that has stopped still says so.",
        );
        let visitors: Vec<Setting> = vec![
            (
                "name",
                "was[name]",
                "Name",
                "text",
                domain.name.clone().unwrap_or_default(),
                "Shown on previews, warnings and error pages.".to_owned(),
            ),
            ("root_redirect", "was[root_redirect]", "Root destination", "text", root_url, root_hint),
            ("not_found_redirect", "was[not_found_redirect]", "Not-found destination", "text", lost_url, lost_hint),
        ];
        let apps: Vec<Setting> = vec![
            (
                "apple",
                "was[apple]",
                "Apple's apple-app-site-association",
                "textarea",
                files.apple.unwrap_or_default(),
                "A JSON object.".to_owned(),
            ),
            (
                "android",
                "was[android]",
                "Android's assetlinks.json",
                "textarea",
                files.android.unwrap_or_default(),
                "A JSON list.".to_owned(),
            ),
        ];
        view! {
            <header class="heading">
                <a class="back" href=scoped("/domains")><Icon kind=IconKind::Back />"Domains"</a>
                <h1 class="wrap">{host.get_value()}</h1>
                {domain.is_main().then(|| view! { <p class="hint">"The main domain. The setting short_url names it, and any unknown hostname reaches it."</p> })}
            </header>
            <div class="columns">
                <div class="stack">
                    <Reaching domain=domain.clone() main=urls.short.domain().map(str::to_owned) root certificates />
                    <Panel title="Who uses it"><Settings host=host.get_value() settings=access save="Save access" /></Panel>
                    <Switches domain=domain.clone() />
                </div>
                <div class="stack">
                    <Panel title="Visitors"><Settings host=host.get_value() settings=visitors save="Save visitor pages" /></Panel>
                    <Logo domain=domain.clone() url=urls.short_url(Some(&domain.host), &DomainFile::LOGO_PATH[1..]) />
                    <Panel title="App links" lead="With these files, a phone opens this domain's links in your app.">
                        <Settings host=host.get_value() settings=apps save="Save app links" />
                    </Panel>
                </div>
            </div>
        }
    }))
}

#[component]
fn Reaching(domain: Domain, main: Option<String>, root: String, certificates: Vec<StatusItem>) -> impl IntoView {
    let alias = main
        .filter(|_| !domain.is_main())
        .map(|main| view! { " For a subdomain, a CNAME record to "<code>{main}</code>" does as well." });
    let row = |StatusItem { name, value, note, good }: StatusItem| {
        view! {
            <li class="row">
                <div class="row-text"><strong class="clip">{name}</strong><span class="hint wrap">{note}</span></div>
                <span class="badge" data-severity=(!good).then_some("medium")>{value}</span>
            </li>
        }
    };
    view! {
        <Panel title="DNS and certificates">
            <p class="wrap">
                "Give each hostname an A record, and an AAAA record for IPv6, with the public address of this server or of the proxy in front of it."
                {alias}" Then "<a href=format!("{root}health") target="_blank" rel="noreferrer">"see that it answers"</a>"."
            </p>
            <ul class="rows inset" id="certificates" data-live="" aria-label="Certificates">{certificates.into_iter().map(row).collect_view()}</ul>
            <Live />
        </Panel>
    }
}

#[component]
fn Settings(host: String, settings: Vec<Setting>, save: &'static str) -> impl IntoView {
    let action = FormAction::of::<SaveDomain>();
    let field = move |(name, was, label, kind, value, hint): Setting| {
        view! { <Hidden name=was value=action.typed(was).unwrap_or(value.clone()) /><Field action name label kind value hint /> }
    };
    view! {
        <Form action class="stack">
            <Hidden name="host" value=host />
            {settings.into_iter().map(field).collect_view()}
            <div><button class="button">{save}</button></div>
        </Form>
    }
}

#[component]
fn Switches(domain: Domain) -> impl IntoView {
    let switches = [
        (
            "free_aliases",
            domain.free_aliases,
            ["Aliases follow the usual rules", "Aliases are free"],
            "Free ones can be short, in any script, and hold dots and slashes, as in /a or /docs/setup.",
            ["Allow free aliases", "Use the usual rules"],
        ),
        (
            "fallback_to_main",
            domain.fallback_to_main,
            ["Only its own links answer", "It falls back to the main domain"],
            "With a fallback, a code that it does not have is looked for there.",
            ["Fall back", "Stop falling back"],
        ),
        (
            "closed",
            domain.closed,
            ["Open to new links", "Closed to new links"],
            "The links that it has work either way.",
            ["Close", "Open"],
        ),
    ];
    let (host, is_main) = (StoredValue::new(domain.host.clone()), domain.is_main());
    let switches = switches.into_iter().filter(|(setting, ..)| !(is_main && *setting == "fallback_to_main"));
    let switches = switches.map(|(setting, is_on, states, hint, labels)| {
        view! {
            <Form action={FormAction::of::<SwitchDomain>()}>
                <Hidden name="host" value=host.get_value() /><Hidden name="setting" value=setting />
                <Switch is_on state=states[usize::from(is_on)] hint label=labels[usize::from(is_on)] />
            </Form>
        }
    });
    let switches = switches.collect_view();
    view! {
        <Panel title="Links">
            {switches}
            {(!is_main).then(|| view! {
                <Form action={FormAction::of::<RemoveDomain>()}>
                    <Hidden name="host" value=host.get_value() />
                    <Confirm id="remove" label="Remove…" question=format!("Remove {}?", host.get_value())
                        consequence="Its settings are lost. A domain that has ever had a link cannot be removed, as that link may be in print.">
                        <button class="button destroy">"Remove domain"</button>
                    </Confirm>
                </Form>
            })}
        </Panel>
    }
}

#[component]
fn Logo(domain: Domain, url: String) -> impl IntoView {
    let (action, has_logo) = (FormAction::of::<SetDomainLogo>(), domain.files.contains(&DomainFile::Logo));
    let host = StoredValue::new(domain.host);
    view! {
        <Panel title="Logo" lead="A PNG, JPEG, WebP or SVG of at most 128 KiB. It is shown 32 pixels high, on light and on dark pages.">
            <Form action class="inline" has_file=true>
                <Hidden name="host" value=host.get_value() />
                <label class="field"><span>"Image"</span><input type="file" name="logo" accept=".png,.jpg,.jpeg,.webp,.svg" required /></label>
                <button class="button">"Upload logo"</button>
            </Form>
            {has_logo.then(|| view! {
                <Form action class="buttons">
                    <Hidden name="host" value=host.get_value() />
                    <a class="button" href=url target="_blank" rel="noreferrer">"See the logo"</a>
                    <button class="button">"Remove logo"</button>
                </Form>
            })}
        </Panel>
    }
}
