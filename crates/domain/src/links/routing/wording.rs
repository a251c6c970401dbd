//! Rules as sentences, for the dashboard and a link's history.

use jiff::Timestamp;

use super::{Conditions, Routing, Side};
use crate::countries;

fn either<T>(list: &Option<Vec<T>>, word: impl Fn(&T) -> String) -> Option<String> {
    let words: Vec<String> = list.iter().flatten().map(word).collect();
    let (last, others) = words.split_last()?;
    Some(if others.is_empty() { last.clone() } else { format!("{} or {last}", others.join(", ")) })
}

fn device(name: &String) -> String {
    match name.as_str() {
        "mobile" => "a phone".to_owned(),
        "desktop" => "a computer".to_owned(),
        "tablet" => "a tablet".to_owned(),
        "other" => "a TV or console".to_owned(),
        _ => format!("an {name} device"),
    }
}

impl Conditions {
    /// Whom it takes, as the subject of a sentence: "iOS in Sweden". `time` writes a moment.
    pub fn subject(&self, time: impl Fn(Timestamp) -> String) -> String {
        let known = |noun: &'static str| {
            move |name: &String| if name == "unknown" { format!("an unknown {noun}") } else { name.clone() }
        };
        let country = |code: &String| countries::name(code).unwrap_or("an unknown country").to_owned();
        let pair = |(name, value): (&String, &Option<String>)| {
            value.as_ref().map_or(name.clone(), |value| format!("{name}={value}"))
        };
        let query = self.query.as_ref().map(|query| query.iter().map(pair).collect::<Vec<String>>().join("&"));
        let clauses = [
            ("on ", either(&self.device, device)),
            ("using ", either(&self.browser, known("browser"))),
            ("in ", either(&self.country, country)),
            ("with the language ", either(&self.language, String::clone)),
            ("from the network ", either(&self.network, ToString::to_string)),
            ("with ?", query),
            ("from ", self.from.map(&time)),
            ("until ", self.until.map(&time)),
        ];
        let clauses = clauses.into_iter().filter_map(|(lead, words)| Some(format!(" {lead}{}", words?)));
        either(&self.system, known("system")).unwrap_or("Anyone".to_owned()) + &clauses.collect::<String>()
    }
}

impl Routing {
    /// A side's share, never rounded to all or nothing.
    pub fn percent(&self, side: &Side) -> String {
        match self.share(side) {
            ..1.0 => "under 1%".to_owned(),
            share if share > 99.0 => "over 99%".to_owned(),
            share => format!("{share:.0}%"),
        }
    }

    pub(in crate::links) fn rule_lines(&self) -> Vec<String> {
        let lines = self.rules.iter().zip(1..).map(|(rule, number)| {
            format!("{number}. {} goes to {}", rule.when.subject(|at| at.to_string()), rule.long_url)
        });
        lines.collect()
    }

    pub(in crate::links) fn side_lines(&self) -> Vec<String> {
        self.split.iter().map(|side| format!("{} (weight {})", side.long_url, side.weight)).collect()
    }
}
