//! Streams the rows of an Excel workbook.

mod overlay;

use std::{
    borrow::Cow,
    fs::File,
    io::{BufRead, BufReader, Seek},
};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use linkwren_domain::Result;

pub(crate) use self::overlay::Overlay;
use crate::record::{Aside, Each, MAX_COLUMNS, MAX_RECORD, Record, TOO_LONG, TOO_WIDE, unreadable};

/// Unpacked. Sheets are streamed, but all else, the text of the cells above all, is held in memory.
const MAX_SHEET_BYTES: usize = 1 << 30;
const MAX_HELD_BYTES: usize = 128 << 20;
/// What an element costs in memory beyond its text.
const PER_TAG: usize = 8;
const MAX_CELL_BYTES: usize = 1 << 20;

/// Unpacks everything once, since a zip file can claim any size.
fn check_size(file: &File) -> Result<()> {
    let too_large = || unreadable("it is too large for a workbook. Save it as CSV, which has no such limit");
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
    let (mut streamed, mut held) = (0, 0);
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        let mut part = BufReader::new(part);
        let (mut is_sheet, mut in_cell) = (name.contains("worksheets") && name.ends_with(".xml"), 0);
        while let bytes @ [_, ..] = part.fill_buf().map_err(unreadable)? {
            let (length, holds) = (bytes.len(), |tag: &[u8]| bytes.windows(tag.len()).any(|window| window == tag));
            // Shared strings are held, under whatever name.
            is_sheet &= !holds(b"</si>");
            if is_sheet {
                streamed += length;
                let goes_on = !bytes.contains(&b'<') || (holds(b"</t>") && !holds(b"</c>"));
                in_cell = if goes_on { in_cell + length } else { 0 };
            } else {
                held += length + PER_TAG * bytes.iter().filter(|byte| **byte == b'<').count();
            }
            if streamed > MAX_SHEET_BYTES || held > MAX_HELD_BYTES || in_cell > MAX_CELL_BYTES {
                return Err(too_large());
            }
            part.consume(length);
        }
    }
    Ok(())
}

fn open(mut file: &File) -> Result<Xlsx<BufReader<&File>>> {
    file.rewind().map_err(unreadable)?;
    Xlsx::new(BufReader::new(file))
        .map_err(|error| unreadable(format!("it is not an Excel workbook ({error}). Save it as .xlsx or CSV")))
}

/// The sheets that Excel shows, in order.
pub(crate) fn sheet_names(file: &File) -> Result<Vec<String>> {
    check_size(file)?;
    let workbook = open(file)?;
    let sheets = workbook.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    Ok(shown.map(|sheet| sheet.name.clone()).collect())
}

fn text<'a>(value: &'a DataRef<'_>) -> Cow<'a, str> {
    Cow::Owned(match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        // Any number of cells can name the same long text, so it is copied only if it is kept.
        DataRef::SharedString(text) => return Cow::Borrowed(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::DateTime(time) if (0.0..3e6).contains(&time.as_f64()) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}").replace(".000", "")
        }
        DataRef::DateTime(time) => time.as_f64().to_string(),
        DataRef::Error(error) => error.to_string(),
    })
}

fn aside(value: &DataRef<'_>, formula: Option<&str>) -> Option<Aside> {
    if let Some(formula) = formula.filter(|formula| formula.contains("HYPERLINK(")) {
        let target = formula.strip_prefix("HYPERLINK(\"").and_then(|rest| rest.split_once('"'));
        let literal = target.filter(|(_, rest)| rest.trim_start().starts_with([',', ')']));
        return Some(literal.map_or(Aside::ComputedHyperlink, |(target, _)| Aside::Hyperlink(target.to_owned())));
    }
    match value {
        // From twelve digits on, a number is shown with an exponent.
        DataRef::Float(number) if number.fract() == 0.0 && number.abs() < 1e11 => None,
        DataRef::Float(_) | DataRef::Bool(_) | DataRef::DateTime(_) | DataRef::DateTimeIso(_) => Some(Aside::Formatted),
        _ => None,
    }
}

pub(crate) fn read(file: &File, sheet: &str, overlay: &Overlay, each: &mut Each<'_>) -> Result<()> {
    let (mut workbook, mut sweep) = (open(file)?, overlay.sweep());
    let mut each = |mut record: Record| {
        sweep.apply(&mut record);
        each(record)
    };
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let (mut record, mut bytes) = (Record::on_line(1, Vec::new(), None), 0);
    while let Some(cell) = cells.next_cell_with_formula().map_err(unreadable)? {
        let (row, column) = cell.pos;
        let (line, column) = (u64::from(row) + 1, column as usize);
        if line != record.place.line {
            bytes = 0;
            if each(std::mem::replace(&mut record, Record::on_line(line, Vec::new(), None))).is_break() {
                return Ok(());
            }
        }
        let text = text(&cell.value);
        // A program wrote it, and no spreadsheet has worked it out since. One that has gives an empty string instead.
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            record.fault = Some("A formula in the row has no value yet. Open the workbook and save it again.");
        }
        bytes += text.len();
        if bytes > MAX_RECORD {
            record.fault = Some(TOO_LONG);
        } else if column < MAX_COLUMNS {
            record.set(column, text.into_owned());
            record.asides.extend(aside(&cell.value, cell.formula.as_deref()).map(|aside| (column, aside)));
        } else if !text.trim().is_empty() {
            record.fault = Some(TOO_WIDE);
        }
    }
    let _ = each(record);
    Ok(())
}
