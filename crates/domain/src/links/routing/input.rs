//! Checking what an owner sets. A refusal names the rule or the side, and its field.

use jiff::Timestamp;

use super::{Conditions, Routing, Rule, Side};
use crate::{
    countries,
    error::{Error, Result},
    links::destination::Destination,
    text,
    user_agent::{Person, UNKNOWN},
};

pub const MAX_RULES: usize = 50;
pub const MAX_SIDES: usize = 10;
const MAX_WEIGHT: u32 = 1_000_000;
pub const MAX_CLICKS: i64 = 1_000_000_000;
pub const MAX_LISTED: usize = 250;
pub const MAX_PAIRS: usize = 10;
pub const MAX_PAIR_PART: usize = 200;
pub const MAX_PASSWORD: usize = 256;
/// So that the link's row in an export can be imported.
const MAX_BYTES: usize = 24_000;
/// ISO 639-1, with the withdrawn codes that some browsers still send.
const LANGUAGES: &str = "\
    aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en \
    eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik in io is it iu iw \
    ja ji jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mo mr ms mt my \
    na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg sh si sk sl sm sn \
    so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu";

/// `None` is a field that was left out, and `Some(None)` or an empty list removes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct RoutingInput {
    pub rules: Option<Vec<Rule>>,
    pub split: Option<Vec<Side>>,
    pub forward_query: Option<bool>,
    pub starts_at: Option<Option<Timestamp>>,
    pub max_clicks: Option<Option<i64>>,
    /// As it was typed. Whoever saves the link hashes it.
    pub password: Option<Option<String>>,
    pub fallback_url: Option<Option<String>>,
}

/// Reads a destination for this installation.
type ParseUrl<'a> = &'a dyn Fn(&str) -> Result<Destination>;

fn require(holds: bool, field: &str, message: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(field, message())) }
}

/// Blames a part, such as "Rule 2", of one of the link's lists.
fn within(list: &str, part: &str, error: Error) -> Error {
    let field = error.field.map(|field| format!(", {field}")).unwrap_or_default();
    Error::invalid(list, format!("{part}{field}: {}", error.message))
}

/// Gives each item its usual spelling, or says what is `wanted` instead.
fn respell(
    field: &str,
    list: &mut Option<Vec<String>>,
    usual: impl Fn(&str) -> Option<String>,
    wanted: &str,
) -> Result<()> {
    for item in list.iter_mut().flatten() {
        *item = usual(item.trim()).ok_or_else(|| Error::invalid(field, format!("“{item:.40}” is not {wanted}.")))?;
    }
    Ok(())
}

fn country(typed: &str) -> Option<String> {
    let is_unknown = typed.eq_ignore_ascii_case(UNKNOWN);
    is_unknown.then(|| UNKNOWN.to_owned()).or_else(|| countries::name(typed).map(|_| typed.to_ascii_uppercase()))
}

fn language(typed: &str) -> Option<String> {
    let tag = typed.replace('_', "-");
    let (first, rest) = tag.split_once('-').unwrap_or((&tag, "a"));
    let is_subtag = |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_language = match first.len() {
        2 => LANGUAGES.split(' ').any(|code| code.eq_ignore_ascii_case(first)),
        length => length == 3 && first.bytes().all(|byte| byte.is_ascii_alphabetic()),
    };
    (is_language && tag.len() <= 35 && rest.split('-').all(is_subtag)).then_some(tag)
}

impl Conditions {
    /// With each name spelled as in the figures.
    pub fn checked(mut self) -> Result<Self> {
        require(self != Self::default(), "when", || "Give at least one condition.".to_owned())?;
        let Self { device, system, browser, country: countries, language: languages, network, query, from, until } =
            &mut self;
        let lengths = [
            ("device", &*device),
            ("system", system),
            ("browser", browser),
            ("country", countries),
            ("language", languages),
        ]
        .map(|(field, list)| (field, list.as_ref().map(Vec::len), MAX_LISTED));
        let others = [
            ("network", network.as_ref().map(Vec::len), MAX_LISTED),
            ("query", query.as_ref().map(|query| query.len()), MAX_PAIRS),
        ];
        for (field, length, most) in lengths.into_iter().chain(others) {
            let fits = length.is_none_or(|length| (1..=most).contains(&length));
            require(fits, field, || format!("Give 1 to {most} values, or leave it out."))?;
        }
        for (field, list, names) in [
            ("device", device, Person::devices()),
            ("system", system, Person::systems()),
            ("browser", browser, Person::browsers()),
        ] {
            let usual =
                |typed: &str| names.iter().find(|name| name.eq_ignore_ascii_case(typed)).map(|name| (*name).to_owned());
            respell(field, list, usual, &format!("one of: {}", names.join(", ")))?;
        }
        respell("country", countries, country, "a country's code, such as SE or GB")?;
        respell("language", languages, language, "a language's code, such as de or pt-BR")?;
        for (name, value) in query.iter().flatten() {
            require(!name.is_empty(), "query", || "A parameter needs a name.".to_owned())?;
            for part in std::iter::once(name).chain(value) {
                text::line("query", part, MAX_PAIR_PART)?;
            }
        }
        let is_ordered = from.zip(*until).is_none_or(|(from, until)| from < until);
        require(is_ordered, "until", || "The end must come after the start.".to_owned())?;
        Ok(self)
    }
}

fn url(typed: &str, parse: ParseUrl<'_>) -> Result<String> {
    parse(typed).map(|destination| destination.as_str().to_owned())
}

fn rules(given: &[Rule], parse: ParseUrl<'_>) -> Result<Vec<Rule>> {
    require(given.len() <= MAX_RULES, "rules", || format!("A link has at most {MAX_RULES} rules."))?;
    let check = |rule: &Rule| Ok(Rule { when: rule.when.clone().checked()?, long_url: url(&rule.long_url, parse)? });
    let numbered = given.iter().zip(1..);
    numbered.map(|(rule, n)| check(rule).map_err(|error| within("rules", &format!("Rule {n}"), error))).collect()
}

fn split(given: &[Side], parse: ParseUrl<'_>) -> Result<Vec<Side>> {
    require(given.len() != 1 && given.len() <= MAX_SIDES, "split", || format!("A split has 2 to {MAX_SIDES} sides."))?;
    let check = |side: &Side| {
        let rule = || format!("Give a whole number from 1 to {}.", text::grouped(MAX_WEIGHT));
        require((1..=MAX_WEIGHT).contains(&side.weight), "weight", rule)?;
        Ok(Side { long_url: url(&side.long_url, parse)?, weight: side.weight })
    };
    let numbered = given.iter().zip(1..);
    numbered.map(|(side, n)| check(side).map_err(|error| within("split", &format!("Side {n}"), error))).collect()
}

impl RoutingInput {
    pub(in crate::links) fn checked(&self, parse: ParseUrl<'_>) -> Result<Self> {
        let is_limit = self.max_clicks.flatten().is_none_or(|most| (1..=MAX_CLICKS).contains(&most));
        require(is_limit, "max_clicks", || format!("A limit is from 1 to {} clicks.", text::grouped(MAX_CLICKS)))?;
        let is_password = self.password.iter().flatten().all(|password| {
            (1..=MAX_PASSWORD).contains(&password.chars().count()) && !password.chars().any(char::is_control)
        });
        require(is_password, "password", || {
            format!("A link's password has 1 to {MAX_PASSWORD} characters, on one line.")
        })?;
        let fallback = |typed: &Option<String>| {
            typed.as_deref().map(|typed| url(typed, parse).map_err(|error| error.on("fallback_url"))).transpose()
        };
        Ok(Self {
            rules: self.rules.as_deref().map(|given| rules(given, parse)).transpose()?,
            split: self.split.as_deref().map(|given| split(given, parse)).transpose()?,
            fallback_url: self.fallback_url.as_ref().map(fallback).transpose()?,
            password: self.password.clone(),
            ..*self
        })
    }

    /// All but the password.
    pub(in crate::links) fn applied_to(&self, old: &Routing) -> Routing {
        let (Self { rules, split, forward_query, starts_at, max_clicks, password: _, fallback_url }, old) =
            (self.clone(), old.clone());
        Routing {
            rules: rules.unwrap_or(old.rules),
            split: split.unwrap_or(old.split),
            forward_query: forward_query.unwrap_or(old.forward_query),
            starts_at: starts_at.unwrap_or(old.starts_at),
            max_clicks: max_clicks.unwrap_or(old.max_clicks),
            password_hash: old.password_hash,
            fallback_url: fallback_url.unwrap_or(old.fallback_url),
        }
    }
}

impl Routing {
    pub fn require_small(&self) -> Result<()> {
        let bytes = serde_json::to_vec(&(&self.rules, &self.split)).map_or(0, |json| json.len());
        require(bytes <= MAX_BYTES, if self.rules.is_empty() { "split" } else { "rules" }, || {
            let [bytes, most] = [bytes, MAX_BYTES].map(|bytes| text::grouped(bytes as u64));
            format!("The rules and the split take {bytes} bytes as JSON; the limit is {most}.")
        })
    }

    /// Names the place that has this URL, in an error about it. One that is not here is the link's own destination.
    pub fn blame(&self, url: &str, error: Error) -> Error {
        match self.urls().position(|own| own == url) {
            None => error,
            Some(at) if at < self.rules.len() => within("rules", &format!("Rule {}", at + 1), error),
            Some(at) if at < self.rules.len() + self.split.len() => {
                within("split", &format!("Side {}", at - self.rules.len() + 1), error)
            }
            Some(_) => error.on("fallback_url"),
        }
    }
}
