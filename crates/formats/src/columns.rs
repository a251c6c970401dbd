//! What a header's columns mean, and whose export it is.

use jiff::tz::{Offset, TimeZone};
use linkwren_domain::Result;

use crate::record::unreadable;

pub(crate) const HEADER_ADVICE: &str =
    "Put a row of column names above the links: url, and any of alias, title, tags, expires, created and clicks";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Destination,
    /// Kept exactly.
    Code,
    /// Ignores case, if it can.
    Alias,
    ShortUrl,
    /// Beside a destination: a short link, or only a label.
    Link,
    /// Further short links of the same row.
    CustomUrls,
    /// What a result sheet says that the row became.
    ResultUrl,
    Title,
    Tags,
    Created,
    Expires,
    Clicks,
    Status,
    Moderation,
    Banned,
    Password,
    Disabled,
    Enabled,
    IgnoresCase,
    Domain,
    OnMainDomain,
    Starts,
    MaxClicks,
    Fallback,
    ForwardQuery,
    Rules,
    Split,
    ClicksUsed,
    Locked,
    PasswordHash,
    /// Says that the link has rules, which the file may not bring along.
    HasRules,
    ShlinkRules,
    DeviceUrls,
    IosUrl,
    AndroidUrl,
    CountryUrls,
    TestVariants,
    Bots,
    Workspace,
    CreatedBy,
    Maker,
    /// A second part of the printed address.
    SecretKey,
    /// By its place in [`UTM`].
    Utm(usize),
    /// What a result sheet says of the row.
    Result,
}

pub(crate) const UTM: [&str; 6] = ["utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content", "utm_id"];

/// Names are in lower case, of letters and digits only. Where a file has several of a field's names, the first counts.
const NAMES: &[(Field, &str)] = &[
    (
        Field::Destination,
        "longurl destinationurl destination originalurl targeturl target longlink destinationlink originallink \
         redirecturl redirectto url urls link links website",
    ),
    (Field::Code, "code shortcode keyword backhalf"),
    (Field::Alias, "alias slug customalias customslug customcode"),
    (Field::ShortUrl, "shorturl shortlink bitlink"),
    (Field::Link, "link"),
    (Field::CustomUrls, "customlink customlinks custombitlink custombitlinks"),
    (Field::ResultUrl, "linkwrenshortlink"),
    (Field::Result, "linkwrenresult"),
    (Field::Title, "title description notes"),
    (Field::Tags, "tags tag labels"),
    (Field::Created, "createdat datecreated created createdon createddate creationdate timestamp date"),
    (
        Field::Expires,
        "expiresat expires expireson expiry expirytime expirydate expirein expiration expirationdate validuntil \
         metavaliduntil",
    ),
    (
        Field::Clicks,
        "clicks visits hits engagements visitcount visitscount totalclicks visitssummarynonbots visitssummarytotal",
    ),
    (Field::Status, "status"),
    (Field::Moderation, "moderation"),
    (Field::Banned, "banned"),
    (Field::Password, "password"),
    (Field::Password, "passwordprotected haspassword"),
    (Field::Disabled, "disabled isdisabled"),
    (Field::Disabled, "disabledat"),
    (Field::Enabled, "enabled active"),
    (Field::IgnoresCase, "ignorescase"),
    (Field::Domain, "domain shortdomain"),
    (Field::OnMainDomain, "onmaindomain"),
];

/// Names that mean this in one kind of file, and may mean other things elsewhere.
const PARTICULAR_NAMES: &[(Field, &str, &[&str])] = &[
    (Field::Starts, "startsat", &[OWN, SHEET]),
    (Field::Starts, "metavalidsince", &[SHLINK]),
    (Field::Starts, "validsince", &[SHLINK, SHEET]),
    (Field::MaxClicks, "maxclicks", &[OWN, SHEET]),
    (Field::MaxClicks, "metamaxvisits", &[SHLINK]),
    (Field::MaxClicks, "maxvisits", &[SHLINK, SHEET]),
    (Field::Fallback, "fallbackurl", &[OWN, SHEET]),
    (Field::Fallback, "expiredurl", &[DUB]),
    (Field::ForwardQuery, "forwardquery", &[OWN, SHEET, SHLINK]),
    (Field::Rules, "rules", &[OWN]),
    (Field::Split, "split", &[OWN]),
    (Field::ClicksUsed, "clicksused", &[OWN]),
    // Shlink counts bots against a limit.
    (Field::ClicksUsed, "visitssummarytotal", &[SHLINK]),
    (Field::ClicksUsed, "visitscount", &[SHLINK]),
    (Field::ClicksUsed, "visits", &[SHLINK]),
    (Field::Locked, "locked", &[OWN]),
    (Field::PasswordHash, "passwordhash", &[OWN]),
    (Field::HasRules, "hasredirectrules", &[SHLINK]),
    (Field::ShlinkRules, "redirectrules", &[SHLINK]),
    (Field::DeviceUrls, "devicelongurls", &[SHLINK]),
    (Field::IosUrl, "ios", &[DUB]),
    (Field::AndroidUrl, "android", &[DUB]),
    (Field::CountryUrls, "geo", &[DUB]),
    (Field::TestVariants, "testvariants", &[DUB]),
    (Field::Bots, "visitssummarybots", &[SHLINK]),
    (Field::Bots, "importedbots", &[OWN]),
    (Field::Workspace, "workspace", &[OWN, SHEET]),
    (Field::Workspace, "owner", &[OWN, SHEET]),
    (Field::Workspace, "email", &[KUTT]),
    (Field::CreatedBy, "createdby", &[OWN]),
    (Field::Maker, "maker", &[OWN]),
    (Field::SecretKey, "secretkey", &[POLR]),
    (Field::Utm(0), "utmsource", &[SHEET]),
    (Field::Utm(0), "campaignsource", &[SHEET]),
    (Field::Utm(1), "utmmedium", &[SHEET]),
    (Field::Utm(1), "campaignmedium", &[SHEET]),
    (Field::Utm(2), "utmcampaign", &[SHEET]),
    (Field::Utm(2), "campaignname", &[SHEET]),
    (Field::Utm(3), "utmterm", &[SHEET]),
    (Field::Utm(3), "campaignterm", &[SHEET]),
    (Field::Utm(4), "utmcontent", &[SHEET]),
    (Field::Utm(4), "campaigncontent", &[SHEET]),
    (Field::Utm(5), "utmid", &[SHEET]),
    (Field::Utm(5), "campaignid", &[SHEET]),
];

/// Each export with the columns that mark it, and any that holds its codes under a name that elsewhere means other things.
const EXPORTS: &[(&str, &str, Option<&str>)] = &[
    (OWN, "code longurl ignorescase", None),
    ("a Bitly export", "customlink", None),
    ("a Bitly export", "bitlink", None),
    (SHLINK, "shortcode longurl", None),
    ("a YOURLS export", "keyword url", None),
    ("a YOURLS export", "source target hits", Some("source")),
    (KUTT, "address target", Some("address")),
    (POLR, "shorturl longurl secretkey", Some("shorturl")),
    (POLR, "shorturl longurl isdisabled iscustom", Some("shorturl")),
    ("a Chhoto export", "shortlink longlink", None),
    (DUB, "shortlink destinationurl", Some("key")),
    (DUB, "shortlink key url", Some("key")),
];
const OWN: &str = "a Linkwren export";
pub(crate) const SHLINK: &str = "a Shlink export";
pub(crate) const DUB: &str = "a Dub export";
const KUTT: &str = "a Kutt export";
pub(crate) const POLR: &str = "a Polr export";
pub(crate) const SHEET: &str = "a spreadsheet";

fn normalise(name: &str) -> String {
    // "Expires (UTC)" is "Expires".
    name.split('(')
        .next()
        .unwrap_or_default()
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

fn zone_in(name: &str) -> Option<TimeZone> {
    let inside = name.split_once('(')?.1.trim_end().strip_suffix(')')?.to_uppercase();
    let offset = inside.strip_prefix("UTC").or(inside.strip_prefix("GMT"))?.replace(' ', "");
    let (hours, minutes) = offset.split_once(':').unwrap_or((&offset, "0"));
    let hours: i8 = if hours.is_empty() { 0 } else { hours.parse().ok()? };
    let seconds = i32::from(hours) * 3600 + i32::from(hours.signum()) * i32::from(minutes.parse::<u8>().ok()?) * 60;
    Offset::from_seconds(seconds).ok().map(TimeZone::fixed)
}

fn assign(names: &[String]) -> Vec<(Field, usize)> {
    let mut fields: Vec<(Field, usize)> = Vec::new();
    for (field, known) in NAMES {
        let free = |at: &usize| fields.iter().all(|(_, taken)| taken != at);
        let found = known.split(' ').find_map(|known| names.iter().position(|name| name == known).filter(free));
        fields.extend(found.map(|at| (*field, at)));
    }
    fields
}

/// How many of a row's cells are names of columns, if a destination's is among them.
pub(crate) fn understood(cells: &[String]) -> usize {
    // Or "long,url" would pass for one name.
    let name = |cell: &String| if cell.contains([',', ';', '\t', '|']) { String::new() } else { normalise(cell) };
    let fields = assign(&cells.iter().map(name).collect::<Vec<String>>());
    if fields.first().is_some_and(|(field, _)| *field == Field::Destination) { fields.len() } else { 0 }
}

/// Whether all that makes a header of these cells is a word that a title block or a cover sheet has too.
pub(crate) fn is_only_a_label(cells: &[String]) -> bool {
    understood(cells) == 1 && cells.iter().any(|cell| ["website", "link", "links"].contains(&normalise(cell).as_str()))
}

pub(crate) struct Columns {
    fields: Vec<(Field, usize)>,
    /// Whose export it is, in words.
    pub origin: Option<&'static str>,
    pub width: usize,
    /// Of the columns whose names say it, as "Created (UTC+2)" does.
    zones: Vec<(Field, TimeZone)>,
}

impl Columns {
    pub fn new(header: &[String]) -> Result<Self> {
        let names: Vec<String> = header.iter().map(|name| normalise(name)).collect();
        let position = |wanted: &str| names.iter().position(|name| name == wanted);
        let export = EXPORTS.iter().find(|(_, marks, _)| marks.split(' ').all(|mark| position(mark).is_some()));
        let mut fields = assign(&names);
        fields.extend(export.and_then(|(.., code)| Some((Field::Code, position((*code)?)?))));
        let kind = export.map_or(SHEET, |(origin, ..)| *origin);
        let particular = PARTICULAR_NAMES.iter().filter(|(.., kinds)| kinds.contains(&kind));
        fields.extend(particular.filter_map(|(field, name, _)| Some((*field, position(name)?))));
        if let Some((_, at)) = fields.iter().find(|(_, at)| names[at + 1..].contains(&names[*at])) {
            return Err(unreadable(format!("two columns are called {:?}. Rename or remove one", header[*at].trim())));
        }
        // Polr keeps its times in UTC, and does not say so.
        let zone = |at: usize| zone_in(&header[at]).or((kind == POLR).then_some(TimeZone::UTC));
        let zones = fields.iter().filter_map(|(field, at)| Some((*field, zone(*at)?))).collect();
        Ok(Self { zones, fields, origin: export.map(|(origin, ..)| *origin), width: header.len() })
    }

    pub fn zone(&self, field: Field) -> Option<&TimeZone> {
        self.zones.iter().find(|(known, _)| *known == field).map(|(_, zone)| zone)
    }

    pub fn is_own(&self) -> bool {
        self.origin == Some(OWN)
    }

    pub fn has(&self, field: Field) -> bool {
        self.position(field).is_some()
    }

    pub fn is_used(&self, column: usize) -> bool {
        self.fields.iter().any(|(_, at)| *at == column)
    }

    pub fn position(&self, field: Field) -> Option<usize> {
        self.fields.iter().find(|(known, _)| *known == field).map(|(_, at)| *at)
    }

    /// Empty if there is no such column.
    pub fn cell<'a>(&'a self, cells: &'a [String], field: Field) -> &'a str {
        self.all(cells, field).find(|cell| !cell.is_empty()).unwrap_or_default()
    }

    pub fn all<'a>(&'a self, cells: &'a [String], field: Field) -> impl Iterator<Item = &'a str> {
        let columns = self.fields.iter().filter(move |(known, _)| *known == field);
        columns.filter_map(|(_, at)| cells.get(*at)).map(|cell| cell.trim())
    }
}
