//! The bounds on every list: its page, and its search.

use std::str::FromStr;

use linkwren_domain::{Error, Result, text};

const DEFAULT_PAGE: u32 = 50;
pub(crate) const MAX_PAGE: u32 = 1000;
const MAX_SEARCH: usize = 2000;
const MAX_WORDS: usize = 10;

pub(crate) fn search_words(search: &str) -> Result<Vec<String>> {
    let search = text::line("search", search, MAX_SEARCH).map_err(|error| error.on("q"))?.unwrap_or_default();
    let words: Vec<String> = search.split_whitespace().map(str::to_owned).collect();
    if words.len() > MAX_WORDS {
        return Err(Error::invalid("q", format!("Search for at most {MAX_WORDS} words.")));
    }
    Ok(words)
}

pub(crate) fn page_size(limit: Option<u32>) -> Result<usize> {
    match limit.unwrap_or(DEFAULT_PAGE) {
        limit @ 1..=MAX_PAGE => Ok(limit as usize),
        _ => Err(Error::invalid("limit", format!("The limit is between 1 and {MAX_PAGE}."))),
    }
}

/// The id that a list goes on from, if it is not at its start.
pub(crate) fn id_cursor<T: FromStr>(cursor: &str) -> Result<Option<T>> {
    (!cursor.is_empty()).then(|| cursor.parse().map_err(|_| bad_cursor())).transpose()
}

pub(crate) fn bad_cursor() -> Error {
    Error::invalid("cursor", "Use a next_cursor that this list gave.")
}
