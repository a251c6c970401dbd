//! A file that has been read through once, so that what is wrong with it as a whole is known before any row is used.

use std::{fs::File, ops::ControlFlow};

use encoding_rs::Encoding;
use jiff::tz::TimeZone;
use linkwren_domain::{Error, Result, text::count};

use crate::{
    DateOrder, Row,
    columns::{Columns, Field},
    dates::Spelled,
    row::{RowReader, quoted},
    table::Table,
};

/// What settles a file that could be read in two ways.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct ReadOptions {
    pub date_order: Option<DateOrder>,
    /// A WHATWG label, such as `windows-1250`.
    pub encoding: Option<String>,
}

pub struct Sheet {
    table: Table,
    reader: RowReader,
    pub rows: u64,
    /// What was assumed or left out, in sentences.
    pub notes: Vec<String>,
}

#[derive(Default)]
struct Survey {
    rows: u64,
    /// By [`DateOrder`], the first date that can only be read that way.
    proofs: [Option<String>; 2],
    ambiguous: Option<String>,
}

impl Survey {
    fn of(table: &Table, columns: &Columns) -> Result<Self> {
        let mut survey = Self::default();
        table.records(&mut |record| {
            survey.rows += 1;
            for cell in [Field::Created, Field::Expires].map(|field| columns.cell(&record.cells, field)) {
                let Some(date) = Spelled::parse(cell) else { continue };
                let example = || format!("{} on {}", quoted(cell), record.place);
                if let Some(order) = date.proves() {
                    survey.proofs[order as usize].get_or_insert_with(example);
                } else if date.is_ambiguous() {
                    survey.ambiguous.get_or_insert_with(example);
                }
            }
            ControlFlow::Continue(())
        })?;
        Ok(survey)
    }

    fn order(&self) -> Result<Option<DateOrder>> {
        let cause = match (&self.proofs, &self.ambiguous) {
            ([Some(_), None], _) => return Ok(Some(DateOrder::DayFirst)),
            ([None, Some(_)], _) => return Ok(Some(DateOrder::MonthFirst)),
            (_, None) => return Ok(None),
            ([Some(one), Some(other)], Some(date)) => {
                format!("{date} is ambiguous, as the file has both {one} and {other}")
            }
            (_, Some(date)) => format!("{date} is ambiguous, and no other date in the file settles it"),
        };
        Err(Error::invalid("date_order", format!("The date {cause}. Say whether the day or the month comes first.")))
    }
}

impl Sheet {
    /// Times without an offset are in `zone`.
    pub fn open(file: File, options: &ReadOptions, zone: TimeZone) -> Result<Self> {
        let named = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::invalid(
                    "encoding",
                    format!("{} is not an encoding, such as utf-8 or windows-1252.", quoted(label)),
                )
            })
        };
        let table = Table::open(file, options.encoding.as_deref().map(named).transpose()?)?;
        let columns = Columns::new(&table.header)?;
        let survey = Survey::of(&table, &columns)?;
        let order = if options.date_order.is_some() { options.date_order } else { survey.order()? };
        let lossy = table.charset().is_some_and(|charset| charset.lossy);
        Ok(Self {
            notes: notes(&table, &columns),
            rows: survey.rows,
            reader: RowReader { columns, zone, order, lossy, guarded: !table.is_json() },
            table,
        })
    }

    /// What kind of file it is, such as "a Bitly export".
    pub fn kind(&self) -> &'static str {
        self.reader.columns.origin.unwrap_or(if self.table.is_list { "a list of URLs" } else { "a spreadsheet" })
    }

    pub fn header(&self) -> &[String] {
        &self.table.header
    }

    pub fn each_row(&self, mut each: impl FnMut(Row) -> ControlFlow<()>) -> Result<()> {
        self.table.records(&mut |record| each(self.reader.read(record)))
    }
}

fn notes(table: &Table, columns: &Columns) -> Vec<String> {
    let list = |names: Vec<&String>| names.iter().take(20).map(|name| quoted(name)).collect::<Vec<String>>().join(", ");
    let mut notes = Vec::new();
    if let Some(charset) = table.charset().filter(|charset| charset.guessed) {
        let name = charset.encoding.name();
        notes.push(format!("The file is not UTF-8, and was read as {name}. If letters look wrong, name its encoding."));
    }
    if let Some((sheet, others @ [_, ..])) = table.sheets() {
        notes.push(format!("Only the sheet {} was read, not {}.", quoted(sheet), list(others.iter().collect())));
    }
    let unused = table.header.iter().enumerate().filter(|(at, name)| !columns.is_used(*at) && !name.trim().is_empty());
    let unused: Vec<&String> = unused.map(|(_, name)| name).collect();
    if columns.origin.is_none() && !unused.is_empty() {
        notes.push(format!("Left out {}: {}.", count(unused.len() as u64, "column"), list(unused)));
    }
    notes
}
