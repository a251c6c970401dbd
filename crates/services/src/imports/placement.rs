//! Which domain a row's link goes on. A link stays there for good, so a doubt is a refusal.

use linkwren_domain::{
    domains::{Domain, DomainTable},
    ids::DomainId,
};
use linkwren_formats::{ImportedCode, ImportedLink};

/// What Shlink's export calls its main domain.
pub(super) const DEFAULT: &str = "default";

/// The row's domain cell, if it names one that is not here.
pub(super) fn unknown_domain<'a>(table: &DomainTable, row: &'a ImportedLink) -> Option<&'a str> {
    let is_unknown = |host: &&str| !host.eq_ignore_ascii_case(DEFAULT) && table.named(host).is_none();
    row.domain.as_deref().filter(is_unknown).filter(|_| row.was_on_main_domain != Some(true))
}

/// By the row's domain cell, then by the host of its short link, and else the workspace's default. `nth` is the code's
/// place in the row, as a further short link speaks for itself.
pub(super) fn domain_of<'a>(
    table: &'a DomainTable,
    default: DomainId,
    row: &ImportedLink,
    (nth, code): (usize, Option<&ImportedCode>),
) -> Result<&'a Domain, String> {
    // With one domain there is no choice to get wrong, unless the file says that it had several.
    if let Some(host) = unknown_domain(table, row).filter(|_| table.has_several() || row.was_on_main_domain.is_some()) {
        return Err(format!(
            "“{host:.80}” is not a domain here. Have an admin add it first, or empty the row's domain."
        ));
    }
    let named = row.domain.as_deref().and_then(|host| table.named(host));
    let named = named.or((row.was_on_main_domain == Some(true) && row.domain.is_some()).then_some(table.main()));
    let printed = code.and_then(|code| table.named(code.host.as_deref()?));
    let chosen = if nth == 0 { named.or(printed) } else { printed.or(named) };
    chosen.or(table.get(default)).ok_or_else(|| "The default domain was removed during the import.".to_owned())
}

/// Whether any of the row's codes belongs on a domain that falls back to the main one.
pub(super) fn would_fall_back(table: &DomainTable, default: DomainId, row: &ImportedLink) -> bool {
    let mut domains = row.codes.iter().map(Some).enumerate().map(|code| domain_of(table, default, row, code));
    domains.any(|domain| domain.is_ok_and(|domain| domain.fallback_to_main))
}
