//! Comparing the old server's answers with ours, before visitors come here.

mod visitors;

use std::{sync::Arc, time::Duration};

use futures_util::stream::BoxStream;
use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::{ImportId, LinkId},
    imports::ImportRecord,
    links::{Link, LinkView, routing::Choice},
    urls::encode_path,
};
use reqwest::{
    Method, RequestBuilder, StatusCode, Version,
    header::{ACCEPT_LANGUAGE, HOST, LOCATION, USER_AGENT},
};
use url::Url;

use self::visitors::{Visitor, visitors_of};
use super::{Imports, old_server::OldServer};
use crate::{
    access::{Action, Resource, authorize},
    files::{Outlet, failed, produce},
};

const MOST_IMPORTS: usize = 100_000;

pub enum Comparison {
    /// With whether every kind of visitor that its rules name was tried.
    Same(bool),
    /// Asking would use up one of its clicks there.
    HasLimit,
    /// For each visitor who gets another answer, in words.
    Differs(Vec<String>),
}

pub struct Verified {
    pub short_url: String,
    pub comparison: Comparison,
}

/// Others write a query's escapes anew, and `#` or `?` with nothing after it may go.
fn is_same_url(theirs: &Url, ours: &str) -> bool {
    let parts = |url: &Url| {
        let pairs = Vec::from_iter(url.query_pairs().into_owned());
        (url.origin(), url.path().to_owned(), pairs, url.fragment().unwrap_or_default().to_owned())
    };
    Url::parse(ours).is_ok_and(|ours| parts(&ours) == parts(theirs))
}

/// Where this visitor may be sent from here. Their side of a split is not known, and nor is the place that the old
/// server takes this machine to be in.
fn our_destinations(link: &Link, visitor: &Visitor, now: Timestamp) -> Vec<String> {
    let (routing, mut urls) = (link.state.routing(), Vec::new());
    let places = routing.rules.iter().map(|rule| &rule.when).map(|when| {
        (when.country.iter().flatten().next(), when.network.iter().flatten().next().map(|it| it.first_address()))
    });
    for (country, address) in [(None, None)].into_iter().chain(places) {
        let mut visit = visitor.visit(now);
        (visit.country, visit.address) = (country.map(String::as_str), address);
        let Some(answer) = link.state.answer(link.original.as_deref(), &visit) else { continue };
        let sides = routing.split.iter().filter(|_| matches!(answer.choice, Choice::Side(_)));
        urls.extend([answer.url.to_string()].into_iter().chain(sides.map(|side| side.long_url.clone())));
    }
    urls
}

impl OldServer {
    /// Its status, and where it redirects to. `HEAD` comes first, which Shlink does not count as a visit.
    async fn answer_to(&mut self, link: &LinkView, visitor: &Visitor) -> Result<(StatusCode, Option<Url>)> {
        let mut url = self.url.clone();
        url.set_path(&encode_path(&link.code));
        url.set_query(Some(visitor.query.as_str()).filter(|query| !query.is_empty()));
        let prepare = |request: RequestBuilder| {
            let request =
                request.version(Version::HTTP_11).header(HOST, &link.hostname).header(USER_AGENT, visitor.user_agent);
            if visitor.language.is_empty() { request } else { request.header(ACCEPT_LANGUAGE, &visitor.language) }
        };
        let mut answer = self.send(Method::HEAD, &url, prepare).await;
        if answer.as_ref().is_ok_and(|it| [405, 501].contains(&it.status().as_u16())) {
            answer = self.send(Method::GET, &url, prepare).await;
        }
        let cause = |cause: String| {
            Error::unavailable(format!("The old server cannot be asked about {}: {cause}.", link.short_url))
        };
        let answer = answer.map_err(|error| cause(error.explained()))?;
        if answer.status() == StatusCode::TOO_MANY_REQUESTS {
            return Err(cause("it goes on answering 429. Choose a lower rate".to_owned()));
        }
        let location = answer.headers().get(LOCATION).filter(|_| answer.status().is_redirection());
        let printed = Url::parse(&link.short_url).map_err(failed)?;
        Ok((answer.status(), location.and_then(|to| printed.join(&String::from_utf8_lossy(to.as_bytes())).ok())))
    }

    /// `not_found` is where the link's domain sends those who ask for no link, as Shlink does for a closed one.
    async fn compare(&mut self, link: &LinkView, not_found: Option<&str>) -> Result<Comparison> {
        let (routing, now) = (link.state.routing(), Timestamp::now());
        if routing.max_clicks.is_some() {
            return Ok(Comparison::HasLimit);
        }
        let ((visitors, is_all), mut differences) = (visitors_of(routing, now), Vec::new());
        for visitor in &visitors {
            let ((status, to), ours) = (self.answer_to(link, visitor).await?, our_destinations(link, visitor, now));
            let obstacle = match link.state.closure(now) {
                Some(closure) if ours.is_empty() => Some(closure),
                _ if link.state.warns(now) => Some("shows a warning first".to_owned()),
                None if routing.password_hash.is_some() => Some("asks for a password".to_owned()),
                _ => None,
            };
            let is_page =
                |to: &Url| to.host_str() == Some(&link.hostname) || not_found.is_some_and(|it| is_same_url(to, it));
            let is_same = match (&obstacle, &to) {
                (None, to) => to.as_ref().is_some_and(|to| ours.iter().any(|ours| is_same_url(to, ours))),
                (Some(_), Some(to)) => is_page(to),
                // A page there is most likely one that asks for a password.
                (Some(_), None) => status.is_client_error() || (status.is_success() && !ours.is_empty()),
            };
            if !is_same {
                let there = to.map_or_else(
                    || format!("answers {}", status.as_u16()),
                    |to| format!("leads to {:.500}", to.as_str()),
                );
                let here = obstacle.unwrap_or_else(|| format!("leads to {}", ours.first().map_or("", String::as_str)));
                let who = if visitors.len() > 1 { format!("for {}, ", visitor.describe()) } else { String::new() };
                differences.push(format!("{who}there it {there}, and here it {here}"));
            }
        }
        Ok(if differences.is_empty() { Comparison::Same(is_all) } else { Comparison::Differs(differences) })
    }
}

impl Imports {
    /// Of one import, or of all that the actor's workspace has not undone. With how many links those made.
    pub async fn verify(
        self: &Arc<Self>,
        actor: &Actor,
        against: &str,
        only: Option<ImportId>,
        pause: Duration,
    ) -> Result<(u64, BoxStream<'static, Result<Verified>>)> {
        authorize(actor, Action::ImportWithoutLimits, Resource::Site)?;
        let server = OldServer::new(self.outbound.clone(), actor, against, pause)?;
        let mut records = match only {
            Some(id) => vec![self.record(actor, id).await?],
            None => self.store.read().await?.imports(actor.workspace.id, MOST_IMPORTS).await?,
        };
        records.retain(|record| only.is_some() || !record.is_undone());
        if records.is_empty() {
            return Err(Error::not_found("There is no import to verify."));
        }
        let (imports, links) = (self.clone(), records.iter().map(|record| record.links.unsigned_abs()).sum());
        Ok((links, produce(move |outlet| imports.verify_each(server, records, outlet))))
    }

    async fn verify_each(
        self: Arc<Self>,
        mut server: OldServer,
        records: Vec<ImportRecord>,
        outlet: Outlet<Verified>,
    ) -> Result<()> {
        let domains = self.links.domains.current().await?;
        for record in records.iter().rev() {
            let mut after = LinkId::NONE;
            loop {
                let mut conn = self.store.read().await?;
                let Some(run) = conn.next_run(record.id, after).await? else { break };
                let links = conn.links_by_id(&run.links()).await?;
                drop(conn);
                for link in links.into_iter().map(|link| self.config.view(link)) {
                    let not_found = domains.get(link.domain).and_then(|domain| domain.not_found_redirect.as_ref());
                    let comparison = server.compare(&link, not_found.map(|to| to.url.as_str())).await?;
                    outlet.send(Verified { short_url: link.short_url, comparison }).await?;
                }
                after = run.first;
            }
        }
        Ok(())
    }
}
