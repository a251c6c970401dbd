//! Rules for the free text that people type, and the wording of numbers.

use crate::error::{Error, Result};

pub const MAX_REASON: usize = 1000;

/// One trimmed line of at most `max` characters, or `None` if it is blank.
pub fn line(field: &str, text: &str, max: usize) -> Result<Option<String>> {
    let text = text.trim();
    if text.chars().any(char::is_control) {
        return Err(Error::invalid(field, format!("Remove the line breaks and control characters from the {field}.")));
    }
    within(field, text, max)
}

/// Like [`line`], but line breaks and tabs are welcome.
pub fn paragraph(field: &str, text: &str, max: usize) -> Result<Option<String>> {
    let text = text.trim().replace("\r\n", "\n");
    if text.chars().any(|c| c.is_control() && !matches!(c, '\n' | '\t')) {
        return Err(Error::invalid(field, format!("Remove the control characters from the {field}.")));
    }
    within(field, &text, max)
}

fn within(field: &str, text: &str, max: usize) -> Result<Option<String>> {
    match text.chars().count() {
        0 => Ok(None),
        length if length <= max => Ok(Some(text.to_owned())),
        length => Err(Error::invalid(field, format!("Shorten the {field} to {max} characters; it has {length}."))),
    }
}

/// The reason that every moderation decision needs.
pub fn reason(text: &str) -> Result<String> {
    paragraph("reason", text, MAX_REASON)?.ok_or_else(|| Error::invalid("reason", "Give a reason."))
}

/// The form in which text is compared when case is ignored. The two databases would disagree, so it is done here.
pub fn fold(text: &str) -> String {
    text.to_lowercase()
}

/// A letter or a digit of any script, or a mark that belongs to one.
pub fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c)
}

/// Keeps a spreadsheet from running a cell as a formula.
pub fn spreadsheet_cell(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r', '\'']) { format!("'{text}") } else { text.to_owned() }
}

/// `1234567` as "1,234,567".
pub fn grouped(number: impl Into<i128>) -> String {
    let number: i128 = number.into();
    let digits = number.unsigned_abs().to_string();
    let mut text = String::from(if number < 0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// "1 link", "1,200 links".
pub fn count(number: impl Into<i128>, noun: &str) -> String {
    let number: i128 = number.into();
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// How long ago something happened, in its largest whole unit.
pub fn ago(seconds: i64) -> String {
    const UNITS: [(i64, &str); 5] =
        [(31_536_000, "year"), (2_592_000, "month"), (86_400, "day"), (3_600, "hour"), (60, "minute")];
    match UNITS.iter().find(|(length, _)| seconds >= *length) {
        Some((length, unit)) => format!("{} ago", count(seconds / length, unit)),
        None => "just now".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!([grouped(0), grouped(999), grouped(-1000), grouped(1_234_567)], ["0", "999", "-1,000", "1,234,567"]);
        assert_eq!([ago(59), ago(60), ago(200_000)], ["just now", "1 minute ago", "2 days ago"]);
    }
}
