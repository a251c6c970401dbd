//! Cells whose text may not be what was meant: a label for a hyperlink, a number in a format, a URL with a keyword on it.

use linkwren_domain::links::destination::{has_web_scheme, with_scheme};

use crate::{
    record::{Aside, Record, SEPARATORS},
    values::quoted,
};

fn is_cut_short(text: &str) -> bool {
    text.ends_with("...") || text.ends_with('…')
}

/// Whether the target is only the text as a spreadsheet completes it.
fn completes(text: &str, target: &str) -> bool {
    let bare = |url: &str| {
        let url = linkwren_domain::links::Destination::parse(&with_scheme(url)).ok()?;
        Some(url.as_str().split_once("://")?.1.trim_end_matches('/').to_owned())
    };
    bare(text).is_some_and(|text| Some(text) == bare(target))
}

/// Puts a hyperlink's target in the place of its label.
pub(crate) fn follow_hyperlink(record: &mut Record, column: usize) -> Result<(), String> {
    let text = record.cells.get(column).map_or("", |cell| cell.trim());
    let is_whole = has_web_scheme(&text.to_ascii_lowercase()) && !is_cut_short(text);
    let aside = record.asides_of(column).find(|aside| matches!(aside, Aside::Hyperlink(_) | Aside::ComputedHyperlink));
    let target = match aside {
        Some(Aside::Hyperlink(target)) if completes(text, target) => return Ok(()),
        // Typing over a cell leaves its old hyperlink in place.
        Some(Aside::Hyperlink(target)) if is_whole => {
            let (text, target) = (quoted(text), quoted(target));
            return Err(format!("The cell shows {text}, but its hyperlink leads to {target}. Keep one of them."));
        }
        Some(Aside::Hyperlink(target)) => target.clone(),
        Some(Aside::ComputedHyperlink) if !is_whole => {
            return Err(format!("A formula works out where {} leads. Make the cell show the whole URL.", quoted(text)));
        }
        _ if is_cut_short(text) && !text.contains("://") || text.ends_with('…') => {
            return Err(format!("{} is cut short. Give the whole URL.", quoted(text)));
        }
        _ => return Ok(()),
    };
    record.set(column, target);
    Ok(())
}

/// Whether a line of a bare list may be a URL and further cells. Only the commas of coordinates are surely a URL's.
pub(crate) fn may_have_columns(line: &str) -> bool {
    let Some((url, rest)) = line.split_once(SEPARATORS) else { return false };
    let is_decimal = |text: &str| text.starts_with(|c: char| c.is_ascii_digit()) && text.contains('.');
    let has_coordinates = url.rsplit(['@', '=', '/', '-']).next().is_some_and(is_decimal)
        && rest.split(SEPARATORS).next().is_some_and(|next| is_decimal(next.trim_start_matches('-')));
    let is_word = |cell: &str| !cell.contains(['/', '=', '&', '?', '#', '%', '.']);
    !has_coordinates && (rest.contains([' ', '\t']) || rest.rsplit(SEPARATORS).next().is_some_and(is_word))
}
