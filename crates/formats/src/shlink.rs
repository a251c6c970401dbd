//! Shlink's redirect rules and times, to and from ours. A condition that only we have travels under a type of its own,
//! so that a client which sends a list back loses nothing.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use linkwren_domain::{
    Error, Result,
    links::routing::{Conditions, Network, Rule},
};
use serde_json::{Map, Value, json};

/// Followed by our name of a list, whose values are then joined by commas.
const OURS: &str = "linkwren-";

type Names = &'static [(&'static str, &'static [&'static str])];

const DEVICES: Names = &[
    ("android", &["Android"]),
    ("ios", &["iOS"]),
    ("mobile", &["Android", "iOS"]),
    ("windows", &["Windows"]),
    ("macos", &["macOS"]),
    ("linux", &["Linux"]),
    ("chromeos", &["ChromeOS"]),
    ("desktop", &["Windows", "macOS", "Linux", "ChromeOS"]),
];
const BROWSERS: Names = &[
    ("chrome", &["Chrome"]),
    ("firefox", &["Firefox"]),
    ("edge", &["Edge"]),
    ("safari", &["Safari"]),
    ("opera", &["Opera"]),
];

/// One without an offset is in `zone`.
pub fn time(field: &str, text: &str, zone: &TimeZone) -> Result<Timestamp> {
    let local = || zone.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let refusal = || Error::invalid(field, format!("Give {field} as a time, such as 2030-12-31T18:00:00+00:00."));
    // A plus that was not escaped arrives as a space.
    text.parse().ok().or_else(|| text.replace(' ', "+").parse().ok()).or_else(local).ok_or_else(refusal)
}

pub fn written(at: Timestamp) -> String {
    TimeZone::UTC.to_datetime(at).strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

fn required(object: &Value, name: &str) -> Result<String> {
    match &object[name] {
        Value::String(text) if !text.trim().is_empty() => Ok(text.trim().to_owned()),
        value @ (Value::Number(_) | Value::Bool(_)) => Ok(value.to_string()),
        _ => Err(Error::invalid(name, format!("Give {name}."))),
    }
}

fn refuse(cause: String) -> Error {
    Error::invalid("redirectRules", cause)
}

fn ours(names: Names, kind: &str, theirs: &str) -> Result<Vec<String>> {
    let found = names.iter().find(|(name, _)| name.eq_ignore_ascii_case(theirs));
    let (_, ours) = found.ok_or_else(|| refuse(format!("Linkwren cannot tell the {kind} “{theirs:.40}”.")))?;
    Ok(ours.iter().map(|name| (*name).to_owned()).collect())
}

/// `1.2.*.*` is `1.2.0.0/16`.
fn network(pattern: &str) -> Result<Network> {
    let fixed = pattern.split('.').take_while(|part| *part != "*").count();
    let is_prefix = pattern.contains('*') && pattern.split('.').skip(fixed).all(|part| part == "*");
    let range = if is_prefix { format!("{}/{}", pattern.replace('*', "0"), 8 * fixed) } else { pattern.to_owned() };
    Network::try_from(range).map_err(|cause| refuse(cause + "."))
}

/// One IPv4 address has no length.
fn as_they_write(network: &Network) -> String {
    let range = network.to_string();
    range.strip_suffix("/32").filter(|address| address.contains('.')).unwrap_or(&range).to_owned()
}

/// All of a rule's conditions must hold there, and any value of a list here.
fn set_once<T: PartialEq>(place: &mut Option<T>, value: T, kind: &str) -> Result<()> {
    match place.replace(value) {
        Some(earlier) if Some(&earlier) != place.as_ref() => {
            Err(refuse(format!("A rule can have only one {kind} condition here.")))
        }
        _ => Ok(()),
    }
}

fn add(when: &mut Conditions, condition: &Value, zone: &TimeZone) -> Result<()> {
    let (kind, value) = (required(condition, "type")?, || required(condition, "matchValue"));
    let list = || Ok::<Vec<String>, Error>(value()?.split(',').map(str::to_owned).collect());
    let mut parameter = |value: Option<String>| {
        let (name, query) = (required(condition, "matchKey")?, when.query.get_or_insert_default());
        match query.insert(name.clone(), value.clone()) {
            Some(earlier) if earlier != value => {
                Err(refuse(format!("A rule can ask for the parameter {name:.40} only once here.")))
            }
            _ => Ok(()),
        }
    };
    match kind.as_str() {
        "query-param" => parameter(Some(value()?)),
        "any-value-query-param" => parameter(None),
        "valueless-query-param" => parameter(Some(String::new())),
        "device" => set_once(&mut when.system, ours(DEVICES, &kind, &value()?)?, &kind),
        "browser" => set_once(&mut when.browser, ours(BROWSERS, &kind, &value()?)?, &kind),
        "language" => set_once(&mut when.language, vec![value()?], &kind),
        "geolocation-country-code" => set_once(&mut when.country, vec![value()?], &kind),
        "ip-address" => set_once(&mut when.network, vec![network(&value()?)?], &kind),
        "after-date" => set_once(&mut when.from, time("redirectRules", &value()?, zone)?, &kind),
        "before-date" => set_once(&mut when.until, time("redirectRules", &value()?, zone)?, &kind),
        "geolocation-city-name" => Err(refuse("Linkwren knows a visitor's country, and never their city.".to_owned())),
        _ => match kind.strip_prefix(OURS) {
            Some("device") => set_once(&mut when.device, list()?, &kind),
            Some("system") => set_once(&mut when.system, list()?, &kind),
            Some("browser") => set_once(&mut when.browser, list()?, &kind),
            Some("language") => set_once(&mut when.language, list()?, &kind),
            Some("country") => set_once(&mut when.country, list()?, &kind),
            Some("network") => {
                set_once(&mut when.network, list()?.iter().map(|it| network(it)).collect::<Result<_>>()?, &kind)
            }
            _ => Err(refuse(format!("There is no condition of the type “{kind:.40}”."))),
        },
    }
}

pub fn rule(given: &Value, zone: &TimeZone) -> Result<Rule> {
    let mut when = Conditions::default();
    match &given["conditions"] {
        Value::Array(conditions) => conditions.iter().try_for_each(|condition| add(&mut when, condition, zone))?,
        Value::Null => {}
        _ => return Err(Error::invalid("conditions", "Give conditions as a list.")),
    }
    Ok(Rule { when, long_url: required(given, "longUrl")? })
}

/// From `deviceLongUrls`, which Shlink 3 had before it had rules.
pub fn by_device(urls: &Map<String, Value>) -> Result<Vec<Rule>> {
    let rule = |(device, url): (&String, &Value)| {
        let system = Some(ours(DEVICES, "device", device).map_err(|error| error.on("deviceLongUrls"))?);
        let url = url.as_str().ok_or_else(|| Error::invalid(device, format!("Give {device} as one URL.")))?;
        Ok(Rule { when: Conditions { system, ..Conditions::default() }, long_url: url.trim().to_owned() })
    };
    urls.iter()
        .filter(|(_, url)| !url.is_null() && url.as_str().is_none_or(|url| !url.trim().is_empty()))
        .map(rule)
        .collect()
}

pub fn conditions(when: &Conditions) -> Vec<Value> {
    let condition = |kind: &str, key: Option<&str>, value: Option<&str>| json!({"type": kind, "matchKey": key, "matchValue": value});
    let networks = when.network.as_ref().map(|list| Vec::from_iter(list.iter().map(as_they_write)));
    let named = |names: Names, list: &Option<Vec<String>>| {
        let is_same = |ours: &[&str], list: &[String]| {
            ours.len() == list.len() && list.iter().all(|it| ours.contains(&it.as_str()))
        };
        names
            .iter()
            .find(|(_, ours)| list.as_ref().is_some_and(|list| is_same(ours, list)))
            .map(|(name, _)| (*name).to_owned())
    };
    let only = |list: &Option<Vec<String>>| list.as_ref().filter(|list| list.len() == 1).map(|list| list.concat());
    let lists = [
        ("device", &when.device, "", None),
        ("system", &when.system, "device", named(DEVICES, &when.system)),
        ("browser", &when.browser, "browser", named(BROWSERS, &when.browser)),
        ("language", &when.language, "language", only(&when.language)),
        ("country", &when.country, "geolocation-country-code", only(&when.country)),
        ("network", &networks, "ip-address", only(&networks)),
    ];
    let lists = lists.into_iter().filter_map(|(own, list, kind, theirs)| match (theirs, list) {
        (Some(value), _) => Some(condition(kind, None, Some(&value))),
        (None, list) => Some(condition(&format!("{OURS}{own}"), None, Some(&list.as_ref()?.join(",")))),
    });
    let parameters = when.query.iter().flatten().map(|(name, value)| match value.as_deref() {
        None => condition("any-value-query-param", Some(name), None),
        Some("") => condition("valueless-query-param", Some(name), None),
        value => condition("query-param", Some(name), value),
    });
    let times = [("after-date", when.from), ("before-date", when.until)].into_iter();
    lists
        .chain(parameters)
        .chain(times.filter_map(|(kind, at)| Some(condition(kind, None, Some(&written(at?))))))
        .collect()
}
