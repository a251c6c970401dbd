//! Finds what kind of file it is and where its header is, so that the rest sees a header and records.

use std::{
    fs::File,
    io::{Read, Seek},
    ops::ControlFlow,
};

use encoding_rs::Encoding;
use linkwren_domain::Result;

use crate::{
    bundle::{self, Day, Setup},
    columns, delimited,
    encoding::Charset,
    header::{Header, has_link, start_of_list},
    json::{self, Extent, Fields},
    record::{
        Aside, Each, MAX_COLUMNS, MAX_KEY, MAX_RECORD, Place, Record, SEPARATORS, TOO_LONG, TOO_WIDE, unreadable,
    },
    shown::may_have_columns,
    values::is_url,
    xlsx::{self, Overlay},
};

/// The header is among the first this many rows that are not empty.
const SAMPLE: usize = 50;
const MAY_HAVE_COLUMNS: &str =
    "The line may be a URL and a keyword. Put column names above the list: url, or url,alias.";

enum Layout {
    Delimited(Charset, Option<char>),
    Json(Charset, Extent),
    Bundle(Charset, Box<Setup>),
    Workbook { sheet: String, others: Vec<String>, overlay: Overlay },
}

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
                    .map(|name| Layout::Workbook {
                        sheet: name.clone(),
                        others: others(name),
                        overlay: Overlay::default(),
                    })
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
        for mut layout in layouts {
            let sample = sample(&file, &mut layout)?;
            readings.push((layout, Header::among(&sample), sample));
        }
        let is_wide_header = |record: &Record| record.fault == Some(TOO_WIDE) && columns::understood(&record.cells) > 0;
        if readings.iter().all(|(_, header, _)| header.is_none())
            && readings.iter().any(|(.., sample)| sample.iter().any(is_wide_header))
        {
            return Err(unreadable("it has more than 256 columns. Delete those that Linkwren does not need"));
        }
        let rank = |(layout, header, sample): &(Layout, Option<Header>, Vec<Record>)| match (layout, header) {
            (Layout::Workbook { .. }, Some(header)) => (1 + usize::from(!columns::is_only_a_label(&header.names)), 0),
            (Layout::Workbook { .. }, None) => (0, usize::from(sample.iter().any(has_link))),
            (_, header) => header.as_ref().map_or((0, 0), |header| (header.score, header.names.len())),
        };
        // Of equals, the first.
        let best = readings.into_iter().rev().max_by_key(rank);
        let mut best = best.ok_or_else(|| unreadable("it has no sheet"))?;
        if let Layout::Workbook { sheet, overlay, .. } = &mut best.0 {
            *overlay = Overlay::of(&file, sheet)?;
        }
        match best {
            (layout, Some(Header { names, next_line, .. }), _) => {
                Ok(Self { file, layout, header: names, is_list: false, first_line: next_line })
            }
            (layout, None, sample) => {
                let first_line = start_of_list(matches!(layout, Layout::Delimited(..)), &sample)?;
                Ok(Self { file, layout, header: vec!["url".to_owned()], is_list: true, first_line })
            }
        }
    }

    pub fn charset(&self) -> Option<Charset> {
        match self.layout {
            Layout::Delimited(charset, _) | Layout::Json(charset, _) | Layout::Bundle(charset, _) => Some(charset),
            Layout::Workbook { .. } => None,
        }
    }

    pub fn is_json(&self) -> bool {
        matches!(self.layout, Layout::Json(..) | Layout::Bundle(..))
    }

    pub fn setup(&self) -> Option<&Setup> {
        if let Layout::Bundle(_, setup) = &self.layout { Some(setup) } else { None }
    }

    pub fn extent(&self) -> Option<Extent> {
        if let Layout::Json(_, extent) = self.layout { Some(extent) } else { None }
    }

    /// The sheet that is read, and those that are not.
    pub fn sheets(&self) -> Option<(&str, &[String])> {
        if let Layout::Workbook { sheet, others, .. } = &self.layout { Some((sheet, others)) } else { None }
    }

    /// Everything under the header but empty rows, comments and repeats of the header.
    pub fn records(&self, each: &mut Each<'_>) -> Result<()> {
        read(&self.file, &self.layout, &self.header, &mut |mut record| {
            if self.is_list {
                record.drop_empty_cells();
                let is_bare = self.charset().is_some() && record.asides_of(0).all(|aside| *aside != Aside::Quoted);
                let is_doubtful =
                    is_bare && record.filled().any(|line| !line.starts_with("# ") && may_have_columns(line));
                record.fault = record.fault.or(is_doubtful.then_some(MAY_HAVE_COLUMNS));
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
        true if start.starts_with(bundle::START) => vec![Layout::Bundle(charset, Box::default())],
        true => vec![Layout::Json(charset, Extent::default())],
        // One column comes first, as its URLs may hold any separator.
        false => [None].into_iter().chain(SEPARATORS.map(Some)).map(|by| Layout::Delimited(charset, by)).collect(),
    })
}

/// `keys` are the columns of a JSON file.
fn read(file: &File, layout: &Layout, keys: &[String], each: &mut Each<'_>) -> Result<()> {
    match layout {
        Layout::Workbook { sheet, overlay, .. } => xlsx::read(file, sheet, overlay, each),
        Layout::Delimited(charset, separator) => {
            charset.decode(file).and_then(|text| delimited::read(text, *separator, each)).map_err(unreadable)
        }
        Layout::Json(charset, _) => {
            let text = charset.decode(file).map_err(unreadable)?;
            json::read(text, &mut |place, fields| each(by_keys(keys, place, fields, Vec::new()))).map(drop)
        }
        Layout::Bundle(charset, _) => {
            let text = charset.decode(file).map_err(unreadable)?;
            bundle::read(text, &mut |place, link, days| each(by_keys(keys, place, json::fields(link), days))).map(drop)
        }
    }
}

fn by_keys(keys: &[String], place: Place, mut fields: Fields, days: Vec<Day>) -> Record {
    let too_long = fields.iter().map(|(_, value)| value.len()).sum::<usize>() > MAX_RECORD;
    let too_wide =
        keys.len() == MAX_COLUMNS && fields.iter().any(|(key, value)| !value.is_empty() && !keys.contains(key));
    let mut take = |key: &String| fields.iter_mut().find(|(name, _)| name == key).map(|f| std::mem::take(&mut f.1));
    let cells = keys.iter().map(|key| take(key).unwrap_or_default()).collect();
    Record {
        place,
        cells,
        asides: Vec::new(),
        fault: too_long.then_some(TOO_LONG).or(too_wide.then_some(TOO_WIDE)),
        days,
    }
}

/// The first rows. Of a JSON file, one row of all its keys, from before its first line; the layout gets the rest.
fn sample(file: &File, layout: &mut Layout) -> Result<Vec<Record>> {
    let mut keys: Vec<String> = Vec::new();
    let mut note = |fields: Fields| {
        for (key, _) in fields {
            keys.extend((keys.len() < MAX_COLUMNS && key.len() < MAX_KEY && !keys.contains(&key)).then_some(key));
        }
        ControlFlow::Continue(())
    };
    let text = |charset: &Charset| charset.decode(file).map_err(unreadable);
    match layout {
        Layout::Json(charset, extent) => *extent = json::read(text(charset)?, &mut |_, fields| note(fields))?,
        Layout::Bundle(charset, setup) => {
            **setup = bundle::read(text(charset)?, &mut |_, link, _| note(json::fields(link)))?
        }
        _ => return first_rows(file, layout),
    }
    Ok(vec![Record::on_line(0, if keys.is_empty() { vec!["url".to_owned()] } else { keys }, None)])
}

fn first_rows(file: &File, layout: &Layout) -> Result<Vec<Record>> {
    let mut sample = Vec::new();
    read(file, layout, &[], &mut |record| {
        sample.extend((!record.is_blank()).then_some(record));
        if sample.len() < SAMPLE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(sample)
}
