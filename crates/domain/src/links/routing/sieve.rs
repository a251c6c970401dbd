//! A few bytes for each rule, by which most of those that cannot hold are passed over unread. Rules are scattered over
//! memory, and fetching them from there was most of their cost.

use super::{Routing, conditions::Conditions, visit::Visit};
use crate::user_agent::UNKNOWN;

/// One bit for each name of a device, a system, a browser, a country, a language and a query parameter.
type Masks = [u32; 6];
const COUNTRY: usize = 3;
const LANGUAGE: usize = 4;
const QUERY: usize = 5;
/// Every visitor has it, and so does a rule that does not ask.
const ANY: u32 = 1;

fn bit(name: &str) -> u32 {
    2 << (name.bytes().fold(0, |hash: u32, byte| hash.wrapping_mul(37).wrapping_add(u32::from(byte | 0x20))) % 31)
}

fn language_bit(tag: &str) -> u32 {
    bit(tag.split('-').next().unwrap_or_default())
}

fn masks(when: &Conditions) -> Masks {
    let mask = |names: &Option<Vec<String>>, bit: fn(&str) -> u32| {
        names.as_ref().map_or(ANY, |names| names.iter().fold(0, |mask, name| mask | bit(name)))
    };
    let [device, system, browser, country] =
        [&when.device, &when.system, &when.browser, &when.country].map(|names| mask(names, bit));
    let query = when.query.iter().flatten().next().map_or(ANY, |(name, _)| bit(name));
    [device, system, browser, country, mask(&when.language, language_bit), query]
}

#[derive(Default)]
pub struct Sieve {
    rules: Box<[Masks]>,
    /// What any rule asks about.
    asked: [bool; 6],
}

impl Sieve {
    pub fn of(routing: &Routing) -> Self {
        let rules: Box<[Masks]> = routing.rules.iter().take(u64::BITS as usize).map(|rule| masks(&rule.when)).collect();
        Self { asked: std::array::from_fn(|at| rules.iter().any(|masks| masks[at] != ANY)), rules }
    }

    pub fn asks_country(&self) -> bool {
        self.asked[COUNTRY]
    }

    /// For [`Visit::ruled_out`].
    pub fn rule_out(&self, visit: &Visit<'_>) -> u64 {
        let person = visit.person;
        let mut has = [person.device, person.system, person.browser, visit.country.unwrap_or(UNKNOWN), "", ""].map(bit);
        if self.asked[LANGUAGE] {
            has[LANGUAGE] = visit.languages().iter().fold(0, |mask, tag| mask | language_bit(tag));
        }
        if self.asked[QUERY] {
            has[QUERY] = visit.pairs().iter().fold(0, |mask, (name, _)| mask | bit(name));
        }
        let cannot_hold = |masks: &Masks| std::iter::zip(masks, has).any(|(wanted, has)| wanted & (has | ANY) == 0);
        self.rules.iter().rev().fold(0, |out, masks| out << 1 | u64::from(cannot_hold(masks)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::user_agent::Person;

    #[test]
    fn it_passes_over_only_rules_that_do_not_hold() {
        let conditions = [
            r#"{"system": ["iOS", "Linux"], "country": ["SE"]}"#,
            r#"{"device": ["tablet"]}"#,
            r#"{"language": ["DE", "pt-BR"]}"#,
            r#"{"query": {"a b": null, "c": "1"}}"#,
            r#"{"country": ["unknown"]}"#,
        ];
        let rules = conditions.map(|when| format!(r#"{{"when": {when}, "long_url": ""}}"#)).join(",");
        let routing: Routing = serde_json::from_str(&format!(r#"{{"rules": [{rules}]}}"#)).unwrap();
        for (agent, country, languages, query, expected) in [
            ("iphone", Some("SE"), "de-AT", "c=1&a+b", 0b10010),
            ("ipad", None, "en, pt-br", "", 0b01001),
            ("windows nt", Some("SE"), "", "c=1", 0b11111),
        ] {
            let mut visit = Visit::new(Person::read(agent), languages, query, jiff::Timestamp::UNIX_EPOCH);
            visit.country = country;
            let failing = routing.rules.iter().rev().fold(0, |out, rule| out << 1 | u64::from(!rule.when.hold(&visit)));
            assert_eq!([Sieve::of(&routing).rule_out(&visit), failing], [expected; 2], "{agent}");
        }
    }
}
