//! Visitors who stand for those that a link's rules name.

use std::sync::LazyLock;

use jiff::Timestamp;
use linkwren_domain::{
    links::routing::{Conditions, Routing, Visit},
    user_agent::Person,
};
use url::form_urlencoded::Serializer;

/// For one link.
const MOST: usize = 60;
const WEBKIT: &str = "AppleWebKit/537.36 (KHTML, like Gecko)";

/// Each platform's common browsers. The first is the visitor whom no rule names.
static AGENTS: LazyLock<Vec<(String, Person)>> = LazyLock::new(|| {
    let mut agents = Vec::new();
    let safari = |platform: &str, marks: &str| {
        format!("({platform}) AppleWebKit/605.1.15 (KHTML, like Gecko) {marks} Safari/604.1")
    };
    for (platform, mobile) in [
        ("Windows NT 10.0; Win64; x64", ""),
        ("Macintosh; Intel Mac OS X 10_15_7", ""),
        ("X11; Linux x86_64", ""),
        ("X11; CrOS x86_64 14541.0.0", ""),
        ("Linux; Android 14; K", "Mobile "),
        ("Linux; Android 14; K", ""),
    ] {
        for mark in ["", " Edg/130.0.0.0", " OPR/115.0.0.0", " SamsungBrowser/27.0", " Vivaldi/7.0"] {
            agents.push(format!("({platform}) {WEBKIT} Chrome/130.0.0.0 {mobile}Safari/537.36{mark}"));
        }
        agents.push(format!("({platform}; {mobile}rv:132.0) Gecko/20100101 Firefox/132.0"));
    }
    agents.push(safari("Macintosh; Intel Mac OS X 10_15_7", "Version/18.0"));
    for platform in ["iPhone; CPU iPhone OS 18_0 like Mac OS X", "iPad; CPU OS 18_0 like Mac OS X"] {
        for browser in ["Version/18.0", "CriOS/130.0", "FxiOS/132.0", "EdgiOS/130.0"] {
            agents.push(safari(platform, &format!("{browser} Mobile/15E148")));
        }
    }
    agents.into_iter().map(|agent| (format!("Mozilla/5.0 {agent}"), Person::read(&agent.to_lowercase()))).collect()
});

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Visitor {
    pub user_agent: &'static str,
    person: Person,
    pub language: String,
    pub query: String,
}

impl Visitor {
    pub fn visit(&self, now: Timestamp) -> Visit<'_> {
        Visit::new(self.person, &self.language, &self.query, now)
    }

    pub fn describe(&self) -> String {
        let Person { browser, system, .. } = self.person;
        let language = if self.language.is_empty() { String::new() } else { format!(" in {}", self.language) };
        format!("{browser} on {system}{language}{}{}", if self.query.is_empty() { "" } else { " with ?" }, self.query)
    }
}

/// One for each device, system, browser and language of the rule. `None` for one that no agent here stands for.
fn named_by(when: &Conditions) -> Vec<Option<Visitor>> {
    let lists = [&when.device, &when.system, &when.browser];
    let pairs = when.query.iter().flatten().map(|(name, value)| (name, value.as_deref().unwrap_or("1")));
    let query = Serializer::new(String::new()).extend_pairs(pairs).finish();
    let visitor = |wanted: Option<(usize, &String)>, language: Option<&String>| {
        let (user_agent, person) = AGENTS.iter().find(|(_, person)| {
            let names = [person.device, person.system, person.browser];
            std::iter::zip(lists, names)
                .all(|(list, name)| list.as_ref().is_none_or(|list| list.iter().any(|it| it == name)))
                && wanted.is_none_or(|(at, name)| names[at] == name)
        })?;
        Some(Visitor {
            user_agent,
            person: *person,
            language: language.cloned().unwrap_or_default(),
            query: query.clone(),
        })
    };
    let languages = || when.language.iter().flatten();
    let names = lists.into_iter().enumerate().flat_map(|(at, list)| list.iter().flatten().map(move |name| (at, name)));
    let by_name = names.map(Some).chain([None]).map(|wanted| visitor(wanted, languages().next()));
    by_name.chain(languages().map(|language| visitor(None, Some(language)))).collect()
}

/// With whether they stand for all. No request can come from another place or time.
pub(super) fn visitors_of(routing: &Routing, now: Timestamp) -> (Vec<Visitor>, bool) {
    let (mut visitors, mut is_all) = (Vec::from_iter(named_by(&Conditions::default()).into_iter().flatten()), true);
    for when in routing.rules.iter().map(|rule| &rule.when) {
        is_all &= when.country.is_none() && when.network.is_none();
        is_all &= when.from.is_none_or(|from| from <= now) && when.until.is_none_or(|until| now < until);
        for visitor in named_by(when) {
            match visitor {
                Some(visitor) if visitors.contains(&visitor) => {}
                Some(visitor) if visitors.len() < MOST => visitors.push(visitor),
                _ => is_all = false,
            }
        }
    }
    (visitors, is_all)
}
