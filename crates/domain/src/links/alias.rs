use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_security::{GeneralSecurityProfile, general_security_profile::IdentifierType};

use crate::{
    accounts::Role,
    error::{Error, Result},
    scripts::{mixes_lookalike_scripts, passes_for_ascii},
    text::is_word_character,
};

pub const MAX_LENGTH: usize = 64;
pub const RULE: &str = "Letters, digits, - and _. Use 8 to 64 characters, or 3 to 7 with a hyphen.";
pub const FREE_RULE: &str = "Up to 64 letters and digits of any script, with - _ . or / inside.";

/// Paths that the short host answers itself.
const ROUTES: [&str; 2] = ["health", "v1"];
const FILES: [&str; 3] = ["robots.txt", "favicon.ico", "apple-app-site-association"];
const JOINERS: [char; 4] = ['-', '_', '.', '/'];
const OWN_PATH: &str = "The short host itself uses this name. Choose another alias.";
const BAD_ENDS: &str = "An alias starts and ends with a letter or a digit.";
const TOO_LONG: &str = "An alias has at most 64 characters.";

/// The form in which aliases are unique, and in which what a visitor types is compared with them. It is stored.
pub fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfd().default_case_fold().nfc().collect() }
}

/// A code that its owner chose. Only a free one can look like a generated code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias(String);

impl Alias {
    pub fn parse(text: &str, role: Role) -> Result<Self> {
        let text = text.trim();
        match broken_rule(text, role) {
            Some(rule) => Err(Error::invalid("alias", rule)),
            None => Ok(Self(text.to_owned())),
        }
    }

    /// For a domain with `free_aliases`.
    pub fn parse_free(text: &str) -> Result<Self> {
        let text: String = text.trim().chars().take(4 * MAX_LENGTH).nfc().collect();
        broken_free_rule(&text).map_or(Ok(Self(text)), |rule| Err(Error::invalid("alias", rule)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn folded(&self) -> String {
        fold(&self.0)
    }
}

/// A letter that cannot be seen, or that is an ASCII one in another shape.
fn is_disguised(c: char) -> bool {
    !c.is_ascii()
        && (c.identifier_type() == Some(IdentifierType::Default_Ignorable) || c.nfkc().all(|plain| plain.is_ascii()))
}

fn broken_free_rule(text: &str) -> Option<&'static str> {
    let (folded, words) = (fold(text), || text.split(JOINERS));
    let rules = [
        (text.chars().count() > MAX_LENGTH, TOO_LONG),
        (
            !text.chars().all(|c| JOINERS.contains(&c) || is_word_character(c)),
            "An alias holds only letters, digits and - _ . /",
        ),
        (text.chars().any(is_disguised), "Use plain letters. One of these is invisible, or only looks like a to z."),
        (!text.starts_with(char::is_alphanumeric) || text.ends_with(JOINERS), BAD_ENDS),
        // Browsers and proxies would take these out of the path.
        (text.split('/').any(|part| part.trim_matches('.').is_empty()), "Put a letter or a digit between two slashes."),
        (ROUTES.contains(&&*folded) || FILES.contains(&&*folded) || folded.starts_with("v1/"), OWN_PATH),
        (
            words().any(mixes_lookalike_scripts) || (mixes_lookalike_scripts(text) && words().any(passes_for_ascii)),
            "This alias mixes scripts whose letters look alike, so it could pass for another. Keep to one script.",
        ),
    ];
    rules.into_iter().find_map(|(is_broken, rule)| is_broken.then_some(rule))
}

fn broken_rule(text: &str, role: Role) -> Option<&'static str> {
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')) {
        return Some("An alias holds only the letters a to z, digits, - and _.");
    }
    if text.is_empty() || text.starts_with(['-', '_']) || text.ends_with(['-', '_']) {
        return Some(BAD_ENDS);
    }
    if ROUTES.iter().any(|route| route.eq_ignore_ascii_case(text)) {
        return Some(OWN_PATH);
    }
    match text.len() {
        8..=MAX_LENGTH => None,
        3..=7 if text.contains('-') => None,
        1..=6 if role == Role::Admin && !text.contains('_') => None,
        ..=7 => Some("Make the alias at least 8 characters long, or put a hyphen in it."),
        _ => Some(TOO_LONG),
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_free_alias_is_of_any_one_script() {
        let good = "a 2027 pricing docs/setup menu.pdf café Straße цены price-цены 料金 Tシャツ हिन्दी น้ำ أسعار v1.2";
        for alias in good.split(' ') {
            assert_eq!(Alias::parse_free(alias).map(|alias| alias.0), Ok(alias.to_owned()));
        }
        let bad = "/a a/ a. -a a//b a/../b a/./b a+ a@b a%20b 🙂 Health v1/links robots.txt p\u{430}ypal \u{430}-sale \
                   ｐricing a\u{fe0f} a\u{3164} \u{301}a a\u{200b}b";
        for alias in bad.split(' ').chain(["", "a b", &"é".repeat(65)]) {
            assert!(Alias::parse_free(alias).is_err(), "{alias}");
        }
        assert_eq!(Alias::parse_free("cafe\u{301}").unwrap().as_str(), "café");
    }

    #[test]
    fn folding_is_a_stored_format() {
        for (typed, folded) in [("CAFE\u{301}", "café"), ("Straße", "strasse"), ("ΟΔΌΣ", "οδόσ"), ("οδός", "οδόσ")]
        {
            assert_eq!(fold(typed), folded);
        }
    }
    use crate::links::code::looks_generated;

    #[test]
    fn the_rules_depend_on_the_role() {
        let longest = "x".repeat(64);
        let too_long = "x".repeat(65);
        for (text, creator, admin) in [
            ("spring-sale", true, true),
            ("a-b", true, true),
            ("under_score", true, true),
            (&longest, true, true),
            ("sale", false, true),
            ("7", false, true),
            ("abc1234", false, false),
            ("a_b", false, false),
            ("Health", false, false),
            ("-leading-hyphen", false, false),
            ("trailing_", false, false),
            ("größen-2026", false, false),
            (&too_long, false, false),
            ("", false, false),
        ] {
            let allowed = [Role::Creator, Role::Admin].map(|role| Alias::parse(text, role).is_ok());
            assert_eq!(allowed, [creator, admin], "{text:?}");
        }
    }

    #[test]
    fn no_valid_alias_looks_like_a_generated_code() {
        let mut rng = StdRng::seed_from_u64(1);
        let mut valid = 0;
        for _ in 0..100_000 {
            let text: String =
                (0..rng.random_range(0..11)).map(|_| *b"abzAZ019-_ .".choose(&mut rng).unwrap() as char).collect();
            if let Ok(alias) = Alias::parse(&text, Role::Admin) {
                assert!(!looks_generated(alias.as_str()), "{text:?}");
                valid += 1;
            }
        }
        assert!(valid > 10_000);
    }
}
