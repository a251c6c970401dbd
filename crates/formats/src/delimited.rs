//! Splits text into records. A general CSV reader lets one stray quote swallow the rows after it, and counts lines
//! by line feeds alone. Here a row whose quote is never closed is refused by itself,
//! under the line number that an editor shows.

use std::{
    collections::VecDeque,
    io::{self, BufRead},
};

use crate::record::{Aside, Each, MAX_COLUMNS, MAX_RECORD, Record, TOO_LONG, TOO_WIDE};

/// Of one record, in a quoted cell.
const MAX_LINES: usize = 1000;
/// So far a closing quote is looked for, in bytes. No spreadsheet has a cell as long.
const LOOK_AHEAD: usize = 4 * MAX_RECORD;
const NEVER_CLOSED: &str = "A cell opens a quote (\") and never closes it.";
const TOO_MANY_LINES: &str = "A quoted cell goes on for over 1,000 lines or 64 KiB, and none of them was read as a row. \
    Shorten it, or remove its first quote (\") if that is a stray one.";

struct Lines<R> {
    text: R,
    /// Read, and not yet part of a record.
    ahead: VecDeque<String>,
}

impl<R: BufRead> Lines<R> {
    /// Line `n` of those ahead. One that is too long is cut just past the limit.
    fn peek(&mut self, n: usize) -> io::Result<Option<&str>> {
        while self.ahead.len() <= n && !self.text.fill_buf()?.is_empty() {
            let (mut line, mut ending) = (Vec::new(), None);
            while ending.is_none() && !self.text.fill_buf()?.is_empty() {
                let bytes = self.text.fill_buf()?;
                let end = bytes.iter().position(|byte| matches!(byte, b'\r' | b'\n')).unwrap_or(bytes.len());
                line.extend(&bytes[..end.min((MAX_RECORD + 1).saturating_sub(line.len()))]);
                ending = bytes.get(end).copied();
                self.text.consume(end + usize::from(ending.is_some()));
            }
            if ending == Some(b'\r') && self.text.fill_buf()?.first() == Some(&b'\n') {
                self.text.consume(1);
            }
            self.ahead.push_back(String::from_utf8_lossy(&line).into_owned());
        }
        Ok(self.ahead.get(n).map(String::as_str))
    }

    /// Adds the lines after the `used` ones to a record, up to one that may close its quote. False if none does.
    fn join_to_next_quote(&mut self, record: &mut String, used: &mut usize) -> io::Result<bool> {
        while record.len() < LOOK_AHEAD
            && let Some(line) = self.peek(*used)?
        {
            record.extend(["\n", line]);
            *used += 1;
            if line.split("\"\"").any(|part| part.contains('"')) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

enum Split {
    Cells(Vec<String>),
    TooWide,
    /// A quoted cell goes on in the next line.
    Open,
    Broken,
}

/// A quoted cell's content and what follows its closing quote, if it has one.
fn unquote(mut rest: &str) -> Option<(String, &str)> {
    let mut cell = String::new();
    loop {
        let (part, after) = rest.split_once('"')?;
        cell.push_str(part);
        let Some(after) = after.strip_prefix('"') else { return Some((cell, after.trim_start_matches(' '))) };
        cell.push('"');
        rest = after;
    }
}

fn split(mut rest: &str, separator: Option<char>) -> Split {
    let (mut cells, is_separator) = (Vec::new(), |c: char| Some(c) == separator);
    loop {
        let after = match rest.trim_start_matches(' ').strip_prefix('"').map(unquote) {
            Some(None) => return Split::Open,
            Some(Some((cell, after))) if after.is_empty() || after.starts_with(is_separator) => {
                cells.push(cell);
                after
            }
            Some(Some((cell, _))) if cell.contains('\n') => return Split::Broken,
            // Not quoted, or only beginning with a quotation.
            _ => {
                let (cell, after) = rest.split_at(rest.find(is_separator).unwrap_or(rest.len()));
                cells.push(cell.to_owned());
                after
            }
        };
        match after.strip_prefix(is_separator) {
            Some(next) if cells.len() < MAX_COLUMNS => rest = next,
            Some(next) if next.contains(|c: char| !is_separator(c) && !c.is_whitespace() && c != '"') => {
                return Split::TooWide;
            }
            _ => return Split::Cells(cells),
        }
    }
}

/// Without a separator, each line is one cell.
pub(crate) fn read(text: impl BufRead, separator: Option<char>, each: &mut Each<'_>) -> io::Result<()> {
    let (mut lines, mut number) = (Lines { text, ahead: VecDeque::new() }, 1);
    while let Some(first) = lines.peek(0)? {
        let (mut text, mut used) = (first.to_owned(), 1);
        let outcome = loop {
            match split(&text, separator) {
                _ if text.len() > MAX_RECORD && used == 1 => break Err((TOO_LONG, 1)),
                Split::Cells(_) if text.len() > MAX_RECORD || used > MAX_LINES => break Err((TOO_MANY_LINES, used)),
                Split::Cells(cells) => break Ok(cells),
                Split::TooWide => break Err((TOO_WIDE, used)),
                Split::Open if lines.join_to_next_quote(&mut text, &mut used)? => {}
                Split::Open | Split::Broken => break Err((NEVER_CLOSED, 1)),
            }
        };
        let (record, used) = match outcome {
            Ok(cells) => {
                let asides = Vec::from_iter(text.starts_with('"').then_some((0, Aside::Quoted)));
                (Record { asides, ..Record::on_line(number, cells, None) }, used)
            }
            Err((fault, used)) => {
                let line = text.lines().next().unwrap_or_default();
                let cells = line.splitn(MAX_COLUMNS, |c: char| Some(c) == separator).map(str::to_owned).collect();
                (Record::on_line(number, cells, Some(fault)), used)
            }
        };
        lines.ahead.drain(..used);
        number += used as u64;
        if each(record).is_break() {
            break;
        }
    }
    Ok(())
}
