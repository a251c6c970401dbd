//! Reads some links' clicks back from the archive, one by one, without what could tell one visitor from another.

use std::{
    collections::{HashMap, VecDeque},
    io::Cursor,
};

use bytes::Bytes;
use jiff::civil::Date;
use linkwren_domain::{
    analytics::{Filters, SingleClick},
    ids::{DomainId, LinkId},
};

use super::files::{Archive, ArchiveFile, EventReader};
use crate::{
    classify::{Classifier, Visitor, read_agent},
    error::{ClickError, Result},
    event::{Event, SeenEvents},
    rollup::Click,
};

const EVENTS_AT_ONCE: usize = 10_000;

struct Selector {
    links: HashMap<LinkId, DomainId>,
    filters: Filters,
    classifier: Classifier,
    seen: SeenEvents,
}

impl Selector {
    /// Filters leave out all machines, as they do in the figures.
    fn select(&mut self, event: &Event) -> Option<SingleClick> {
        let domain = *self.links.get(&event.link_id)?;
        self.seen.is_new(event.id).then_some(())?;
        let visitor = self.classifier.classify(event);
        let (person, bot_kind) = match visitor {
            Visitor::Person(person) => (person, None),
            Visitor::Machine(kind) => (self.filters.is_empty().then(|| read_agent("").0)?, Some(kind.to_string())),
        };
        let names = Click::of(event, visitor, 0).names(person);
        let passes = self.filters.iter().all(|(dimension, name)| names[dimension as usize] == name);
        passes.then(|| SingleClick {
            time: event.time,
            domain,
            code: event.code.to_string(),
            bot_kind,
            user_agent: event.user_agent.clone(),
            names: names.map(str::to_owned),
        })
    }
}

pub struct SingleClicks {
    archive: Archive,
    files: VecDeque<(Date, ArchiveFile)>,
    day: Date,
    reader: Option<EventReader<Cursor<Bytes>>>,
    /// It is away while a thread reads.
    selector: Option<Selector>,
}

impl SingleClicks {
    pub async fn open(
        archive: Archive,
        wants_day: impl Fn(Date) -> bool,
        links: HashMap<LinkId, DomainId>,
        filters: Filters,
    ) -> Result<Self> {
        let mut files = VecDeque::new();
        for day in archive.days().await?.into_iter().filter(|day| wants_day(*day) && !links.is_empty()) {
            files.extend(archive.files(day).await?.into_iter().map(|file| (day, file)));
        }
        let selector = Selector { links, filters, classifier: Classifier::new(), seen: SeenEvents::default() };
        Ok(Self { archive, files, day: Date::MIN, reader: None, selector: Some(selector) })
    }

    /// Of those that remain.
    pub fn first_day(&self) -> Option<Date> {
        self.files.front().map(|(day, _)| *day)
    }

    /// Those that remain to be looked through, whosever they are.
    pub fn events(&self) -> i64 {
        self.files.iter().map(|(_, file)| file.events()).sum()
    }

    /// The newest that are `wanted`, the very newest first. It stops at `most` of them, or after the file with which it
    /// has looked through `most_events`.
    pub async fn newest(
        mut self,
        wanted: impl Fn(&SingleClick) -> bool,
        most: usize,
        most_events: i64,
    ) -> Result<Vec<SingleClick>> {
        self.files.make_contiguous().reverse();
        let (mut found, mut events_left) = (Vec::<SingleClick>::new(), most_events);
        let keep_newest = |found: &mut Vec<SingleClick>| {
            found.sort_by_key(|click| std::cmp::Reverse(click.time));
            found.truncate(most);
        };
        while self.reader.is_some() || (found.len() < most && events_left > 0) {
            if self.reader.is_none() {
                events_left -= self.files.front().map_or(0, |(_, file)| file.events());
            }
            let Some(some) = self.next().await? else { break };
            found.extend(some.into_iter().filter(&wanted));
            if found.len() > 2 * most {
                keep_newest(&mut found);
            }
        }
        keep_newest(&mut found);
        Ok(found)
    }

    /// The next few, which may be none, or `None` at the end. A damaged file is an error, never a shorter export.
    pub async fn next(&mut self) -> Result<Option<Vec<SingleClick>>> {
        let Some(mut selector) = self.selector.take() else { return Ok(None) };
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => {
                let Some((day, file)) = self.files.pop_front() else { return Ok(None) };
                if std::mem::replace(&mut self.day, day) != day {
                    selector.seen = SeenEvents::default();
                }
                EventReader::new(Cursor::new(self.archive.fetch(&file).await?))?
            }
        };
        let work = tokio::task::spawn_blocking(move || {
            let mut clicks = Vec::new();
            for _ in 0..EVENTS_AT_ONCE {
                let Some(event) = reader.read()? else { return Ok((clicks, selector, None)) };
                clicks.extend(selector.select(&event));
            }
            std::io::Result::Ok((clicks, selector, Some(reader)))
        });
        let (clicks, selector, reader) = work.await.map_err(|error| ClickError::Other(error.to_string()))??;
        (self.selector, self.reader) = (Some(selector), reader);
        Ok(Some(clicks))
    }
}
