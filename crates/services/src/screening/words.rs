//! Words that aliases may not use. They are looked for as words, so that Scunthorpe and pineapples pass.

use linkwren_domain::moderation::WordKind;

/// What turns a brand's name into an impersonation.
const LURES: &[&str] = &[
    "access",
    "account",
    "accounts",
    "alert",
    "auth",
    "bank",
    "banking",
    "billing",
    "bonus",
    "claim",
    "com",
    "confirm",
    "customer",
    "delivery",
    "gift",
    "giveaway",
    "help",
    "helpdesk",
    "id",
    "invoice",
    "locked",
    "login",
    "logon",
    "official",
    "parcel",
    "password",
    "pay",
    "payment",
    "prize",
    "recover",
    "recovery",
    "refund",
    "reset",
    "reward",
    "rewards",
    "secure",
    "security",
    "service",
    "signin",
    "support",
    "suspended",
    "tracking",
    "unlock",
    "update",
    "verification",
    "verify",
    "wallet",
];
const ENDINGS: &[&str] = &["", "s", "es", "ed", "er", "ers", "ing", "y", "ty"];

/// Brands that are also everyday words. Beside these, only a lure that has to do with accounts counts.
const EVERYDAY: &[&str] = &["amazon", "apple", "chase", "outlook"];
const ACCOUNT_LURES: &[&str] = &[
    "account",
    "billing",
    "confirm",
    "id",
    "locked",
    "login",
    "logon",
    "password",
    "refund",
    "reset",
    "secure",
    "security",
    "signin",
    "support",
    "suspended",
    "unlock",
    "verification",
    "verify",
    "com",
];

/// What remains of `text` after `word`, which may be spelled with lookalikes.
fn after<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    word.bytes().try_fold(text, |rest, letter| {
        let lookalikes: &[&str] = match letter {
            b'a' => &["4"],
            b'b' => &["8"],
            b'e' => &["3"],
            b'g' => &["9", "6"],
            b'i' => &["1"],
            b'l' => &["1", "I"],
            b'm' => &["rn"],
            b'o' => &["0"],
            b's' => &["5"],
            b't' => &["7"],
            b'w' => &["vv"],
            _ => &[],
        };
        let plain =
            rest.as_bytes().first().filter(|first| first.eq_ignore_ascii_case(&letter)).and_then(|_| rest.get(1..));
        plain.or_else(|| lookalikes.iter().find_map(|lookalike| rest.strip_prefix(lookalike)))
    })
}

/// Whether the word is anywhere in the text, perhaps spelled with lookalikes.
pub(super) fn holds(text: &str, word: &str) -> bool {
    // Most places are ruled out by their first letter, unless that can be a lookalike.
    let may_start =
        |byte: u8| !byte.is_ascii_lowercase() || b"rv".contains(&byte) || word.as_bytes().first() == Some(&byte);
    let mut places = text.bytes().enumerate().take((text.len() + 1).saturating_sub(word.len()));
    places.any(|(at, byte)| may_start(byte) && text.get(at..).and_then(|rest| after(rest, word)).is_some())
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` is the word, perhaps with a number after it. A number alone, such as 455, is no word.
fn spells(text: &str, word: &str) -> bool {
    after(text, word).is_some_and(is_number) && !is_number(text)
}

/// Splits at hyphens and underscores, and also, as a second reading, before each capital.
fn words_of(text: &str) -> Vec<&str> {
    let mut words: Vec<&str> = text.split(['-', '_', '.']).collect();
    for word in words.clone() {
        let bytes = word.as_bytes();
        let breaks =
            (1..bytes.len()).filter(|at| bytes[*at].is_ascii_uppercase() && bytes[at - 1].is_ascii_lowercase());
        let bounds: Vec<usize> = [0].into_iter().chain(breaks).chain([word.len()]).collect();
        words.extend(bounds.windows(2).filter(|_| bounds.len() > 2).filter_map(|pair| word.get(pair[0]..pair[1])));
    }
    words
}

/// Whether `text` is nothing but lures, or nothing at all.
fn only_lures(text: &str) -> bool {
    is_number(text) || LURES.iter().any(|lure| after(text, lure).is_some_and(only_lures))
}

/// Whether a text, such as an alias or a host name, poses as a brand.
pub(super) fn poses_as(text: &str, brand: &str) -> bool {
    let parts: Vec<&str> = text.split(['-', '_', '.']).collect();
    // Runs of up to three parts, so that pay-pal and sign-in are read as one word too.
    let runs = (1..=3).flat_map(|length| parts.windows(length).map(<[&str]>::concat));
    let words: Vec<String> = runs.chain(words_of(text).into_iter().map(str::to_owned)).collect();
    let glued = |word: &str| {
        let around = |at: usize| Some((word.get(..at)?, after(word.get(at..)?, brand)?));
        let is_lure = |text: &str| only_lures(text) || text.eq_ignore_ascii_case("my");
        (0..word.len())
            .filter_map(around)
            .any(|(before, rest)| is_lure(before) && only_lures(rest) && !(is_number(before) && is_number(rest)))
    };
    let named = words.iter().any(|word| spells(word, brand));
    let disguised = words.iter().any(|word| spells(word, brand) && !word.to_ascii_lowercase().starts_with(brand));
    let lured = words.iter().any(|word| match EVERYDAY.contains(&brand) {
        true => ACCOUNT_LURES.iter().any(|lure| spells(word, lure)),
        false => !is_number(word) && only_lures(word),
    });
    spells(&parts.concat(), brand) || disguised || (named && lured) || words_of(text).into_iter().any(glued)
}

/// Why the alias is refused, if it is.
pub(super) fn objection<'a>(alias: &str, listed: impl Iterator<Item = &'a (String, WordKind)>) -> Option<String> {
    let (joined, words) = (alias.replace(['-', '_'], ""), words_of(alias));
    let spelled_out = words.iter().all(|word| word.len() == 1);
    let inflects = |text: &str, word: &str| {
        // What is mostly digits, such as A55, is a model number.
        text.bytes().take(word.len()).filter(u8::is_ascii_digit).count() * 2 <= word.len()
            && after(text, word)
                .is_some_and(|rest| ENDINGS.iter().any(|ending| after(rest, ending).is_some_and(is_number)))
    };

    listed.into_iter().find_map(|(word, kind)| {
        let mut readings = words.iter().copied().chain(spelled_out.then_some(joined.as_str()));
        let (found, objection) = match kind {
            WordKind::Reserved => (after(&joined, word) == Some(""), "is reserved"),
            WordKind::Brand => (holds(&joined, word) && poses_as(alias, word), "could pass for a well-known brand"),
            WordKind::Profanity => (readings.any(|text| inflects(text, word)), "holds a word that is not allowed"),
            WordKind::Fragment => (readings.any(|text| holds(text, word)), "holds a word that is not allowed"),
        };
        found.then(|| format!("This alias {objection} (“{word}”). Choose another, or ask an admin to grant it to you."))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disguises_are_seen_through_and_innocent_words_pass() {
        use WordKind::*;
        let listed = [
            ("login", Reserved),
            ("paypal", Brand),
            ("apple", Brand),
            ("amazon", Brand),
            ("ass", Profanity),
            ("cunt", Profanity),
            ("shit", Profanity),
            ("fuck", Fragment),
        ];
        let listed = listed.map(|(word, kind)| (word.to_owned(), kind));
        let refused = "log-in L0G-1N paypal paypal-2026 pay-pal paypal-login paypa1-offers PaypaI-offers securepaypallogin my-apple-sign-in \
                       AppleSupport arnazon-deals big-a5s BigShit sh1tty-deal s-h-i-t whatthefuck";
        let innocent = "login-tips pineapple-recipes pineapple-support apple-pie-recipe applesauce amazon-rainforest scunthorpe-fair \
                        classic-assets assessment shiitake-soup this-hit room-455 galaxy-a55-review asso-sportive apple-gift-basket bass-lessons golf-uckfield";
        refused.split_whitespace().for_each(|alias| assert!(objection(alias, listed.iter()).is_some(), "{alias}"));
        innocent.split_whitespace().for_each(|alias| assert_eq!(objection(alias, listed.iter()), None, "{alias}"));
    }
}
