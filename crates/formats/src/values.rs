//! Cells other than dates.

use linkwren_domain::links::destination::{has_web_scheme, with_scheme};

const MAX_CLICKS: f64 = 1e12;

/// Undoes [`linkwren_domain::text::spreadsheet_cell`], which Dub applies too.
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| text.starts_with(['=', '+', '-', '@', '\''])).unwrap_or(cell)
}

/// As people and databases write that there is no number.
pub(crate) fn is_null(cell: &str) -> bool {
    ["", "-", "–", "n/a", "null", "\\n"].iter().any(|null| null.eq_ignore_ascii_case(cell))
}

/// A whole number, with its thousands set apart in any way. `None` if it is not one.
pub(crate) fn count(cell: &str) -> Option<i64> {
    if is_null(cell) {
        return Some(0);
    }
    let mut groups: Vec<&str> = cell.split([',', '.', '\'', '’', ' ', '\u{a0}', '\u{202f}', '_']).collect();
    groups.pop_if(|last| ["0", "00"].contains(last) && cell.contains([',', '.']));
    let in_thousands = |groups: &[&str]| match groups {
        [_] => true,
        // In India, the groups before the last have two digits.
        [first, middle @ .., last] => {
            first.len() <= 3 && middle.iter().all(|g| matches!(g.len(), 2 | 3)) && last.len() == 3
        }
        [] => false,
    };
    let is_plain = groups.iter().all(|group| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit()));
    let number: f64 = match is_plain {
        true => groups.concat().parse().ok().filter(|_| in_thousands(&groups))?,
        false => cell.replace(',', ".").parse().ok()?,
    };
    (number.fract() == 0.0 && (0.0..=MAX_CLICKS).contains(&number)).then_some(number as i64)
}

/// As programs, people, and Excel in its commoner languages write them.
const NO: &str =
    "0 0.0 - false f no n off null \\n none inactive falsch nein faux non falso onwaar nee falskt fałsz ложь";
const YES: &str =
    "1 1.0 true t yes y x on active wahr ja vrai oui verdadero verdadeiro vero sí waar sant prawda истина";

fn is_among(words: &str, cell: &str) -> bool {
    !cell.is_empty() && words.split(' ').any(|word| word == cell.to_lowercase())
}

/// `None` for an empty cell. A time, as of a ban, is a yes.
pub(crate) fn flag(cell: &str) -> Result<Option<bool>, String> {
    match cell {
        "" => Ok(None),
        _ if is_among(NO, cell) => Ok(Some(false)),
        _ if is_among(YES, cell)
            || cell.parse::<jiff::civil::DateTime>().is_ok()
            || cell.parse::<jiff::Timestamp>().is_ok() =>
        {
            Ok(Some(true))
        }
        _ => Err(format!("{} is neither yes nor no. Write true or false.", quoted(cell))),
    }
}

/// For a cell that may hold the thing itself, such as a password.
pub(crate) fn is_set(cell: &str) -> bool {
    !cell.is_empty() && !is_among(NO, cell)
}

pub(crate) fn is_url(cell: &str) -> bool {
    has_web_scheme(&with_scheme(cell).to_ascii_lowercase())
}

/// Safe for a terminal, and not too long.
pub(crate) fn quoted(cell: &str) -> String {
    format!("{:?}", format!("{cell:.60}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers() {
        for cell in ["1234", "1,234", "1.234", "1 234", "1'234", "1234.0", "1.234,00", "1,234.00", "1.234E+03", "+1234"]
        {
            assert_eq!(count(cell), Some(1234), "{cell}");
        }
        assert_eq!(["", "0", "0.0", "12,34,567"].map(count), [Some(0), Some(0), Some(0), Some(1_234_567)]);
        assert_eq!(["1.5", "12,34", "-3", "many", "1e30", "NaN"].map(count), [None; 6]);
    }
}
