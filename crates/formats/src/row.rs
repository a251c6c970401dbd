//! From a record's cells to the link that they describe.

use jiff::{Timestamp, tz::TimeZone};
use linkwren_domain::{
    accounts::Role,
    links::{
        Alias, LinkInput, LinkState, Verdict,
        code::split_short_url,
        destination::with_scheme,
        routing::{Routing, RoutingInput},
        slips::refuse_slips,
    },
    urls::decode_path,
};

use crate::{
    columns::{Columns, DUB, Field, SHLINK},
    dates::{DateOrder, ParsedDate},
    record::{Aside, Place, Record},
    shown::follow_hyperlink,
    values,
    values::{flag, is_set, quoted, unguarded},
};

const MAX_CODES: usize = 10;
const FORMULA_ERRORS: [&str; 8] = ["#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"];
const TAG_SEPARATORS: [char; 3] = ['|', ',', ';'];
/// In another shortener's export, a semicolon is part of a tag.
const EXPORT_TAG_SEPARATORS: [char; 2] = ['|', ','];

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Row {
    pub place: Place,
    pub cells: Vec<String>,
    /// Or why the row cannot be read.
    pub link: Result<ImportedLink, String>,
}

/// A code that a link had, or is to have.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ImportedCode {
    pub code: String,
    pub ignores_case: bool,
    /// It was given as an alias, and so ignores case wherever its domain allows such an alias.
    pub is_alias: bool,
    /// That of the short link which it was read from, or stands beside.
    pub host: Option<String>,
}

/// A link as its row tells it. Its fields and codes have not been judged yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ImportedLink {
    /// Each becomes a link. With none, a code is generated.
    pub codes: Vec<ImportedCode>,
    /// What its domain column says.
    pub domain: Option<String>,
    /// Only our own export says.
    pub was_on_main_domain: Option<bool>,
    pub input: LinkInput,
    pub created_at: Option<Timestamp>,
    pub clicks: i64,
    /// Of its limit.
    pub clicks_used: i64,
    pub password_hash: Option<String>,
    /// It had one, which the row does not give as a hash, and so it is disabled.
    pub lost_password: bool,
    /// The same for rules.
    pub lost_rules: bool,
    pub verdict: Option<Verdict>,
    pub deleted: bool,
    /// The title or the tags were cut to fit.
    pub truncated: bool,
}

impl ImportedLink {
    /// How it answered where it came from.
    pub fn state(&self) -> LinkState {
        let (starts_at, max_clicks) = (self.input.routing.starts_at.flatten(), self.input.routing.max_clicks.flatten());
        let mut state = LinkState {
            clicks_used: self.clicks_used,
            disabled: self.input.disabled == Some(true),
            expires_at: self.input.expires_at.flatten(),
            verdict: self.verdict,
            deleted: self.deleted,
            ..LinkState::default()
        };
        state.set_routing(Routing { starts_at, max_clicks, ..Routing::default() });
        state
    }
}

pub(crate) struct RowReader {
    pub columns: Columns,
    pub zone: TimeZone,
    /// For dates without dots, and with.
    pub orders: [Option<DateOrder>; 2],
    /// See [`crate::encoding::Charset::lossy`].
    pub lossy: bool,
    /// Whether an apostrophe before a cell may be there to keep a spreadsheet from running it.
    pub guarded: bool,
}

impl RowReader {
    pub fn read(&self, mut record: Record) -> Row {
        let fault = record.fault.or_else(|| self.damage(&record));
        let mut addresses =
            [Field::Destination, Field::Fallback].into_iter().filter_map(|field| self.columns.position(field));
        let followed = addresses.try_for_each(|column| follow_hyperlink(&mut record, column));
        let Record { place, cells, .. } = record;
        match fault {
            None => Row { place, link: followed.and_then(|()| self.link(&cells)), cells },
            // Without its cells, or a result sheet would pass them off as sound.
            Some(fault) => {
                Row { place, cells: Vec::new(), link: Err(format!("{fault} It begins {}.", quoted(&cells.join(" ")))) }
            }
        }
    }

    fn damage(&self, record: &Record) -> Option<&'static str> {
        let cells = &record.cells;
        // Beside a whole short link, a code that a spreadsheet has changed is passed over.
        let has_short_url = self.columns.origin.is_some() && self.columns.cell(cells, Field::ShortUrl).contains("://");
        let mut codes = [Field::Code, Field::Alias].into_iter().filter_map(|field| self.columns.position(field));
        if !has_short_url && codes.any(|column| record.asides_of(column).any(|aside| *aside == Aside::Formatted)) {
            return Some(
                "The code is a number or a date in a format of its own. Format the cell as text, and type it again.",
            );
        }
        if cells.iter().skip(self.columns.width).any(|cell| !cell.trim().is_empty()) {
            return Some("The row has more cells than the header. Put quotes around a cell that holds the separator.");
        }
        (self.lossy && cells.iter().any(|cell| cell.contains(char::REPLACEMENT_CHARACTER)))
            .then_some("The row has bytes that are not text in the file's encoding.")
    }

    fn text<'a>(&'a self, cells: &'a [String], field: Field) -> &'a str {
        let cell = self.columns.cell(cells, field);
        if self.guarded { unguarded(cell) } else { cell }
    }

    fn link(&self, cells: &[String]) -> Result<ImportedLink, String> {
        let cell = |field: Field| self.text(cells, field);
        let (clicks, clicks_used) = (number(cell(Field::Clicks))?, number(cell(Field::ClicksUsed))?);
        let codes = self.codes(cells)?;
        let long_url = self.destination(cell(Field::Destination))?;
        let created_at = self.time(cells, Field::Created)?;
        let LinkState { expires_at, disabled, verdict, deleted, .. } = self.state(cells)?;
        let separators: &[char] = if self.columns.origin.is_some() { &EXPORT_TAG_SEPARATORS } else { &TAG_SEPARATORS };
        let mut input = LinkInput {
            long_url: Some(long_url),
            title: Some(cell(Field::Title).to_owned()),
            tags: Some(cell(Field::Tags).split(separators).map(str::to_owned).collect()),
            expires_at: Some(expires_at),
            disabled: Some(disabled),
            locked: flag(cell(Field::Locked))?,
            routing: self.routing(cells)?,
        };
        let truncated = input.truncate_to_fit();
        let domain = Some(cell(Field::Domain).to_owned()).filter(|domain| !domain.is_empty());
        let was_on_main_domain = flag(cell(Field::OnMainDomain))?;
        let password_hash = Some(cell(Field::PasswordHash).to_owned()).filter(|hash| !hash.is_empty());
        Ok(ImportedLink {
            codes,
            domain,
            was_on_main_domain,
            input,
            created_at,
            clicks,
            clicks_used,
            password_hash,
            lost_password: self.lost_password(cells),
            lost_rules: self.lost_rules(cells),
            verdict,
            deleted,
            truncated,
        })
    }

    fn lost_password(&self, cells: &[String]) -> bool {
        self.text(cells, Field::PasswordHash).is_empty() && self.columns.all(cells, Field::Password).any(is_set)
    }

    fn lost_rules(&self, cells: &[String]) -> bool {
        self.columns.all(cells, Field::OtherRules).any(is_set)
    }

    fn destination(&self, cell: &str) -> Result<String, String> {
        if cell.split(' ').skip(1).any(linkwren_domain::links::destination::has_web_scheme) {
            return Err(format!("{} is more than one URL. Give each a row of its own.", quoted(cell)));
        }
        // Another shortener sent visitors to just this, however odd its path. And our own export comes back whole.
        let typed = match cell.match_indices('/').nth(2).filter(|_| cell.contains("://")) {
            _ if self.columns.is_own() => "",
            Some((path, _)) if self.columns.origin.is_some() => &cell[..path],
            _ => cell,
        };
        refuse_slips(typed).map_err(|error| error.message)?;
        Ok(with_scheme(cell).into_owned())
    }

    fn routing(&self, cells: &[String]) -> Result<RoutingInput, String> {
        let cell = |field: Field| Some(self.text(cells, field)).filter(|cell| !cell.is_empty());
        // Unless told otherwise, these do.
        let forwards = matches!(self.columns.origin, Some(SHLINK | DUB));
        Ok(RoutingInput {
            rules: cell(Field::Rules).map(|json| list("rules", json)).transpose()?,
            split: cell(Field::Split).map(|json| list("split", json)).transpose()?,
            forward_query: flag(cell(Field::ForwardQuery).unwrap_or_default())?.or(forwards.then_some(true)),
            starts_at: self.time(cells, Field::Starts)?.map(Some),
            max_clicks: cell(Field::MaxClicks).filter(|cell| !values::is_null(cell)).map(number).transpose()?.map(Some),
            password: None,
            fallback_url: cell(Field::Fallback).map(|url| self.destination(url)).transpose()?.map(Some),
        })
    }

    fn time(&self, cells: &[String], field: Field) -> Result<Option<Timestamp>, String> {
        let (cell, zone) = (self.columns.cell(cells, field), self.columns.zone(field).unwrap_or(&self.zone));
        let at = ParsedDate::parse(cell).map(|date| {
            let order = self.orders[usize::from(date.is_dotted())];
            date.resolve(order, zone)
        });
        let at = at.filter(|at| at.is_none_or(|at| at.as_second() > -86_400));
        let at = at.ok_or_else(|| format!("{} is not a date. Write it like 2030-12-31 18:00.", quoted(cell)))?;
        Ok(at.map(|at| Timestamp::from_millisecond(at.as_millisecond()).unwrap_or(at)))
    }

    fn state(&self, cells: &[String]) -> Result<LinkState, String> {
        let cell = |field: Field| self.columns.cell(cells, field);
        let is_marked = |field: Field| {
            self.columns
                .all(cells, field)
                .try_fold(false, |marked, cell| flag(cell).map(|flag| marked || flag == Some(true)))
        };
        let mut state = LinkState {
            expires_at: self.time(cells, Field::Expires)?,
            disabled: flag(cell(Field::Enabled))? == Some(false)
                || is_marked(Field::Disabled)?
                || self.lost_password(cells)
                || self.lost_rules(cells),
            verdict: is_marked(Field::Banned)?.then_some(Verdict::TakenDown),
            ..LinkState::default()
        };
        for status in [cell(Field::Status), cell(Field::Moderation)] {
            // These two follow from other columns, without which the link would be open.
            match status {
                "scheduled" if !cell(Field::Starts).is_empty() => {}
                "used_up" if !cell(Field::MaxClicks).is_empty() && !cell(Field::ClicksUsed).is_empty() => {}
                status => apply_status(status, &mut state)?,
            }
        }
        Ok(state)
    }

    fn codes(&self, cells: &[String]) -> Result<Vec<ImportedCode>, String> {
        let cell = |field: Field| self.text(cells, field);
        let (code, alias, short_url) = (cell(Field::Code), cell(Field::Alias), cell(Field::ShortUrl));
        if !code.is_empty() && !alias.is_empty() && code != alias {
            return Err(format!("The row has two codes, {} and {}. Remove one column.", quoted(code), quoted(alias)));
        }
        // The short link is what was printed. It has the base path, and a spreadsheet that turns the code 00123 into a
        // number leaves it alone.
        let is_outdone = !code.is_empty()
            && short_url.contains("://")
            && code_in(Field::ShortUrl, short_url).is_ok_and(|path| {
                let code = code.trim_matches('/');
                match format!("/{path}").ends_with(&format!("/{code}")) {
                    true => path != code && !self.columns.is_own(),
                    false => self.columns.origin.is_some() && code.contains(|c: char| c.is_ascii_digit()),
                }
            });
        let first = [Field::Code, Field::Alias, Field::ShortUrl, Field::Link, Field::ResultUrl]
            .map(|field| (field, cell(field)))
            .into_iter()
            .find(|(field, text)| match field {
                Field::Code if is_outdone => false,
                Field::Link if self.columns.origin.is_none() => values::is_url(text),
                _ => !text.is_empty(),
            });
        let others = cell(Field::CustomUrls).split([',', '|', ' ', '\n']).filter(|text| !text.is_empty());
        let mut codes: Vec<ImportedCode> = Vec::new();
        for (field, text) in first.into_iter().chain(others.map(|text| (Field::CustomUrls, text))) {
            let code =
                if self.columns.is_own() && field == Field::Code { text.to_owned() } else { code_in(field, text)? };
            let may_be_alias = || Alias::parse(&code, Role::Admin).is_ok() || Alias::parse_free(&code).is_ok();
            let ignores_case = match self.columns.origin {
                _ if self.columns.is_own() => flag(cell(Field::IgnoresCase))? == Some(true) && may_be_alias(),
                Some(DUB) => may_be_alias(),
                _ => field == Field::Alias && Alias::parse(&code, Role::Creator).is_ok(),
            };
            if codes.len() == MAX_CODES {
                return Err(format!("A row has at most {MAX_CODES} short links."));
            }
            let url =
                if matches!(field, Field::Code | Field::Alias) && !text.contains("://") { short_url } else { text };
            let (host, is_alias) = (split_short_url(url).0.map(str::to_owned), field == Field::Alias);
            let is_new = codes.iter().all(|known| known.code != code);
            codes.extend(is_new.then_some(ImportedCode { code, ignores_case, is_alias, host }));
        }
        Ok(codes)
    }
}

fn number(cell: &str) -> Result<i64, String> {
    values::count(cell).ok_or_else(|| format!("{} is not a number of clicks.", quoted(cell)))
}

fn list<T: serde::de::DeserializeOwned>(column: &str, json: &str) -> Result<Vec<T>, String> {
    serde_json::from_str(json).map_err(|error| format!("The {column} cannot be read: {}.", quoted(&error.to_string())))
}

fn apply_status(status: &str, state: &mut LinkState) -> Result<(), String> {
    match status.to_lowercase().replace(['_', '-'], " ").trim() {
        // Bitly and Dub hide an archived link from lists, and it goes on working.
        "" | "live" | "active" | "enabled" | "ok" | "published" | "archived" | "hidden" => {}
        "disabled" | "inactive" | "deactivated" | "paused" | "off" | "draft" => state.disabled = true,
        "taken down" | "banned" | "blocked" | "suspended" => state.verdict = Some(Verdict::TakenDown),
        "warned" | "flagged" => state.verdict = state.verdict.max(Some(Verdict::Warned)),
        "deleted" | "removed" => state.deleted = true,
        "expired" => {
            let now = Timestamp::from_second(Timestamp::now().as_second()).ok();
            state.expires_at = state.expires_at.filter(|at| *at <= Timestamp::now()).or(now);
        }
        other => return Err(format!("The status {} is not known. Use live, disabled or deleted.", quoted(other))),
    }
    Ok(())
}

/// The path that visitors type, as the short host will see it.
fn code_in(field: Field, text: &str) -> Result<String, String> {
    let is_url = text.contains("://") || (!matches!(field, Field::Code | Field::Alias) && with_scheme(text) != text);
    let path = match text.split_once("://").map_or(text, |(_, rest)| rest).split_once('/') {
        Some((_, path)) if is_url => path.split(['?', '#']).next().unwrap_or_default(),
        None if text.contains("://") => "",
        _ => text,
    };
    let code = decode_path(path).unwrap_or(path.into());
    let code = code.trim_matches(|c: char| c == '/' || c.is_whitespace());
    if code.split_once("E+").is_some_and(|(digits, _)| digits.replace(',', ".").parse::<f64>().is_ok()) {
        return Err(format!(
            "A spreadsheet has turned this code into the number {}. Import the original file.",
            quoted(code)
        ));
    }
    if FORMULA_ERRORS.contains(&code) {
        return Err(format!("The code is a formula's error, {}.", quoted(code)));
    }
    if code.is_empty() { Err(format!("{} has no code in it.", quoted(text))) } else { Ok(code.to_owned()) }
}
