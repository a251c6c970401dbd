//! Where a made-up visitor would go, by the function that answers real ones. It counts nothing.

use jiff::{Timestamp, tz::TimeZone};
use leptos::prelude::*;
use linkwren_domain::{
    Error, countries,
    links::{
        LinkView,
        routing::{Choice, Conditions, Visit},
    },
    user_agent::Person,
};
use serde::Deserialize;

use super::rule_form::{IPAD, country_code, query_in};
use crate::{
    features::links::parse::{parse_time, unless_blank},
    ui::{Hidden, Panel, Select, link_path, zone_name},
};

/// Each with what counts in its usual browser's user agent.
const DEVICES: [(&str, &str); 7] = [
    ("iPhone", "iphone mobile safari/"),
    ("Android phone", "android chrome/ mobile"),
    ("Android tablet", "android chrome/"),
    ("iPad", "macintosh safari/"),
    ("Windows PC", "windows nt chrome/"),
    ("Mac", "macintosh safari/"),
    ("Linux PC", "x11 linux firefox/"),
];

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Trial {
    device: String,
    browser: String,
    country: String,
    language: String,
    query: String,
    at: String,
    address: String,
}

/// What decided, with where that leads if anywhere, and what the visitor meets on the way.
type Finding = (Vec<(String, Option<String>)>, Vec<&'static str>);

impl Trial {
    fn run(&self, link: &LinkView, zone: &TimeZone) -> Result<Finding, Error> {
        let agent = DEVICES.iter().find(|(name, _)| *name == self.device);
        let mut person = Person::read(agent.ok_or_else(|| Error::invalid("device", "Choose a device."))?.1);
        person.browser = Person::browsers().into_iter().find(|name| *name == self.browser).unwrap_or(person.browser);
        let country = unless_blank(&self.country, |typed| {
            let code = country_code(typed).to_ascii_uppercase();
            countries::name(&code)
                .map(|_| code)
                .ok_or_else(|| Error::invalid("country", "Give a country's name, or its code."))
        })?;
        let at = unless_blank(&self.at, |typed| parse_time("at", typed, zone))?.unwrap_or_else(Timestamp::now);
        let languages = self.language.replace('_', "-");
        unless_blank(&languages, |typed| {
            let tags = typed.split(',').filter_map(|item| item.split(';').next()).map(str::to_owned).collect();
            Conditions { language: Some(tags), ..Conditions::default() }.checked()
        })?;
        let mut visit = Visit::new(person, &languages, query_in(&self.query), at);
        visit.country = country.as_deref();
        visit.address = unless_blank(&self.address, |typed| {
            typed.parse().map_err(|_| Error::invalid("address", "That is not an IP address."))
        })?;

        let (state, routing) = (&link.state, link.state.routing());
        let closure = || format!("The link {}.", state.closure(at).unwrap_or_default());
        let Some(answer) = state.answer(link.original.as_deref(), &visit) else {
            return Ok((vec![(closure(), None)], Vec::new()));
        };
        let ways = match answer.choice {
            Choice::Rule(at) => vec![(format!("Rule {} decides.", at + 1), Some(answer.url.into_owned()))],
            Choice::Fallback => vec![(closure(), Some(answer.url.into_owned()))],
            Choice::Default => {
                vec![("No rule fits, so the link's own destination answers.".to_owned(), Some(answer.url.into_owned()))]
            }
            Choice::Side(_) => {
                let mut before = 0.0;
                let sides = routing.split.iter().map(|side| {
                    // A visitor from the middle of this side.
                    visit.lot = ((before + routing.share(side) / 2.0) / 100.0 * u64::MAX as f64) as u64;
                    before += routing.share(side);
                    let url = state.answer(link.original.as_deref(), &visit).map(|answer| answer.url.into_owned());
                    (format!("The split sends {} of such visitors to", routing.percent(side)), url)
                });
                sides.collect()
            }
        };
        let is_gated = answer.choice != Choice::Fallback;
        let steps = [
            (is_gated && routing.password_hash.is_some(), "They give the password first."),
            (is_gated && routing.max_clicks.is_some(), "They use one of its clicks."),
            (state.warns(at), "They see a warning on the way."),
            (self.device == "iPad", IPAD),
        ];
        Ok((ways, steps.into_iter().filter_map(|(applies, step)| applies.then_some(step)).collect()))
    }
}

#[component]
pub fn Tester(link: LinkView, trial: Trial, zone: TimeZone, editing: Option<usize>) -> impl IntoView {
    let finding = (!trial.device.is_empty()).then(|| match trial.run(&link, &zone) {
        Err(error) => view! { <p class="fault">{error.message}</p> }.into_any(),
        Ok((ways, steps)) => {
            let ways = ways.into_iter().map(
                |(why, url)| view! { <p><strong>{why}</strong>" "{url.map(|url| view! { <code>{url}</code> })}</p> },
            );
            let steps = steps.into_iter().map(|step| view! { <p class="hint">{step}</p> });
            view! { <div class="result finding">{ways.collect_view()}{steps.collect_view()}</div> }.into_any()
        }
    });
    let input = |name: &'static str, label: String, kind: &'static str, value: String| {
        view! { <label class="field"><span>{label}</span><input name=name type=kind value=value autocomplete="off" /></label> }
    };
    let option = |name: &str| (name.to_owned(), name.to_owned());
    let rules = &link.state.routing().rules;
    let browser = rules.iter().any(|rule| rule.when.browser.is_some()).then(|| {
        let options =
            [(String::new(), "Its usual one".to_owned())].into_iter().chain(Person::browsers().into_iter().map(option));
        view! { <Select name="browser" label="Browser" options=options.collect() value=trial.browser /> }
    });
    let address = rules
        .iter()
        .any(|rule| rule.when.network.is_some())
        .then(|| input("address", "IP address".into(), "text", trial.address));
    let (path, devices) = (link_path(&link, "/rules#finding"), DEVICES.map(|(name, _)| option(name)).to_vec());
    view! {
        <Panel title="Try a visitor" lead="It uses no click, and is not counted.">
            <form class="stack" action=path>
                {editing.map(|at| view! { <Hidden name="edit" value=at + 1 /> })}
                <div class="fields halves">
                    <Select name="device" label="Device" options=devices value=trial.device />
                    {browser}
                    {input("country", "Country".into(), "text", trial.country)}
                    {input("language", "Language".into(), "text", trial.language)}
                    {input("query", "Query".into(), "text", trial.query)}
                    {address}
                </div>
                {input("at", format!("Time, in {}, if not now", zone_name()), "datetime-local", trial.at)}
                <div><button class="button">"Try it"</button></div>
            </form>
            <div id="finding" role="status">{finding}</div>
        </Panel>
    }
}
