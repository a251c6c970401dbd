//! Answers many requests at once, as far as that takes nothing but memory.

use std::{iter::zip, time::Instant};

use linkwren_clicks::{Origin, RequestHead};
use linkwren_domain::{domains::DomainFile, links::code};

use crate::{answer::Answer, pages, router::Router};

/// A `GET` or `HEAD`, with what [`Router::answer`] is told of it.
pub struct Visit<'a> {
    pub host: &'a str,
    pub request: RequestHead<'a>,
    pub origin: Origin,
}

/// The path as a code, if it needs no decoding and can be neither a preview nor a file.
fn bare_code(path: &str) -> Option<&str> {
    let is_bare = |typed: &&str| typed.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_/".contains(&byte));
    path.strip_prefix('/').filter(is_bare).filter(|_| DomainFile::at(path).is_none())
}

impl Router {
    /// What [`Self::answer`] would say to each visit of a cached link without rules. Any other gets `None`, and at most
    /// its look-up is counted. `count_visit` gives the seconds for which a visitor over the limit must stay away.
    pub fn answer_remembered(
        &self,
        visits: &[Option<Visit<'_>>],
        count_visit: impl Fn(Origin) -> Option<u64>,
    ) -> Vec<Option<Answer>> {
        let (resolver, began) = (&self.resolver, Instant::now());
        // First, as the feed may replace the caches when it catches up.
        let is_fresh = resolver.feed_health.is_fresh();
        let (domains, caches) = (resolver.domains.load(), resolver.caches.load());
        let keys = Vec::from_iter(visits.iter().map(|visit| {
            let visit = visit.as_ref().filter(|_| is_fresh)?;
            let domain = domains.table.reached_by(visit.host);
            Some((visit, domain, code::key(domain.id, bare_code(visit.request.path)?)))
        }));
        // In a loop of their own, so that their reads of memory overlap.
        let mappings = Vec::from_iter(keys.iter().map(|key| caches.mapping(&key.as_ref()?.2)));
        mappings.iter().flatten().for_each(|mapping| caches.prefetch(mapping));
        let answers = Vec::from_iter(zip(keys, mappings).map(|(key, mapping)| {
            let ((visit, domain, key), mapping) = (key?, mapping?);
            let cached = caches.with_state(Some(mapping), &resolver.metrics, &resolver.feed_health);
            let link = resolver.servable(&key, cached)?;
            link.routed().is_none().then(|| match count_visit(visit.origin) {
                Some(seconds) => pages::too_many_requests(seconds).into(),
                None => self.follow(domain, link, visit.request, visit.origin, false),
            })
        }));
        let each = began.elapsed().checked_div(visits.len() as u32).unwrap_or_default();
        answers.iter().flatten().for_each(|answer| resolver.metrics.answered(answer.status(), each));
        resolver.metrics.batched.inc_by(answers.iter().flatten().count() as u64);
        answers
    }
}
