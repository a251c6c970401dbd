//! How a path on the short host names a link.

use std::{borrow::Cow, fmt::Write};

use crate::{
    ids::DomainId,
    urls::{decode_path, name_in_host_header},
};

/// The length of a generated code.
pub const LENGTH: usize = 7;
/// No link's code is longer, in bytes.
pub const MAX_BYTES: usize = 1024;

/// What a link picks up from the sentence around it.
fn is_trailing(c: char) -> bool {
    match c.is_ascii() {
        true => matches!(c, '/' | '.' | ',' | ';' | ':' | '!' | ')' | ']' | '>' | '\'' | '"' | ' '),
        false => c.is_whitespace() || TYPOGRAPHIC.contains(c),
    }
}

/// The twins of those in typeset text and in other scripts, and the invisible marks that copying brings along.
const TYPOGRAPHIC: &str =
    "”“’‘»«›‹…。、，．；：！？）］」』】》〉،؛।\u{200b}\u{200e}\u{200f}\u{202c}\u{2060}\u{2069}\u{feff}";

/// No spelling has a control character, so this cannot be typed into another domain's key.
pub const KEY_SEPARATOR: char = '\x1f';

/// One of the [`spellings`] of a code, made unique across domains. It is stored, and caches go by it. On the main domain
/// it is the spelling itself.
pub fn key(domain: DomainId, spelling: &str) -> Cow<'_, str> {
    if domain == DomainId::MAIN {
        return spelling.into();
    }
    // Every redirect on another domain comes here, and `format!` would allocate several times.
    let mut key = String::with_capacity(spelling.len() + 8);
    let _ = write!(key, "{}", domain.0);
    key.push(KEY_SEPARATOR);
    key.push_str(spelling);
    key.into()
}

pub fn split_key(key: &str) -> (DomainId, &str) {
    let parts = key.split_once(KEY_SEPARATOR).and_then(|(domain, spelling)| Some((domain.parse().ok()?, spelling)));
    parts.unwrap_or((DomainId::MAIN, key))
}

/// How callers name a link on a given domain. No alias has an `@`.
pub fn name(code: &str, host: &str) -> String {
    format!("{code}@{host}")
}

/// The code and the host of a [`name`], if it has that form.
pub fn split_name(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('@')
}

/// The generated codes that an alias would answer to, by its folded form. There are 128 at most.
pub fn generated_spellings(folded: &str) -> Vec<String> {
    let grow = |heads: Vec<String>, c: char| -> Vec<String> {
        let cases = [Some(c), c.is_ascii_lowercase().then(|| c.to_ascii_uppercase())];
        heads.iter().flat_map(|head| cases.iter().flatten().map(move |c| format!("{head}{c}"))).collect()
    };
    if looks_generated(folded) { folded.chars().fold(vec![String::new()], grow) } else { Vec::new() }
}

pub fn looks_generated(text: &str) -> bool {
    text.len() == LENGTH && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

pub fn without_trailing_punctuation(text: &str) -> &str {
    text.trim_end_matches(is_trailing)
}

/// The code whose preview is asked for, if what was typed ends in a plus.
pub fn previewed(typed: &str) -> Option<&str> {
    without_trailing_punctuation(typed).strip_suffix('+').filter(|code| !code.is_empty())
}

/// Why the short host could never answer to an imported code, if it could not.
pub fn unservable(code: &str) -> Option<String> {
    if ["health", "robots.txt", "favicon.ico"].contains(&code) {
        return Some(format!("The short host itself answers /{code}."));
    }
    let rule = || format!("A code has 1 to {MAX_BYTES} bytes, and no control characters.");
    (spellings(code).next() != Some(code)).then(rule)
}

/// The spellings to look up for what someone typed, in order. Those that no link can have are left out.
pub fn spellings(typed: &str) -> impl Iterator<Item = &str> {
    let bare = without_trailing_punctuation(typed);
    [Some(typed), (bare != typed).then_some(bare)]
        .into_iter()
        .flatten()
        .filter(|text| (1..=MAX_BYTES).contains(&text.len()) && !text.chars().any(char::is_control))
}

/// The host and the code in a short URL, or the text itself if it is not one.
pub fn split_short_url(text: &str) -> (Option<&str>, Cow<'_, str>) {
    let text = text.trim();
    let text = text.split(['?', '#']).next().unwrap_or(text);
    let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
    let (host, path) = match rest.split_once('/') {
        Some((host, path)) if rest.len() < text.len() || host.contains(['.', ':']) || host.is_empty() => (host, path),
        _ => ("", rest),
    };
    let path = path.trim_end_matches('+');
    (Some(name_in_host_header(host)).filter(|host| !host.is_empty()), decode_path(path).unwrap_or(path.into()))
}

pub fn from_short_url(text: &str) -> Cow<'_, str> {
    split_short_url(text).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exact_spelling_comes_before_the_bare_one() {
        assert_eq!(spellings("abc).").collect::<Vec<_>>(), ["abc).", "abc"]);
        assert_eq!(spellings("abc").collect::<Vec<_>>(), ["abc"]);
        for mark in [" ", "”", ".’", "\u{a0}»", "。", "…", "\u{200b}"] {
            assert_eq!(spellings(&format!("café{mark}")).last(), Some("café"), "{mark}");
        }
        assert_eq!(
            spellings("a\0b").count() + spellings("").count() + spellings(&"a".repeat(MAX_BYTES + 1)).count(),
            0
        );
    }

    #[test]
    fn a_code_is_found_in_whatever_was_pasted() {
        for pasted in ["abc1234", " https://s.example/abc1234?x=1 ", "s.example/abc1234+", "/abc1234"] {
            assert_eq!(from_short_url(pasted), "abc1234");
        }
        assert_eq!(from_short_url("https://s.example/caf%C3%A9"), "café");
    }
}
