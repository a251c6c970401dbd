//! What makes a destination worth a moderator's look, though no list has it.

use linkwren_domain::{
    canonical::Canonical,
    moderation::WordKind,
    scripts::{mixes_lookalike_scripts, passes_for_ascii},
};

use super::words::{holds, poses_as};

const SHORTENERS: &[&str] = &[
    "adf.ly",
    "bit.do",
    "bit.ly",
    "bitly.com",
    "bl.ink",
    "buff.ly",
    "clck.ru",
    "cutt.ly",
    "dub.sh",
    "goo.gl",
    "is.gd",
    "j.mp",
    "kutt.it",
    "lnkd.in",
    "ouo.io",
    "ow.ly",
    "qrco.de",
    "rb.gy",
    "rebrand.ly",
    "s.id",
    "short.gy",
    "shorte.st",
    "shorturl.at",
    "t.co",
    "t.ly",
    "tiny.cc",
    "tinyurl.com",
    "v.gd",
];

pub(super) fn signal(url: &Canonical, words: &[(String, WordKind)]) -> Option<String> {
    if url.is_address {
        return Some(format!("The destination is a bare IP address, {}", url.host));
    }
    if let Some(shortener) = url.domains().find(|domain| SHORTENERS.contains(domain)) {
        return Some(format!("The destination is another shortener, {shortener}, which hides where it leads"));
    }
    // No such name can be looked up, and judging it would take long.
    if url.host.len() > 253 {
        return None;
    }
    if url.host.contains("xn--") {
        let (host, _) = idna::domain_to_unicode(&url.host);
        // Under a top-level domain in another script, a word of that script is nothing strange.
        let latin_domain = host.rsplit('.').next().is_some_and(str::is_ascii);
        if host.split('.').any(|label| mixes_lookalike_scripts(label) || (latin_domain && passes_for_ascii(label))) {
            return Some(format!("The host {} mixes scripts or imitates Latin letters", url.host));
        }
    }
    // Without its public suffix, and unless the brand itself is the registered name.
    let suffix = psl::suffix(url.host.as_bytes())?;
    let name = url.host.get(..url.host.len() - suffix.as_bytes().len())?.trim_end_matches('.');
    // Under a hosting service's domain, anyone can have any name.
    let is_own = |brand: &str| name.rsplit('.').next() == Some(brand) && suffix.typ() != Some(psl::Type::Private);
    let brands = || words.iter().filter(|(_, kind)| *kind == WordKind::Brand).map(|(brand, _)| brand);
    let joined = name.replace(['-', '_', '.'], "");
    let brand = brands()
        .find(|brand| holds(&joined, brand) && poses_as(name, brand))
        .filter(|_| !brands().any(|brand| is_own(brand)))?;
    Some(format!("The host {} looks like {brand}'s, but is not", url.host))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_hosts_are_noticed_and_ordinary_ones_are_not() {
        let words = ["paypal", "apple", "google", "gmail"].map(|brand| (brand.to_owned(), WordKind::Brand));
        let odd = "192.0.2.1 [2001:db8::1] www.bit.ly pаypal.example аррӏе.example paypa1.example paypal.com.secure.example paypal-login.example paypal.pages.dev";
        let plain = "example.com bücher.example пример.рф 日本語abc.example www.paypal.com accounts.google.co.uk gmail-login.google.com \
                     pineapple.example apple-farm.example habit.ly";
        odd.split_whitespace().for_each(|host| assert!(signal(&Canonical::of(host), &words).is_some(), "{host}"));
        plain.split_whitespace().for_each(|host| assert_eq!(signal(&Canonical::of(host), &words), None, "{host}"));
    }
}
