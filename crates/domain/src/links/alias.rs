use crate::{
    accounts::Role,
    error::{Error, Result},
};

pub const MAX_LENGTH: usize = 64;
pub const RULE: &str = "Letters, digits, - and _. Use 8 to 64 characters, or 3 to 7 with a hyphen.";

/// Paths that the short host answers itself.
const ROUTES: [&str; 2] = ["health", "v1"];

/// A code that its owner chose. No alias can look like a generated code, so the two never collide.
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

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The form in which aliases are unique.
    pub fn folded(&self) -> String {
        self.0.to_ascii_lowercase()
    }
}

fn broken_rule(text: &str, role: Role) -> Option<&'static str> {
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')) {
        return Some("An alias holds only the letters a to z, digits, - and _.");
    }
    if text.is_empty() || text.starts_with(['-', '_']) || text.ends_with(['-', '_']) {
        return Some("An alias starts and ends with a letter or a digit.");
    }
    if ROUTES.iter().any(|route| route.eq_ignore_ascii_case(text)) {
        return Some("The short host itself uses this name. Choose another alias.");
    }
    match text.len() {
        8..=MAX_LENGTH => None,
        3..=7 if text.contains('-') => None,
        1..=6 if role == Role::Admin && !text.contains('_') => None,
        ..=7 => Some("Make the alias at least 8 characters long, or put a hyphen in it."),
        _ => Some("An alias has at most 64 characters."),
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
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
