//! When a rule holds.

use std::{collections::BTreeMap, fmt, net::IpAddr};

use ipnet::IpNet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer, ser::SerializeStruct};

use super::visit::Visit;
use crate::user_agent::UNKNOWN;

/// All that are given must hold. Of a list, any one may match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    pub device: Option<Vec<String>>,
    pub system: Option<Vec<String>>,
    pub browser: Option<Vec<String>>,
    pub country: Option<Vec<String>>,
    pub language: Option<Vec<String>>,
    pub network: Option<Vec<Network>>,
    /// `None` is any value.
    pub query: Option<BTreeMap<String, Option<String>>>,
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

/// JSON has only those that are given. A format without field names needs them all.
impl Serialize for Conditions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (keeps_all, mut fields) = (!serializer.is_human_readable(), serializer.serialize_struct("Conditions", 9)?);
        macro_rules! write {
            ($($name:ident),+) => {
                let Self { $($name),+ } = self;
                $(if keeps_all || $name.is_some() {
                    fields.serialize_field(stringify!($name), $name)?;
                })+
            };
        }
        write!(device, system, browser, country, language, network, query, from, until);
        fields.end()
    }
}

/// A range of addresses in CIDR notation, or one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Network(IpNet);

impl Network {
    pub fn first_address(self) -> IpAddr {
        self.0.network()
    }
}

impl TryFrom<String> for Network {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let range = text.trim().parse().or_else(|_| text.trim().parse().map(|one: IpAddr| one.to_canonical().into()));
        range.map(Self).map_err(|_| format!("“{text:.60}” is not a network, such as 192.0.2.0/24"))
    }
}

impl From<Network> for String {
    fn from(network: Network) -> Self {
        network.to_string()
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `de` takes in `de-AT`, but not the other way round.
fn takes_in(range: &str, tag: &str) -> bool {
    tag.split_at_checked(range.len())
        .is_some_and(|(start, rest)| start.eq_ignore_ascii_case(range) && (rest.is_empty() || rest.starts_with('-')))
}

fn any<T>(list: &Option<Vec<T>>, matches: impl Fn(&T) -> bool) -> bool {
    list.as_ref().is_none_or(|list| list.iter().any(matches))
}

/// Whether whatever `narrow` allows, `wide` does too.
fn includes<T>(wide: &Option<Vec<T>>, narrow: &Option<Vec<T>>, covers: impl Fn(&T, &T) -> bool) -> bool {
    let is_included = |item: &T| any(wide, |wide| covers(wide, item));
    wide.is_none() || narrow.as_ref().is_some_and(|narrow| narrow.iter().all(is_included))
}

impl Conditions {
    pub(super) fn hold(&self, visit: &Visit<'_>) -> bool {
        let Self { device, system, browser, country, language, network, query, from, until } = self;
        let is_given = |(name, value): (&String, &Option<String>)| {
            visit.pairs().iter().any(|pair| pair.0 == *name && value.as_ref().is_none_or(|value| pair.1 == *value))
        };
        any(device, |name| name == visit.person.device)
            && any(system, |name| name == visit.person.system)
            && any(browser, |name| name == visit.person.browser)
            && any(country, |code| code == visit.country.unwrap_or(UNKNOWN))
            && any(language, |range| visit.languages().iter().any(|tag| takes_in(range, tag)))
            && any(network, |range| visit.address.is_some_and(|address| range.0.contains(&address.to_canonical())))
            && query.iter().flatten().all(is_given)
            && from.is_none_or(|from| from <= visit.at)
            && until.is_none_or(|until| visit.at < until)
    }

    /// Roughly, of the memory that its lists take.
    pub(super) fn bytes(&self) -> usize {
        const VALUE: usize = 64;
        const MAP_NODE: usize = 600;
        let names = [&self.device, &self.system, &self.browser, &self.country, &self.language];
        let values = names.into_iter().flatten().map(Vec::len).chain(self.network.as_ref().map(Vec::len));
        let pairs = self
            .query
            .iter()
            .flatten()
            .map(|(name, value)| MAP_NODE + name.len() + value.as_ref().map_or(0, String::len));
        VALUE * values.sum::<usize>() + pairs.sum::<usize>()
    }

    /// Whether these hold for every visitor for whom `other` do.
    pub(super) fn covers(&self, other: &Self) -> bool {
        let Self { device, system, browser, country, language, network, query, from, until } = self;
        let is_asked = |(name, value): (&String, &Option<String>)| {
            let asked = other.query.as_ref().and_then(|query| query.get(name));
            asked.is_some_and(|asked| value.is_none() || asked == value)
        };
        [(device, &other.device), (system, &other.system), (browser, &other.browser), (country, &other.country)]
            .into_iter()
            .all(|(wide, narrow)| includes(wide, narrow, String::eq))
            && includes(language, &other.language, |range, tag| takes_in(range, tag))
            && includes(network, &other.network, |wide, narrow| wide.0.contains(&narrow.0))
            && query.iter().flatten().all(is_asked)
            && *from <= other.from
            && until.is_none_or(|until| other.until.is_some_and(|other| other <= until))
    }

    /// Whether it asks for a device that its systems are never read as.
    pub fn contradicts_itself(&self) -> bool {
        let runs_on = |system: &String, device: &String| match system.as_str() {
            "iOS" => matches!(device.as_str(), "mobile" | "tablet"),
            "macOS" | "ChromeOS" => device == "desktop",
            _ => true,
        };
        !any(&self.system, |system| any(&self.device, |device| runs_on(system, device)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::user_agent::Person;

    fn when(conditions: Value) -> Conditions {
        serde_json::from_value(conditions).unwrap()
    }

    #[test]
    fn a_language_counts_from_nine_tenths_and_takes_in_its_regions() {
        let speaks = |range: &str, header| {
            when(json!({"language": [range]})).hold(&Visit::new(Person::read(""), header, "", Timestamp::UNIX_EPOCH))
        };
        for header in ["de", "DE-at", "fr, de ; q=0.9", "en;q=0.1,de;Q=1.0"] {
            assert!(speaks("de", header), "{header}");
        }
        for header in ["", "*", "den", "fr,de;q=0.8", "de;q=x", "é"] {
            assert!(!speaks("de", header), "{header}");
        }
        assert!(!speaks("de-AT", "de"));
    }

    #[test]
    fn a_rule_is_covered_only_if_no_visitor_is_left_for_it() {
        for (wide, narrow) in [
            (json!({"system": ["iOS", "Android"]}), json!({"system": ["iOS"], "country": ["SE"]})),
            (json!({"language": ["de"]}), json!({"language": ["de-AT", "de-CH"]})),
            (json!({"network": ["10.0.0.0/8"]}), json!({"network": ["10.1.2.3"]})),
            (json!({"query": {"a": null}}), json!({"query": {"a": "1"}})),
            (json!({"from": "2030-01-01T00:00:00Z"}), json!({"from": "2031-01-01T00:00:00Z"})),
            (json!({"until": "2031-01-01T00:00:00Z"}), json!({"until": "2030-01-01T00:00:00Z"})),
        ] {
            let (wide, narrow) = (when(wide), when(narrow));
            assert!(wide.covers(&narrow) && !narrow.covers(&wide), "{wide:?}");
        }
        assert!(when(json!({"system": ["iOS"], "device": ["desktop"]})).contradicts_itself());
        assert!(!when(json!({"system": ["iOS", "Windows"], "device": ["desktop"]})).contradicts_itself());
    }
}
