//! A shortener's API on one side, and the bundle that is written on the other.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
};

use linkwren_domain::{Error, ErrorKind, Result, text::grouped};
use linkwren_formats::bundle::{End, Entry};
use reqwest::{
    Method, RequestBuilder, StatusCode,
    header::{ACCEPT, LOCATION},
};
use serde_json::Value;
use url::form_urlencoded::Serializer;

use crate::{
    files::{Outlet, failed, run_blocking},
    imports::old_server::OldServer,
    outbound::read_any_body,
};

const MAX_ANSWER_MIB: usize = 16;
const MAX_LINKS: usize = 5_000_000;
const MAX_NOTES: usize = 20;
/// Stands for a page, or a redirect to one.
const NOT_JSON: StatusCode = StatusCode::NOT_ACCEPTABLE;

/// A piece of the bundle, with how many of how many links have come.
pub struct Fetched {
    pub bytes: Vec<u8>,
    pub links: u64,
    pub total: u64,
}

pub(super) type Query<'a> = &'a [(&'a str, &'a str)];

pub(super) struct Source {
    name: &'static str,
    pub server: OldServer,
    key: String,
    outlet: Outlet<Fetched>,
    bytes: Vec<u8>,
    /// Pages shift while links are being made there.
    seen: (HashSet<u64>, RandomState),
    end: End,
}

/// PHP gives some as text.
pub(super) fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

impl Source {
    pub fn new(name: &'static str, server: OldServer, key: String, outlet: Outlet<Fetched>) -> Self {
        Self { name, server, key, outlet, bytes: Vec::new(), seen: Default::default(), end: End::default() }
    }

    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        let host = self.server.url.host_str().unwrap_or_default();
        Error::new(ErrorKind::Unreadable, format!("{} at {host} cannot be read: {cause}.", self.name))
    }

    pub fn unexpected(&self) -> Error {
        self.fault(format!("its answer is not that of {}'s API. Check the address", self.name))
    }

    /// An error has the status of a refusal.
    pub async fn try_get(&mut self, path: &str, query: Query<'_>) -> Result<Result<Value, StatusCode>> {
        let (key, query) = (self.key.clone(), Serializer::new(String::new()).extend_pairs(query).finish());
        self.ask(Method::GET, &format!("{path}?{query}"), |request| request.header("x-api-key", &key)).await
    }

    pub async fn get(&mut self, path: &str, query: Query<'_>) -> Result<Value> {
        self.try_get(path, query).await?.map_err(|status| self.refusal(status))
    }

    /// The key is a field of the form, under this name.
    pub async fn post(&mut self, path: &str, key_name: &str, form: Query<'_>) -> Result<Value> {
        let form = Serializer::new(String::new()).extend_pairs(form).append_pair(key_name, &self.key).finish();
        let fill = |request: RequestBuilder| {
            request.header("content-type", "application/x-www-form-urlencoded").body(form.clone())
        };
        self.ask(Method::POST, path, fill).await?.map_err(|status| self.refusal(status))
    }

    pub fn refusal(&self, status: StatusCode) -> Error {
        match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => self.fault("it does not accept the key"),
            StatusCode::NOT_FOUND | NOT_JSON => self.unexpected(),
            _ => self.fault(format!("it answered {status}")),
        }
    }

    async fn ask(
        &mut self,
        method: Method,
        path: &str,
        prepare: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Result<Value, StatusCode>> {
        let url = self.server.url.join(path).map_err(failed)?;
        let answer =
            self.server.send(method, &url, |request| prepare(request.header(ACCEPT, "application/json"))).await;
        let answer = answer.map_err(|error| self.fault(error.explained()))?;
        let (status, location) = (answer.status(), answer.headers().get(LOCATION).and_then(|to| to.to_str().ok()));
        match location.and_then(|to| url.join(to).ok()).filter(|to| to.origin() != url.origin()) {
            Some(to) if status.is_redirection() => {
                return Err(
                    self.fault(format!("it redirects to {}. Check the address", to.origin().ascii_serialization()))
                );
            }
            _ if status.is_redirection() => return Ok(Err(NOT_JSON)),
            _ if !status.is_success() => return Ok(Err(status)),
            _ => {}
        }
        let body = read_any_body(answer, MAX_ANSWER_MIB).await.map_err(|error| self.fault(error))?;
        let json = run_blocking(move || Ok(serde_json::from_slice(&body).ok())).await?;
        Ok(json.ok_or(NOT_JSON))
    }

    /// Those of a page that have not come before, by these of their fields. `total` is of all pages.
    pub fn new_links(&mut self, page: Option<Vec<Value>>, total: &Value, identity: &[&str]) -> Result<Vec<Value>> {
        let (mut page, total) = page.zip(number(total)).ok_or_else(|| self.unexpected())?;
        if !page.iter().all(|link| link[identity[0]].is_string()) {
            return Err(self.unexpected());
        }
        let (seen, hasher) = &mut self.seen;
        page.retain(|link| seen.insert(hasher.hash_one(Vec::from_iter(identity.iter().map(|field| &link[field])))));
        // If one is deleted there meanwhile, another may slip between two pages.
        self.end.links = self.end.links.max(total);
        match self.seen.0.len() > MAX_LINKS {
            true => Err(self.fault(format!("it has more than {} links", grouped(MAX_LINKS as u64)))),
            false => Ok(page),
        }
    }

    pub fn has_all(&self) -> bool {
        self.seen.0.len() as u64 >= self.end.links
    }

    pub fn is_past_end(&self, offset: usize) -> bool {
        offset as u64 >= self.end.links.min(MAX_LINKS as u64)
    }

    pub fn note(&mut self, note: String) {
        self.end.notes.extend((self.end.notes.len() < MAX_NOTES).then_some(note));
    }

    pub fn write(&mut self, entry: Entry) {
        entry.write(&mut self.bytes);
    }

    /// `pending` of the links that have come are not written yet.
    pub async fn flush(&mut self, pending: usize) -> Result<()> {
        let (bytes, links) = (std::mem::take(&mut self.bytes), (self.seen.0.len() - pending) as u64);
        self.outlet.send(Fetched { bytes, links, total: self.end.links.max(links) }).await
    }

    pub async fn finish(mut self) -> Result<()> {
        self.write(Entry::End(self.end.clone()));
        self.flush(0).await
    }
}
