//! A file that has been read through once, so that what is wrong with it as a whole is known before any row is used.

use std::{collections::BTreeSet, fs::File, ops::ControlFlow};

use encoding_rs::Encoding;
use jiff::tz::TimeZone;
use linkwren_domain::{
    Error, Result,
    text::{count, grouped},
};
use sha2::{Digest, Sha256};

use crate::{
    bundle::Setup,
    columns::{Columns, Field, SHEET, SHLINK},
    dates::{DateOrder, ParsedDate},
    imported::Row,
    json::Extent,
    record::{Aside, Place, Record, SEPARATORS, unreadable},
    row::RowReader,
    table::Table,
    values::{flag, is_url, quoted, unguarded},
};

const MAX_NAME: usize = 260;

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
    /// Of its cells, so that it stays the same however the file is saved.
    pub digest: [u8; 32],
    pub named: Named,
}

/// What a file's rows name.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Named {
    pub domains: BTreeSet<String>,
    pub workspaces: BTreeSet<String>,
    pub creators: BTreeSet<String>,
}

impl Named {
    /// Of each kind. One more is kept, to show that there are too many.
    pub const MOST: usize = 50_000;

    fn note(&mut self, columns: &Columns, cells: &[String]) {
        let cell = |field: Field| unguarded(columns.cell(cells, field));
        let domain = if flag(cell(Field::OnMainDomain)) == Ok(Some(true)) { "" } else { cell(Field::Domain) };
        let note = |names: &mut BTreeSet<String>, name: &str| {
            if (1..=MAX_NAME).contains(&name.len()) && names.len() <= Self::MOST && !names.contains(name) {
                names.insert(name.to_owned());
            }
        };
        note(&mut self.domains, domain);
        note(&mut self.workspaces, cell(Field::Workspace));
        note(&mut self.creators, cell(Field::CreatedBy));
        note(&mut self.creators, cell(Field::Maker));
    }
}

fn add_to_digest(digest: &mut Sha256, record: &Record) {
    let targets = record
        .asides
        .iter()
        .filter_map(|(at, it)| if let Aside::Hyperlink(url) = it { Some((*at, url)) } else { None });
    for (column, cell) in record.cells.iter().enumerate().chain(targets).filter(|(_, cell)| !cell.trim().is_empty()) {
        digest.update([column as u32, cell.trim().len() as u32].map(u32::to_le_bytes).as_flattened());
        digest.update(cell.trim());
    }
    digest.update([0xff; 4]);
}

#[derive(Default)]
struct Survey {
    rows: u64,
    digest: Sha256,
    named: Named,
    /// By [`DateOrder`], whether some date cannot be read that way.
    ruled_out: [bool; 3],
    /// Dates with dots have the day first, unless one of their own kind says otherwise.
    dotted_order: Option<DateOrder>,
    /// For each of [`RIVALS`], the first date on which they disagree.
    disputed: [Option<String>; 3],
    /// The first cell of several lines that may have swallowed rows, between two stray quotes.
    swallowing: Option<Place>,
}

fn holds_a_row(cell: &str) -> bool {
    cell.lines().skip(1).any(|line| line.contains(SEPARATORS) && line.split(SEPARATORS).any(is_url))
}

const RIVALS: [[DateOrder; 2]; 3] = [
    [DateOrder::DayFirst, DateOrder::MonthFirst],
    [DateOrder::DayFirst, DateOrder::YearFirst],
    [DateOrder::MonthFirst, DateOrder::YearFirst],
];

impl Survey {
    fn of(table: &Table, columns: &Columns) -> Result<Self> {
        let mut survey = Self::default();
        add_to_digest(&mut survey.digest, &Record::on_line(0, table.header.clone(), None));
        table.records(&mut |record| {
            survey.rows += 1;
            add_to_digest(&mut survey.digest, &record);
            survey.named.note(columns, &record.cells);
            if table.sheets().is_none() && !table.is_json() && record.filled().any(holds_a_row) {
                survey.swallowing.get_or_insert(record.place);
            }
            for cell in [Field::Created, Field::Starts, Field::Expires].map(|field| columns.cell(&record.cells, field))
            {
                let Some(date) = ParsedDate::parse(cell) else { continue };
                let fits = date.fits().unwrap_or([true; 3]);
                if date.is_dotted() {
                    survey.dotted_order = survey.dotted_order.or((!fits[0]).then_some(DateOrder::MonthFirst));
                    continue;
                }
                std::iter::zip(&mut survey.ruled_out, fits).for_each(|(ruled_out, fits)| *ruled_out |= !fits);
                for (disputed, _) in survey.disputed.iter_mut().zip(RIVALS).filter(|(_, rivals)| date.differs(*rivals))
                {
                    disputed.get_or_insert_with(|| format!("{} on {}", quoted(cell), record.place));
                }
            }
            ControlFlow::Continue(())
        })?;
        Ok(survey)
    }

    fn order(&self) -> Result<Option<DateOrder>> {
        let is_mixed = self.ruled_out == [true; 3];
        let is_possible = |order: &DateOrder| !self.ruled_out[*order as usize];
        let mut open =
            self.disputed.iter().zip(RIVALS).filter(|(_, rivals)| is_mixed || rivals.iter().all(is_possible));
        let Some(date) = open.find_map(|(date, _)| date.as_ref()) else {
            return Ok(DateOrder::ALL.iter().copied().find(is_possible));
        };
        let cause = if is_mixed { "the file has dates in both orders" } else { "no other date in the file settles it" };
        let message =
            format!("The date {date} is ambiguous, and {cause}. Say whether the day or the month comes first.");
        Err(Error::invalid("date_order", message))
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
        if table.setup().is_some_and(|setup| setup.is_own() && setup.end.links != survey.rows) {
            return Err(unreadable(
                "links have been taken out of it or put in, so their figures could go to other links",
            ));
        }
        let order = if options.date_order.is_some() { options.date_order } else { survey.order()? };
        let orders = [order, options.date_order.or(survey.dotted_order)];
        let lossy = table.charset().is_some_and(|charset| charset.lossy);
        Ok(Self {
            notes: notes(&table, &columns, &survey),
            rows: survey.rows,
            digest: survey.digest.finalize().into(),
            named: survey.named,
            reader: RowReader { columns, zone, orders, lossy, guarded: !table.is_json() },
            table,
        })
    }

    /// What kind of file it is, such as "a Bitly export".
    pub fn kind(&self) -> &'static str {
        match self.reader.columns.origin {
            _ if self.setup().is_some_and(Setup::is_own) => "a whole Linkwren installation",
            Some(origin) => origin,
            None if self.setup().is_some() => "a server",
            None if self.table.is_list => "a list of URLs",
            None => SHEET,
        }
    }

    /// Whether its clicks were counted by another shortener. Those in any other file may be ours.
    pub fn is_foreign(&self) -> bool {
        self.reader.columns.origin.is_some() && !self.reader.columns.is_own()
    }

    /// Only a bundle has one.
    pub fn setup(&self) -> Option<&Setup> {
        self.table.setup()
    }

    /// Says so, if the file is only a part of an API's answer.
    pub fn shortfall(&self) -> Option<String> {
        if let Some(Setup { end, .. }) = self.setup().filter(|setup| setup.end.links > self.rows) {
            let (rows, links) = (grouped(self.rows), grouped(end.links));
            return Some(format!("Only {rows} of the {links} links that its source counts came. Import it again."));
        }
        let Extent { items, total, goes_on } = self.table.extent()?;
        let part = match total.filter(|total| *total > items) {
            Some(total) => format!("has {} of the {} links that its source counts", grouped(items), grouped(total)),
            None if goes_on => "points to a further page".to_owned(),
            None => return None,
        };
        let advice = match self.reader.columns.origin {
            Some(SHLINK) => "Ask Shlink for them all with itemsPerPage=-1",
            _ => "Import the other pages too, or save them all one after another in one file",
        };
        Some(format!("This file {part}. {advice}."))
    }

    pub fn header(&self) -> &[String] {
        &self.table.header
    }

    pub fn each_row(&self, mut each: impl FnMut(Row) -> ControlFlow<()>) -> Result<()> {
        self.table.records(&mut |record| each(self.reader.read(record)))
    }
}

fn notes(table: &Table, columns: &Columns, survey: &Survey) -> Vec<String> {
    let list = |names: Vec<&String>| names.iter().take(20).map(|name| quoted(name)).collect::<Vec<String>>().join(", ");
    let mut notes = table.setup().map(|setup| setup.end.notes.clone()).unwrap_or_default();
    if let Some(charset) = table.charset().filter(|charset| charset.guessed) {
        let name = charset.encoding.name();
        notes.push(format!("The file is not UTF-8, and was read as {name}. If letters look wrong, name its encoding."));
    }
    if let Some((sheet, others @ [_, ..])) = table.sheets() {
        notes.push(format!("Only the sheet {} was read, not {}.", quoted(sheet), list(others.iter().collect())));
    }
    if let Some(place) = survey.swallowing {
        notes.push(format!(
            "A quoted cell that begins on {place} has further lines that look like rows. They were read as its text. \
             If they are rows, remove the stray quotation marks."
        ));
    }
    let unused = table.header.iter().enumerate().filter(|(at, name)| !columns.is_used(*at) && !name.trim().is_empty());
    let unused: Vec<&String> = unused.map(|(_, name)| name).collect();
    if !unused.is_empty() && table.setup().is_none() {
        notes.push(format!("Left out {}: {}.", count(unused.len() as u64, "column"), list(unused)));
    }
    notes
}
