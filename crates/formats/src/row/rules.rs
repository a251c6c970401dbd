//! Other shorteners' rules, as ours.

use std::collections::BTreeMap;

use linkwren_domain::{
    Error, Result,
    links::{
        Destination,
        routing::{Conditions, MAX_RULES, Routing, Rule},
    },
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::RowReader;
use crate::{columns::Field, shlink, values::is_set};

const COLUMNS: [Field; 5] =
    [Field::ShlinkRules, Field::DeviceUrls, Field::IosUrl, Field::AndroidUrl, Field::CountryUrls];

fn refuse(cause: &str) -> Error {
    Error::invalid("rules", cause)
}

/// PHP writes an empty object as a list.
fn parse<T: DeserializeOwned + Default>(cell: &str) -> Result<T> {
    match is_set(cell) && cell != "[]" {
        true => serde_json::from_str(cell).map_err(|_| refuse("They cannot be read.")),
        false => Ok(T::default()),
    }
}

impl RowReader {
    /// `None` if the file has no column for them. An error says why the link must come in without.
    pub(super) fn foreign_rules(&self, cells: &[String]) -> Result<Option<Vec<Rule>>, String> {
        let cell = |field: Field| self.text(cells, field);
        if is_set(cell(Field::HasRules)) && cell(Field::ShlinkRules).is_empty() {
            return Err("its rules are not in the file".to_owned());
        }
        let rules = COLUMNS.iter().any(|field| self.columns.has(*field)).then(|| self.convert(cells)).transpose();
        let rules = if is_set(cell(Field::TestVariants)) { Err(refuse("It has an A/B test.")) } else { rules };
        rules.map_err(|error| format!("its rules cannot be kept. {}", error.message.trim_end_matches('.')))
    }

    fn convert(&self, cells: &[String]) -> Result<Vec<Rule>> {
        let cell = |field: Field| self.text(cells, field);
        let listed: Vec<Value> = parse(cell(Field::ShlinkRules))?;
        let mut rules = listed.iter().map(|rule| shlink::rule(rule, &self.zone)).collect::<Result<Vec<Rule>>>()?;
        // In Shlink, such a rule takes nobody.
        rules.retain(|rule| rule.when != Conditions::default());
        rules.extend(shlink::by_device(&parse(cell(Field::DeviceUrls))?)?);
        // In the order in which Dub tries them.
        for (system, url) in [("iOS", cell(Field::IosUrl)), ("Android", cell(Field::AndroidUrl))] {
            let when = Conditions { system: Some(vec![system.to_owned()]), ..Conditions::default() };
            rules.extend(is_set(url).then(|| Rule { when, long_url: url.to_owned() }));
        }
        for (country, long_url) in parse::<BTreeMap<String, String>>(cell(Field::CountryUrls))? {
            rules.push(Rule { when: Conditions { country: Some(vec![country]), ..Conditions::default() }, long_url });
        }
        if rules.len() > MAX_RULES {
            return Err(refuse(&format!("It has more than {MAX_RULES}.")));
        }
        for rule in &rules {
            rule.when.clone().checked()?;
            Destination::parse(&rule.long_url)?;
        }
        let routing = Routing { rules, ..Routing::default() };
        routing.require_small().map(|()| routing.rules)
    }
}
