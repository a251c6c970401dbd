//! Finds what kind of file it is and where its header is, so that the rest sees a header and records.

use std::{
    fs::File,
    io::{Read, Seek},
    ops::ControlFlow,
};

use encoding_rs::Encoding;
use linkwren_domain::Result;

use crate::{
    columns::{self, HEADER_ADVICE},
    delimited,
    encoding::Charset,
    json,
    record::{Each, MAX_COLUMNS, MAX_KEY, MAX_RECORD, Record, TOO_LONG, unreadable},
    values::is_url,
    xlsx,
};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// The header is among the first this many rows that are not empty.
const SAMPLE: usize = 50;

enum Layout {
    Delimited(Charset, Option<char>),
    Json(Charset),
    Workbook { sheet: String, others: Vec<String> },
}

/// How many of its columns are understood, their names, and the line after it.
type Header = (usize, Vec<String>, u64);

pub(crate) struct Table {
    file: File,
    layout: Layout,
    pub header: Vec<String>,
    /// A bare list of URLs, under a header that is not in the file.
    pub is_list: bool,
    first_line: u64,
}

impl Table {
    pub fn open(file: File, encoding: Option<&'static Encoding>) -> Result<Self> {
        let mut start = Vec::new();
        (&file).rewind().and_then(|()| (&file).take(8).read_to_end(&mut start)).map_err(unreadable)?;
        let layouts = match start[..] {
            [b'P', b'K', 3, 4, ..] => {
                let sheets = xlsx::sheet_names(&file)?;
                let others = |name: &String| sheets.iter().take(20).filter(|other| *other != name).cloned().collect();
                sheets
                    .iter()
                    .take(20)
                    .map(|name| Layout::Workbook { sheet: name.clone(), others: others(name) })
                    .collect()
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return Err(unreadable("it is an old or password-protected workbook. Save it as .xlsx or CSV"));
            }
            [0x1f, 0x8b, ..] => return Err(unreadable("it is compressed. Unpack it first")),
            _ => text_layouts(&file, Charset::detect(&file, encoding).map_err(unreadable)?).map_err(unreadable)?,
        };
        Self::lay_out(file, layouts)
    }

    /// Takes the layout under which most of a header is understood.
    fn lay_out(file: File, layouts: Vec<Layout>) -> Result<Self> {
        let mut readings = Vec::new();
        for layout in layouts {
            let sample = sample(&file, &layout)?;
            let links_above = |record: &Record| {
                sample.iter().filter(|above| above.place.line < record.place.line && above.filled().any(is_url)).count()
            };
            let scored = sample.iter().map(|record| (columns::understood(&record.cells), record));
            // A title can read like a header of one column, or name a site. So the best counts, and of equals the last.
            let best = scored
                .filter(|(score, record)| links_above(record) < (*score).min(2))
                .max_by_key(|(score, record)| (links_above(record) == 0, *score));
            let header = best.map(|(score, record)| (score, record.cells.clone(), record.place.line + 1));
            readings.push((layout, header, sample));
        }
        let rank = |(layout, header, sample): &(Layout, Option<Header>, Vec<Record>)| match layout {
            Layout::Workbook { .. } => {
                (usize::from(header.is_some()), usize::from(has_urls(sample) && header.is_none()))
            }
            _ => header.as_ref().map_or((0, 0), |(score, cells, _)| (*score, cells.len())),
        };
        // Of equals, the first.
        let best = readings.into_iter().rev().max_by_key(rank);
        match best.ok_or_else(|| unreadable("it has no sheet"))? {
            (layout, Some((_, header, first_line)), _) => Ok(Self { file, layout, header, is_list: false, first_line }),
            (layout, None, sample) => {
                let first_line = start_of_list(&layout, &sample)?;
                Ok(Self { file, layout, header: vec!["url".to_owned()], is_list: true, first_line })
            }
        }
    }

    pub fn charset(&self) -> Option<Charset> {
        match self.layout {
            Layout::Delimited(charset, _) | Layout::Json(charset) => Some(charset),
            Layout::Workbook { .. } => None,
        }
    }

    pub fn is_json(&self) -> bool {
        matches!(self.layout, Layout::Json(_))
    }

    /// The sheet that is read, and those that are not.
    pub fn sheets(&self) -> Option<(&str, &[String])> {
        if let Layout::Workbook { sheet, others } = &self.layout { Some((sheet, others)) } else { None }
    }

    /// Everything under the header but empty rows, comments and repeats of the header.
    pub fn records(&self, each: &mut Each<'_>) -> Result<()> {
        read(&self.file, &self.layout, &self.header, &mut |mut record| {
            if self.is_list {
                record.cells.retain(|cell| !cell.trim().is_empty());
            }
            let is_comment = !self.is_json()
                && record.cells.first().is_some_and(|first| first.starts_with("# "))
                && !record.filled().skip(1).any(is_url);
            let skipped = record.place.line < self.first_line || record.is_blank() || record.cells == self.header;
            if skipped || is_comment { ControlFlow::Continue(()) } else { each(record) }
        })
    }
}

fn text_layouts(file: &File, charset: Charset) -> std::io::Result<Vec<Layout>> {
    let mut start = Vec::new();
    charset.decode(file)?.take(4096).read_to_end(&mut start)?;
    let start = start.trim_ascii_start();
    let opens_list = |rest: &[u8]| matches!(rest.trim_ascii_start(), [b'{' | b'"' | b']', ..]);
    Ok(match start.starts_with(b"{") || start.strip_prefix(b"[").is_some_and(opens_list) {
        true => vec![Layout::Json(charset)],
        // One column comes first, as its URLs may hold any separator.
        false => [None].into_iter().chain(SEPARATORS.map(Some)).map(|by| Layout::Delimited(charset, by)).collect(),
    })
}

/// `keys` are the columns of a JSON file.
fn read(file: &File, layout: &Layout, keys: &[String], each: &mut Each<'_>) -> Result<()> {
    match layout {
        Layout::Workbook { sheet, .. } => xlsx::read(file, sheet, each),
        Layout::Delimited(charset, separator) => {
            charset.decode(file).and_then(|text| delimited::read(text, *separator, each)).map_err(unreadable)
        }
        Layout::Json(charset) => json::read(charset.decode(file).map_err(unreadable)?, &mut |place, mut fields| {
            let too_long = fields.iter().map(|(_, value)| value.len()).sum::<usize>() > MAX_RECORD;
            let mut take =
                |key: &String| fields.iter_mut().find(|(name, _)| name == key).map(|f| std::mem::take(&mut f.1));
            let cells = keys.iter().filter(|_| !too_long).map(|key| take(key).unwrap_or_default()).collect();
            each(Record { place, cells, fault: too_long.then_some(TOO_LONG) })
        }),
    }
}

/// The first rows. Of a JSON file, one row of all its keys, from before its first line.
fn sample(file: &File, layout: &Layout) -> Result<Vec<Record>> {
    let mut sample = Vec::new();
    if let Layout::Json(charset) = layout {
        let mut keys: Vec<String> = Vec::new();
        json::read(charset.decode(file).map_err(unreadable)?, &mut |_, fields| {
            for (key, _) in fields {
                keys.extend((keys.len() < MAX_COLUMNS && key.len() < MAX_KEY && !keys.contains(&key)).then_some(key));
            }
            ControlFlow::Continue(())
        })?;
        return Ok(vec![Record::on_line(0, if keys.is_empty() { vec!["url".to_owned()] } else { keys }, None)]);
    }
    read(file, layout, &[], &mut |record| {
        sample.extend((!record.is_blank()).then_some(record));
        if sample.len() < SAMPLE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(sample)
}

fn has_urls(sample: &[Record]) -> bool {
    sample.iter().any(|record| record.filled().any(is_url))
}

/// The first line of a file that has no header, if it can only be a list of URLs.
fn start_of_list(layout: &Layout, sample: &[Record]) -> Result<u64> {
    let links: Vec<&Record> = sample.iter().filter(|record| record.filled().any(is_url)).collect();
    let has_columns = |separator: char| {
        sample.len() > 1 && links.iter().all(|record| record.filled().any(|line| line.contains(separator)))
    };
    let is_table = links.iter().any(|record| record.filled().count() > 1)
        || (matches!(layout, Layout::Delimited(..)) && SEPARATORS.into_iter().any(has_columns));
    if sample.is_empty() {
        return Err(unreadable("it is empty"));
    }
    if links.is_empty() || is_table {
        return Err(unreadable(format!("it has no column of destinations. {HEADER_ADVICE}")));
    }
    // A title is passed over. What may be a mistyped URL is a row, to be refused by its line.
    let is_row = |text: &str| is_url(text) || (text.contains(['.', ':']) && !text.contains(' '));
    Ok(sample.iter().find(|record| record.filled().any(is_row)).map_or(1, |record| record.place.line))
}
