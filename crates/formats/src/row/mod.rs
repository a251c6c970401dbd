//! From a record's cells to the link that they describe.

mod codes;
mod rules;

use jiff::{Timestamp, tz::TimeZone};
use linkwren_domain::links::{
    LinkInput, LinkState, Verdict, destination::with_scheme, routing::RoutingInput, slips::refuse_slips, utm,
};

use crate::{
    columns::{Columns, DUB, Field, SHLINK, UTM},
    dates::{DateOrder, ParsedDate},
    day::Day,
    imported::{ImportedLink, Row},
    record::{Aside, Record},
    result_sheet::flaw_in,
    shown::follow_hyperlink,
    values,
    values::{flag, is_set, quoted, unguarded},
};

const STATE_COLUMNS: [Field; 3] = [Field::Status, Field::Disabled, Field::Enabled];
const TAG_SEPARATORS: [char; 3] = ['|', ',', ';'];
/// In another shortener's export, a semicolon is part of a tag.
const EXPORT_TAG_SEPARATORS: [char; 2] = ['|', ','];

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
        let quote = record.cells.iter().position(|cell| cell.trim_start().starts_with('"') && !cell.ends_with('"'));
        let fault = record.fault.map(|fault| (fault, quote.unwrap_or(0))).or_else(|| self.damage(&record));
        let mut addresses =
            [Field::Destination, Field::Fallback].into_iter().filter_map(|field| self.columns.position(field));
        let followed = addresses.try_for_each(|column| follow_hyperlink(&mut record, column));
        let Record { place, mut cells, days, .. } = record;
        let Some((fault, column)) = fault else {
            return Row { place, link: followed.and_then(|()| self.link(&cells, days)), cells, flaw: None };
        };
        let own_cells = &cells[..self.columns.position(Field::ResultUrl).unwrap_or(usize::MAX).min(cells.len())];
        let link = Err(format!("{fault} It begins {}.", quoted(&own_cells.join(" "))));
        if cells.len() > self.columns.width {
            let rest = cells.split_off(self.columns.width - 1).join(",");
            cells.push(rest);
        }
        Row { place, link, flaw: cells.get(column).or(cells.last()).map(|cell| flaw_in(cell)), cells }
    }

    /// With the column that is to be mended.
    fn damage(&self, record: &Record) -> Option<(&'static str, usize)> {
        let (cells, width) = (&record.cells, self.columns.width);
        let said = self.columns.cell(cells, Field::Result);
        if let Some(column) = cells.iter().position(|cell| !said.is_empty() && said.contains(&flaw_in(cell))) {
            return Some(("The row is still as it was when it was refused. If it is right, empty its result.", column));
        }
        // Beside a whole short link, a code that a spreadsheet has changed is passed over.
        let has_short_url = self.columns.origin.is_some() && self.columns.cell(cells, Field::ShortUrl).contains("://");
        let mut codes = [Field::Code, Field::Alias].into_iter().filter_map(|field| self.columns.position(field));
        let formatted = codes.find(|column| record.asides_of(*column).any(|aside| *aside == Aside::Formatted));
        if let Some(column) = formatted.filter(|_| !has_short_url) {
            let advice =
                "The code is a number or a date in a format of its own. Format the cell as text, and type it again.";
            return Some((advice, column));
        }
        if cells.iter().skip(width).any(|cell| !cell.trim().is_empty()) {
            let advice = "The row has more cells than the header. Put quotes around a cell that holds the separator.";
            return Some((advice, width - 1));
        }
        let column = cells.iter().position(|cell| self.lossy && cell.contains(char::REPLACEMENT_CHARACTER))?;
        Some(("The row has bytes that are not text in the file's encoding.", column))
    }

    fn text<'a>(&'a self, cells: &'a [String], field: Field) -> &'a str {
        let cell = self.columns.cell(cells, field);
        if self.guarded { unguarded(cell) } else { cell }
    }

    fn link(&self, cells: &[String], days: Vec<Day>) -> Result<ImportedLink, String> {
        let (cell, has) = (|field: Field| self.text(cells, field), |field: Field| self.columns.has(field));
        let filled = |field: Field| Some(cell(field).to_owned()).filter(|cell| !cell.is_empty());
        let (clicks, bots) = (number(cell(Field::Clicks))?, number(cell(Field::Bots))?);
        let codes = self.codes(cells)?;
        let parameters = Vec::from_iter(UTM.iter().enumerate().map(|(at, name)| (*name, cell(Field::Utm(at)))));
        let long_url = utm::apply(&self.destination(cell(Field::Destination))?, &parameters);
        let created_at = self.time(cells, Field::Created)?;
        let LinkState { expires_at, disabled, verdict, deleted, .. } = self.state(cells)?;
        let separators: &[char] = if self.columns.origin.is_some() { &EXPORT_TAG_SEPARATORS } else { &TAG_SEPARATORS };
        let mut input = LinkInput {
            long_url: Some(long_url),
            title: has(Field::Title).then(|| cell(Field::Title).to_owned()),
            tags: has(Field::Tags).then(|| cell(Field::Tags).split(separators).map(str::to_owned).collect()),
            expires_at: (has(Field::Expires) || expires_at.is_some()).then_some(expires_at),
            disabled: STATE_COLUMNS.into_iter().any(has).then_some(disabled),
            locked: flag(cell(Field::Locked))?,
            routing: self.routing(cells)?,
        };
        // In Shlink, a limit of none has been reached.
        let is_shut = self.columns.origin == Some(SHLINK) && input.routing.max_clicks == Some(Some(0));
        input.routing.max_clicks = if is_shut { Some(Some(1)) } else { input.routing.max_clicks };
        let rules = self.foreign_rules(cells);
        input.routing.rules = input.routing.rules.or(rules.clone().unwrap_or_default());
        let (on_days, bots_on_days) = days.iter().fold((0, 0), |sum, day| (sum.0 + day.clicks, sum.1 + day.bots));
        Ok(ImportedLink {
            codes,
            domain: filled(Field::Domain),
            was_on_main_domain: flag(cell(Field::OnMainDomain))?,
            workspace: filled(Field::Workspace),
            created_by: filled(Field::CreatedBy),
            maker: filled(Field::Maker),
            truncated: input.truncate_to_fit(),
            input,
            forwards_query: matches!(self.columns.origin, Some(SHLINK | DUB)),
            created_at,
            clicks: clicks.max(on_days),
            // Our own column has only those that are on no day.
            bots: if self.columns.is_own() { bots + bots_on_days } else { bots.max(bots_on_days) },
            days,
            clicks_used: number(cell(Field::ClicksUsed))?.max(is_shut.into()),
            password_hash: filled(Field::PasswordHash),
            lost_password: cell(Field::PasswordHash).is_empty() && self.columns.all(cells, Field::Password).any(is_set),
            lost_rules: rules.err(),
            verdict,
            deleted,
        })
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
        let has = |field: Field| self.columns.has(field);
        let max_clicks = cell(Field::MaxClicks).filter(|cell| !values::is_null(cell)).map(number).transpose()?;
        let fallback_url = cell(Field::Fallback).map(|url| self.destination(url)).transpose()?;
        Ok(RoutingInput {
            rules: has(Field::Rules).then(|| list("rules", cell(Field::Rules))).transpose()?,
            split: has(Field::Split).then(|| list("split", cell(Field::Split))).transpose()?,
            forward_query: flag(cell(Field::ForwardQuery).unwrap_or_default())?,
            starts_at: has(Field::Starts).then_some(self.time(cells, Field::Starts)?),
            max_clicks: has(Field::MaxClicks).then_some(max_clicks),
            password: None,
            fallback_url: has(Field::Fallback).then_some(fallback_url),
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
            disabled: flag(cell(Field::Enabled))? == Some(false) || is_marked(Field::Disabled)?,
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
}

fn number(cell: &str) -> Result<i64, String> {
    values::count(cell).ok_or_else(|| format!("{} is not a number of clicks.", quoted(cell)))
}

fn list<T: serde::de::DeserializeOwned>(column: &str, json: Option<&str>) -> Result<Vec<T>, String> {
    serde_json::from_str(json.unwrap_or("[]"))
        .map_err(|error| format!("The {column} cannot be read: {}.", quoted(&error.to_string())))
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
