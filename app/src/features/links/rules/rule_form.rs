//! Adding and editing a rule: by presets, or condition by condition.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use leptos::prelude::*;
use linkwren_domain::{
    Error, countries,
    links::{
        Destination, LinkView,
        routing::{Conditions, MAX_LISTED, Network, Rule},
    },
    user_agent::Person,
};
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use super::saving::{Which, save};
use crate::{
    features::links::parse::{parse_time, parse_url, time_field, unless_blank},
    ui::{Field, Form, FormAction, Hidden, link_path, zone_name},
    web::{FormOutcome, Problem, current_user},
};

pub const IPAD: &str = "An iPad says that it is a Mac, and so reads as macOS on a desktop.";

/// A rule's fields, as typed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Typed {
    device: Vec<String>,
    system: Vec<String>,
    browser: String,
    country: String,
    language: String,
    network: String,
    query: String,
    from: String,
    until: String,
}

fn list(typed: &str) -> Option<Vec<String>> {
    let items: Vec<String> =
        typed.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect();
    (!items.is_empty()).then_some(items)
}

fn joined<T: ToString>(list: &Option<Vec<T>>) -> String {
    list.iter().flatten().map(T::to_string).collect::<Vec<String>>().join(", ")
}

/// A country's name is as good as its code.
pub fn country_code(typed: &str) -> String {
    countries::code(typed).unwrap_or(typed).to_owned()
}

/// A whole short link may have been pasted.
pub fn query_in(typed: &str) -> &str {
    typed.trim().split_once('?').filter(|(before, _)| !before.contains('=')).map_or(typed.trim(), |(_, query)| query)
}

/// A name without an equals sign takes any value.
fn parse_query(typed: &str) -> Result<BTreeMap<String, Option<String>>, Error> {
    let mut query = BTreeMap::new();
    for pair in query_in(typed).split('&').flat_map(|part| part.split(", ")).map(str::trim) {
        let Some((name, value)) = form_urlencoded::parse(pair.as_bytes()).into_owned().next() else { continue };
        if query.insert(name, pair.contains('=').then_some(value)).is_some() {
            return Err(Error::invalid("query", "Name each parameter once. For another value, add another rule."));
        }
    }
    Ok(query)
}

fn query_field(query: &BTreeMap<String, Option<String>>) -> String {
    let encoded = |text: &String| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    let pairs = query
        .iter()
        .map(|(name, value)| [name].into_iter().chain(value).map(encoded).collect::<Vec<String>>().join("="));
    pairs.collect::<Vec<String>>().join("&")
}

impl Typed {
    fn conditions(self, zone: &TimeZone) -> Result<Conditions, Error> {
        let network = |range: String| Network::try_from(range).map_err(|cause| Error::invalid("network", cause + "."));
        let conditions = Conditions {
            device: list(&self.device.join(",")),
            system: list(&self.system.join(",")),
            browser: list(&self.browser),
            country: list(&self.country)
                .map(|names| names.iter().take(MAX_LISTED + 1).map(|name| country_code(name)).collect()),
            language: list(&self.language),
            network: list(&self.network).map(|ranges| ranges.into_iter().map(network).collect()).transpose()?,
            query: unless_blank(&self.query, parse_query)?,
            from: unless_blank(&self.from, |typed| parse_time("from", typed, zone))?,
            until: unless_blank(&self.until, |typed| parse_time("until", typed, zone))?,
        };
        conditions.checked()
    }
}

#[component]
fn Ticks(
    legend: &'static str,
    field: &'static str,
    names: Vec<&'static str>,
    ticked: Option<Vec<String>>,
) -> impl IntoView {
    let action = FormAction::of::<SaveRule>();
    let tick = move |(at, value): (usize, &'static str)| {
        let name = format!("when[{field}][{at}]");
        let checked = match action.typed("code") {
            Some(_) => action.typed(&name).is_some(),
            None => ticked.iter().flatten().any(|own| own == value),
        };
        view! { <label class="check"><input type="checkbox" name=name value=value checked=checked />{value}</label> }
    };
    view! { <fieldset><legend>{legend}</legend><div class="ticks">{names.into_iter().enumerate().map(tick).collect_view()}</div></fieldset> }
}

/// For the rule `at` that place, or a new one.
#[component]
pub fn RuleForm(link: LinkView, at: Option<usize>) -> impl IntoView {
    let (action, back) = (FormAction::of::<SaveRule>(), link_path(&link, "/rules"));
    let rule = at.and_then(|at| link.state.routing().rules.get(at)).cloned();
    let (when, long_url) = rule.map(|rule| (rule.when, rule.long_url)).unwrap_or_default();
    let (query, browser, network) =
        (when.query.as_ref().map(query_field).unwrap_or_default(), joined(&when.browser), joined(&when.network));
    let (from, until) = (time_field(when.from), time_field(when.until));
    let has_more =
        [&query, &browser, &network, &from, &until].iter().any(|value| !value.is_empty()) || action.posted().is_some();
    let form = view! {
        <Form action class="stack rule-form">
            <Which link keeps=action />
            <Hidden name="number" value=at.map_or(0, |at| at + 1) />
            <Ticks legend="System" field="system" names=Person::systems() ticked=when.system />
            <Ticks legend="Device" field="device" names=Person::devices() ticked=when.device />
            <p class="hint">{IPAD}</p>
            <div class="fields halves">
                <Field action name="when[country]" label="Countries" value=joined(&when.country) placeholder="Sweden, NO" />
                <Field action name="when[language]" label="Languages" value=joined(&when.language) placeholder="de, pt-BR" />
            </div>
            <details class="fold" open=has_more>
                <summary>"Browser, query, network and time"</summary>
                <div class="fields halves">
                    <Field action name="when[browser]" label="Browsers" value=browser placeholder="Instagram, Firefox" />
                    <Field action name="when[query]" label="Query" value=query placeholder="src=poster&ref" />
                    <Field action name="when[from]" kind="datetime-local" label=format!("From, in {}", zone_name()) value=from />
                    <Field action name="when[until]" kind="datetime-local" label="Until" value=until />
                    <Field action name="when[network]" label="Networks" value=network placeholder="192.0.2.0/24" />
                </div>
            </details>
            <Field action name="long_url" label="Goes to" value=long_url required=true
                hint="For visitors who meet every condition that you have filled in." />
            <div class="buttons">
                <button class="button primary">{if at.is_some() { "Save rule" } else { "Add rule" }}</button>
                {at.map(|_| view! { <a class="button" href=back>"Cancel"</a> })}
            </div>
        </Form>
    };
    match at {
        Some(_) => form.into_any(),
        None => view! { <details class="fold" open=action.posted().is_some()><summary>"Add a rule of your own"</summary>{form}</details> }.into_any(),
    }
}

#[component]
pub fn Presets(link: LinkView) -> impl IntoView {
    let (stores, language) = (FormAction::of::<AddAppStores>(), FormAction::of::<AddLanguage>());
    let code = StoredValue::new(link.exact_name());
    view! {
        <details class="fold" open=stores.posted().is_some()>
            <summary>"Send phones to their app stores"</summary>
            <Form action=stores class="stack">
                <Hidden name="code" value=code.get_value() />
                <Field action=stores name="ios" label="App Store, for iOS" placeholder="https://apps.apple.com/app/…" hint=IPAD />
                <Field action=stores name="android" label="Google Play, for Android" placeholder="https://play.google.com/store/apps/…" />
                <div><button class="button primary">"Add app stores"</button></div>
            </Form>
        </details>
        <details class="fold" open=language.posted().is_some()>
            <summary>"Send a language to its own page"</summary>
            <Form action=language class="stack">
                <Hidden name="code" value=code.get_value() />
                <Field action=language name="language" label="Language" placeholder="de" required=true
                    hint="As a code, such as de, fr or pt-BR. A browser's second language usually counts too, and the first rule that fits decides, so put English last." />
                <Field action=language name="page" label="Its page" required=true />
                <div><button class="button primary">"Add language"</button></div>
            </Form>
        </details>
    }
}

/// At the end. Those that are there already are not added again.
async fn add(code: &str, new: Vec<Rule>) -> Result<FormOutcome, Problem> {
    save(code, None, |routing| {
        let first = routing.rules.len();
        let new: Vec<Rule> = new.into_iter().filter(|rule| !routing.rules.contains(rule)).collect();
        routing.rules.extend(new);
        Ok(match routing.rules.len() - first {
            0 => "The link has that already.".to_owned(),
            1 => format!("Added rule {}.", first + 1),
            _ => format!("Added rules {} and {}.", first + 1, first + 2),
        })
    })
    .await
}

/// As it will be stored.
fn rule(when: Conditions, field: &str, typed: &str) -> Result<Rule, Error> {
    let url = Destination::parse(&parse_url(field, typed)?).map_err(|error| error.on(field))?;
    Ok(Rule { when, long_url: url.as_str().to_owned() })
}

/// `number` is 0 for a new one.
#[server(prefix = "/fn", endpoint = "save_rule")]
pub async fn save_rule(
    code: String,
    #[server(default)] version: String,
    #[server(default)] number: usize,
    #[server(default)] when: Typed,
    #[server(default)] long_url: String,
) -> Result<FormOutcome, Problem> {
    let in_form = |error: Error| Error { field: error.field.as_ref().map(|field| format!("when[{field}]")), ..error };
    let (services, actor) = current_user()?;
    let when = when.conditions(&services.config.zone_of(&actor)).map_err(in_form)?;
    let new = rule(when, "long_url", &long_url)?;
    let Some(at) = number.checked_sub(1) else { return add(&code, vec![new]).await };
    save(&code, Some(&version), |routing| {
        *routing.rules.get_mut(at).ok_or_else(|| Error::not_found("There is no such rule."))? = new;
        Ok(format!("Saved rule {number}."))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "add_app_stores")]
pub async fn add_app_stores(
    code: String,
    #[server(default)] ios: String,
    #[server(default)] android: String,
) -> Result<FormOutcome, Problem> {
    let mut new = Vec::new();
    for (system, field, typed) in [("iOS", "ios", ios), ("Android", "android", android)] {
        let when = Conditions { system: list(system), ..Conditions::default() };
        new.extend(unless_blank(&typed, |typed| rule(when, field, typed))?);
    }
    if new.is_empty() {
        return Err(Error::invalid("ios", "Give the app's address in one store, or in both.").into());
    }
    add(&code, new).await
}

#[server(prefix = "/fn", endpoint = "add_language")]
pub async fn add_language(
    code: String,
    #[server(default)] language: String,
    #[server(default)] page: String,
) -> Result<FormOutcome, Problem> {
    let when = Conditions { language: list(&language), ..Conditions::default() }
        .checked()
        .map_err(|error| error.on("language"))?;
    add(&code, vec![rule(when, "page", &page)?]).await
}
