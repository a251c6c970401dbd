//! A request's query and body. Shlink reads numbers and switches from text too, and ignores fields that it does not know.

use std::sync::Arc;

use axum::body::Bytes;
use jiff::{Timestamp, tz::TimeZone};
use linkwren_domain::{Error, ErrorKind, Result, accounts::Actor};
use linkwren_services::Services;
pub use linkwren_services::shlink::{time, written};
use serde_json::{Map, Value};
use url::form_urlencoded;

use crate::api::form;

pub struct Call {
    pub services: Arc<Services>,
    pub actor: Actor,
    /// The workspace's, which stands for Shlink's default domain.
    pub default_host: String,
    pub query: Query,
    pub fields: Fields,
}

/// The name of the list, if this is `NAME[]` or `NAME[3]`.
fn list_name(name: &str) -> Option<&str> {
    Some(name.strip_suffix(']')?.split_once('[')?.0)
}

pub struct Query(Vec<(String, String)>);

impl Query {
    pub fn parse(query: &str) -> Self {
        Self(form_urlencoded::parse(query.as_bytes()).into_owned().collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| own == name)
    }

    /// A blank one is left out.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.has(name) && !matches!(self.get(name), Some("false" | "0"))
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        self.0.iter().filter(|(own, _)| list_name(own).unwrap_or(own) == name).map(|(_, value)| value.clone()).collect()
    }

    pub fn time(&self, name: &str, zone: &TimeZone) -> Result<Option<Timestamp>> {
        self.get(name).map(|text| time(name, text, zone)).transpose()
    }

    /// One of `fields`, and whether it ascends.
    pub fn order<T: Copy>(&self, fields: &[(&str, T)]) -> Result<Option<(T, bool)>> {
        let Some(asked) = self.get("orderBy") else { return Ok(None) };
        let (name, direction) = asked.split_once('-').unwrap_or((asked, "ASC"));
        let found = fields.iter().find(|(own, _)| *own == name && ["ASC", "DESC"].contains(&direction));
        let names = || Vec::from_iter(fields.iter().map(|(name, _)| *name)).join(", ");
        let refusal = || Error::invalid("orderBy", format!("Order by one of {}, followed by -ASC or -DESC.", names()));
        found.map(|(_, field)| Some((*field, direction == "ASC"))).ok_or_else(refusal)
    }
}

/// Each reader gives `None` for a field that is left out, and `Some(None)` for a null or a blank.
#[derive(Default)]
pub struct Fields(pub Map<String, Value>);

impl Fields {
    fn of_form(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut fields = Map::new();
        for (name, value) in pairs {
            // A field of a field, such as `deviceLongUrls[ios]`, is then refused as a list.
            match list_name(&name).map(|list| fields.entry(list).or_insert(Value::Array(Vec::new()))) {
                Some(Value::Array(items)) => items.push(value.into()),
                _ => drop(fields.insert(name, value.into())),
            }
        }
        Self(fields)
    }

    pub async fn parse(content_type: &str, body: Bytes) -> Result<Self> {
        let is_form =
            ["application/x-www-form-urlencoded", "multipart/"].iter().any(|kind| content_type.starts_with(kind));
        // `curl -d` calls JSON a form.
        if body.is_empty() || (is_form && !body.trim_ascii().starts_with(b"{")) {
            return form::fields(content_type, body).await.map(Self::of_form);
        }
        let unreadable = |error: serde_json::Error| {
            Error::new(ErrorKind::Unreadable, format!("The body must be a JSON object: {error}."))
        };
        serde_json::from_slice(&body).map(Self).map_err(unreadable)
    }

    pub fn text(&self, name: &str) -> Result<Option<Option<String>>> {
        let text = |value: &Value| match value {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
            Value::Number(_) | Value::Bool(_) => Ok(Some(value.to_string())),
            _ => Err(Error::invalid(name, format!("Give {name} as one value."))),
        };
        self.0.get(name).map(text).transpose()
    }

    pub fn required(&self, name: &str) -> Result<String> {
        self.text(name)?.flatten().ok_or_else(|| Error::invalid(name, format!("Give {name}.")))
    }

    pub fn parsed<T>(&self, name: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<Option<T>>> {
        self.text(name)?.map(|text| text.as_deref().map(parse).transpose()).transpose()
    }

    pub fn switch(&self, name: &str) -> Result<Option<bool>> {
        let parse = |text: &str| match text {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err(Error::invalid(name, format!("Give {name} as true or false."))),
        };
        Ok(self.parsed(name, parse)?.flatten())
    }

    /// A null is an empty list.
    pub fn list<T>(&self, name: &str, read: impl Fn(&Value) -> Option<T>) -> Result<Option<Vec<T>>> {
        let items = |value: &Value| match value {
            Value::Null => Some(Vec::new()),
            _ => value.as_array()?.iter().map(&read).collect(),
        };
        let refusal = || Error::invalid(name, format!("{name} is not a list of the right kind."));
        self.0.get(name).map(|value| items(value).ok_or_else(refusal)).transpose()
    }
}
