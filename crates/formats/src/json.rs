//! Streams the items of a JSON list: a bare one, one under a key such as `data`, or one object on each line.

use std::{
    cell::Cell,
    fmt,
    io::{self, BufRead, Read},
    ops::ControlFlow,
};

use linkwren_domain::Result;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::record::{MAX_KEY, Place, unreadable};

const LISTS: [&str; 6] = ["data", "items", "links", "results", "shortUrls", "urls"];
/// Lists and objects that stay JSON.
const NESTED: [&str; 5] = ["rules", "split", "redirectRules", "geo", "deviceLongUrls"];
const MAX_ITEM: usize = 1 << 20;

/// An item's values as text, by key. Those of an object inside it are named after both keys.
pub(crate) type Fields = Vec<(String, String)>;

#[derive(Default)]
struct Position {
    line_feeds: Cell<u64>,
    in_item: Cell<usize>,
}

struct Counted<'a, R>(R, &'a Position);

impl<R: BufRead> Read for Counted<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let (length, Position { line_feeds, in_item }) = (self.0.read(into)?, self.1);
        line_feeds.update(|count| count + into[..length].iter().filter(|byte| **byte == b'\n').count() as u64);
        in_item.update(|bytes| bytes + length);
        if in_item.get() > MAX_ITEM { Err(io::Error::other("one item is larger than 1 MiB")) } else { Ok(length) }
    }
}

/// How much of an API's list a file holds, by the API's own words.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    pub items: u64,
    pub total: Option<u64>,
    /// The last page in the file points to another.
    pub goes_on: bool,
}

impl Extent {
    /// Takes in what stands beside a list.
    fn note(&mut self, beside: &Value) {
        let find = |places: [&str; 3]| places.into_iter().find_map(|place| beside.pointer(place));
        let total = find(["/total", "/pagination/totalItems", "/pagination/total"]);
        self.total = self.total.max(total.and_then(Value::as_u64));
        if let Some(next) = find(["/next_cursor", "/pagination/next", "/next"]) {
            self.goes_on = next.as_str().is_some_and(|next| !next.is_empty());
        }
    }
}

struct Walk<'a> {
    position: &'a Position,
    extent: Extent,
    stopped: bool,
    each: &'a mut dyn FnMut(Place, Fields) -> ControlFlow<()>,
}

fn text(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(items) => items.into_iter().map(text).collect::<Vec<String>>().join("|"),
        // As Dub gives a tag.
        Value::Object(mut object) => object.remove("name").map(text).unwrap_or_default(),
        value => value.to_string(),
    }
}

pub(crate) fn fields(item: Value) -> Fields {
    let Value::Object(object) = item else { return vec![("url".to_owned(), text(item))] };
    let mut fields = Fields::new();
    for (key, value) in object {
        match value {
            Value::Array(_) | Value::Object(_) if NESTED.contains(&key.as_str()) => {
                fields.push((key, value.to_string()))
            }
            Value::Array(variants) if key == "testVariants" => fields.push((key, variants.len().to_string())),
            Value::Object(inner) => {
                // The key is repeated for each value, so a long one is cut.
                let key = &key[..key.ceil_char_boundary(MAX_KEY)];
                fields.extend(inner.into_iter().map(|(sub, value)| (format!("{key} {sub}"), text(value))))
            }
            value => fields.push((key, text(value))),
        }
    }
    fields
}

impl Walk<'_> {
    fn line(&self) -> u64 {
        self.position.line_feeds.get() + 1
    }

    fn emit<E: Error>(&mut self, line: u64, item: Value) -> Result<(), E> {
        self.position.in_item.set(0);
        self.extent.items += 1;
        self.stopped = (self.each)(Place { line, item: Some(self.extent.items) }, fields(item)).is_break();
        if self.stopped { Err(E::custom("stopped")) } else { Ok(()) }
    }
}

/// An element of the list.
struct Item<'a, 'w>(&'a mut Walk<'w>);

impl<'de> DeserializeSeed<'de> for Item<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let line = self.0.line();
        self.0.emit(line, serde::Deserialize::deserialize(deserializer)?)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of links")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(Item(self))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (line, mut object, mut has_list) = (self.line(), Map::new(), false);
        while let Some(key) = map.next_key::<String>()? {
            if LISTS.contains(&key.as_str()) {
                has_list = true;
                map.next_value_seed(&mut *self)?;
            } else {
                object.insert(key, map.next_value()?);
            }
        }
        if !has_list {
            return self.emit(line, Value::Object(object));
        }
        self.extent.note(&Value::Object(object));
        Ok(())
    }
}

pub(crate) fn read(text: impl BufRead, each: &mut dyn FnMut(Place, Fields) -> ControlFlow<()>) -> Result<Extent> {
    let position = Position::default();
    let mut walk = Walk { position: &position, extent: Extent::default(), stopped: false, each };
    let mut deserializer = serde_json::Deserializer::from_reader(Counted(text, &position));
    // Pages of an API that were saved one after another are one list.
    while deserializer.end().is_err() {
        match (&mut walk).deserialize(&mut deserializer) {
            Err(_) if walk.stopped => break,
            outcome => outcome.map_err(|error| unreadable(format!("its JSON is damaged: {error}")))?,
        }
    }
    Ok(walk.extent)
}
