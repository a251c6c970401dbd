//! The links that a row asks for, and writing those that are admitted.

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    accounts::Actor,
    domains::DomainTable,
    links::{
        Alias, Link, LinkFields, LinkInput, Verdict, code,
        routing::{Routing, RoutingInput},
    },
    urls::BaseUrls,
};
use linkwren_formats::{ImportedCode, ImportedLink, bundle::FOREIGN};
use linkwren_store::{ImportedFigures, Tx};

use super::{outcome::CodeOutcome, placement::domain_of, taken_codes::lookalikes, terms::Terms};
use crate::{
    access::require_domain_open, audit::AuditContext, links::ScreeningResult, moderation::edit_for,
    passwords::is_own_hash,
};

const LINK_COST: usize = 4;
const STATEMENT_COST: usize = 12;

/// A link that a row asks for.
pub(super) struct Candidate {
    /// Counted from the start of the file.
    pub row: usize,
    pub link: Link,
    /// Of its row. Only that one has the row's figures.
    pub is_first: bool,
    /// Its row says when it was made.
    pub is_dated: bool,
    /// Its workspace's link of that code, if the import may bring it up to date.
    pub existing: Option<Box<Link>>,
    /// False if its code is to be generated.
    pub is_named: bool,
    /// These two are its domain's.
    pub has_free_aliases: bool,
    pub falls_back: bool,
    /// Why its domain takes no link from this import, if it does not.
    pub barred: Option<String>,
    /// False for a link that can never open, which comes in only to keep its code.
    pub is_to_screen: bool,
    pub screened: ScreeningResult,
    /// `None` for as long as nothing stands in its way.
    pub outcome: Option<CodeOutcome>,
}

impl Candidate {
    /// Of writing it. A tag costs one, and so does a spelling to look for.
    pub fn cost(&self) -> usize {
        let statements = self.screened.statements() + usize::from(self.link.state.verdict.is_some());
        let parts =
            self.link.tags.len() + lookalikes(&self.link).len() + LINK_COST * self.link.state.routing().urls().count();
        if self.outcome.is_some() { 0 } else { LINK_COST + parts + STATEMENT_COST * statements }
    }
}

pub(super) fn parse_fields(imported: &ImportedLink, input: &LinkInput, urls: &BaseUrls) -> Result<LinkFields, String> {
    let mut fields = LinkFields::parse(input, urls).map_err(|error| error.message)?;
    if let Some(hash) = imported.password_hash.as_ref().filter(|_| fields.destination().is_some()) {
        is_own_hash(hash).then_some(()).ok_or("The password_hash is not one that Linkwren made.")?;
        fields.set_password_hash(hash.clone());
    }
    Ok(fields)
}

/// A link that can never open comes in without a destination, only to keep its code.
fn fields(imported: &ImportedLink, urls: &BaseUrls) -> Result<LinkFields, String> {
    let parse = |input: &LinkInput| parse_fields(imported, input, urls);
    let code_only = || {
        parse(&LinkInput { long_url: None, routing: RoutingInput::default(), locked: None, ..imported.input.clone() })
    };
    let has_code = !imported.codes.is_empty();
    match imported.deleted {
        true if has_code => code_only(),
        true => Err("The link was deleted, and the row has no code to keep.".to_owned()),
        // Its code must stay retired, whatever it led to.
        false if has_code && imported.verdict == Some(Verdict::TakenDown) => {
            parse(&imported.input).or_else(|_| code_only())
        }
        false => parse(&imported.input),
    }
}

/// One for each of the row's codes, or one whose code is to be generated.
pub(super) fn candidates_of(
    row: usize,
    imported: &ImportedLink,
    (urls, domains, terms): (&BaseUrls, &DomainTable, &Terms),
    (actor, owner): (&Actor, &Actor),
    is_trusted: bool,
) -> Result<Vec<Candidate>, String> {
    let (fields, now) = (fields(imported, urls)?, Timestamp::now());
    let candidate = |(nth, given): (usize, Option<&ImportedCode>)| {
        let mut link = fields.new_link(owner, imported.created_at.map_or(now, |created| created.min(now)));
        let default = match &terms.owners {
            Some(owners) => owners.assign(imported, &mut link).map(|()| domains.default_for(link.owner).id)?,
            None => terms.default_domain,
        };
        let domain = domain_of(domains, default, imported, (nth, given))?;
        let mut link = link.on(domain);
        if imported.forwards_query && imported.input.routing.forward_query.is_none() {
            link.state.set_routing(Routing { forward_query: true, ..link.state.routing().clone() });
        }
        link.state.disabled |= imported.loss().is_some();
        link.state.routing().require_small().map_err(|error| error.message)?;
        link.state.clicks_used = link.state.routing().max_clicks.map_or(0, |_| imported.clicks_used);
        link.state.verdict = link.state.verdict.max(imported.verdict);
        link.state.deleted = fields.destination().is_none();
        // A row's clicks are not counted twice.
        if nth == 0 {
            (link.clicks, link.imported_clicks, link.imported_bots) = (imported.clicks, imported.clicks, imported.bots);
        }
        if let Some(given) = given {
            let is_free_alias = given.is_alias && domain.free_aliases && Alias::parse_free(&given.code).is_ok();
            (link.code, link.is_alias) = (given.code.clone(), given.ignores_case || is_free_alias || !is_trusted);
        }
        Ok(Candidate {
            has_free_aliases: domain.free_aliases,
            falls_back: domain.fallback_to_main,
            // An installation brings the links that a domain had before it was closed.
            barred: require_domain_open(actor, domain, &owner.workspace)
                .err()
                .filter(|_| terms.source.as_deref().is_none_or(|source| source == FOREIGN))
                .map(|error| error.message),
            is_first: nth == 0,
            is_dated: imported.created_at.is_some(),
            existing: None,
            row,
            link,
            is_named: given.is_some(),
            is_to_screen: fields.destination().is_some() && imported.verdict != Some(Verdict::TakenDown),
            screened: ScreeningResult::default(),
            outcome: given.and_then(|given| code::unservable(&given.code)).map(CodeOutcome::Refused),
        })
    };
    let codes = imported.codes.iter().map(Some).chain(imported.codes.is_empty().then_some(None));
    codes.enumerate().map(candidate).collect()
}

/// Returns false if the store would not have them all.
pub(super) async fn insert(tx: &mut Tx, terms: &Terms, candidates: &[&Candidate]) -> Result<bool> {
    let mut links = Vec::with_capacity(candidates.len());
    for Candidate { link, screened, .. } in candidates {
        let mut link = link.clone();
        screened.record(tx, &mut link).await?;
        if link.state.verdict.is_some() {
            let reason = "The link was stopped or flagged where it came from, or its destination is listed here.";
            AuditContext::new("Import", reason).add_to_history(tx, &[&link], edit_for(link.state.verdict)).await?;
        }
        links.push(link);
    }
    let screened = candidates.iter().filter(|candidate| candidate.is_to_screen);
    tx.queue_outdated(&screened.map(|candidate| (candidate.link.id, &candidate.screened.lists)).collect::<Vec<_>>())
        .await?;
    let unnamed = candidates.iter().filter(|candidate| !candidate.is_named);
    tx.record_imported_rows(
        &terms.file,
        &unnamed
            .map(|candidate| (candidate.row, code::key(candidate.link.domain, &candidate.link.code)))
            .collect::<Vec<_>>(),
    )
    .await?;
    if terms.source.is_some() {
        let figures = ImportedFigures { source: terms.source.clone(), ..ImportedFigures::default() };
        tx.save_imported_days(&Vec::from_iter(links.iter().map(|link| (link.id, figures.clone())))).await?;
    }
    Ok(tx.insert_links(&links.iter().collect::<Vec<_>>()).await?.len() == links.len())
}
