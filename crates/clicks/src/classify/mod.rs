//! Tells people from machines, and reads a person's device, browser and system from the user agent.

mod machines;

use std::sync::Arc;

use linkwren_domain::user_agent::Person;
use quick_cache::unsync::Cache;

pub(crate) use self::machines::Machine;
use crate::event::Event;

const AGENTS_REMEMBERED: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Visitor {
    Person(Person),
    Machine(Machine),
}

pub(crate) struct Classifier(Cache<Arc<str>, Visitor>);

impl Classifier {
    pub fn new() -> Self {
        Self(Cache::new(AGENTS_REMEMBERED))
    }

    pub fn classify(&mut self, event: &Event) -> Visitor {
        let by_agent = self.0.get(&event.user_agent).copied().unwrap_or_else(|| {
            let visitor = by_user_agent(&event.user_agent);
            self.0.insert(event.user_agent.clone(), visitor);
            visitor
        });
        match by_agent {
            Visitor::Person(_) if event.prefetch => Visitor::Machine(Machine::Preview),
            Visitor::Person(_) if event.crawler_range || event.scanning => Visitor::Machine(Machine::Crawler),
            Visitor::Person(_) if event.head => Visitor::Machine(Machine::Tool),
            visitor => visitor,
        }
    }
}

/// What the agent would be if it were a person's, and whether it is a machine's.
pub(crate) fn read_agent(agent: &str) -> (Person, bool) {
    let agent = agent.trim().to_ascii_lowercase();
    (Person::read(&agent), machines::detect(&agent).is_some())
}

fn by_user_agent(agent: &str) -> Visitor {
    let agent = agent.trim().to_ascii_lowercase();
    machines::detect(&agent).map_or_else(|| Visitor::Person(Person::read(&agent)), Visitor::Machine)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn user_agents_are_read_as_labelled() {
        for line in include_str!("examples.tsv").lines().filter(|line| !line.starts_with('#')) {
            let (label, agent) = line.split_once('\t').unwrap();
            let read = match by_user_agent(agent) {
                Visitor::Machine(kind) => kind.to_string(),
                Visitor::Person(person) => format!("{}/{}/{}", person.device, person.system, person.browser),
            };
            assert_eq!(read, label, "{agent}");
        }
    }
}
