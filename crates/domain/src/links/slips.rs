//! What someone typed as a destination, where it is a valid URL and yet surely not the one that they meant.

use crate::{
    Error, Result,
    links::{Destination, destination::with_scheme},
    urls::hostname,
};

/// Endings that no registry has, and that private networks and examples use.
const PRIVATE_ENDINGS: [&str; 9] =
    ["example", "test", "localhost", "local", "internal", "lan", "home", "corp", "intranet"];
/// These are top-level domains too, but alone they are mostly a file's.
const FILE_ENDINGS: [&str; 4] = ["zip", "mov", "md", "py"];
const PUNCTUATION: [char; 7] = [',', ';', '!', ')', '>', '"', '\''];

fn slip(typed: &str, url: &Destination) -> Option<String> {
    let host = hostname(url.url());
    let is_address =
        |word: &str| word.starts_with("www.") || word.starts_with("http://") || word.starts_with("https://");
    let is_site = |word: &str| {
        let is_file = FILE_ENDINGS.iter().any(|ending| word.rsplit('.').next() == Some(ending));
        word.split('/').next().is_some_and(has_known_ending) && !is_file
    };
    let lower = typed.to_lowercase();
    let is_list = lower.split(['?', '#']).take(1).flat_map(|path| path.split([',', ';']).skip(1)).any(is_address);
    if is_list || lower.split_whitespace().skip(1).any(|word| is_address(word) || is_site(word)) {
        return Some("This looks like two addresses. Shorten one at a time, or write a space that belongs as %20 and a comma as %2C.".to_owned());
    }
    // To a browser, 12.50 is 12.0.0.50.
    if matches!(url.url().host(), Some(url::Host::Ipv4(_))) && !typed.contains(host) {
        return Some(format!("“{typed:.80}” is a number, and not a web address."));
    }
    url.url().domain()?;
    if host.contains(|c: char| !c.is_ascii_alphanumeric() && !".-_".contains(c)) || host.split('.').any(str::is_empty) {
        let mended = host.trim_end_matches(PUNCTUATION).replace(',', ".").replace("..", ".");
        let offer =
            (mended != host).then(|| format!(" Did you mean {:.200}?", url.as_str().replacen(host, &mended, 1)));
        return Some(format!("No site is called “{host:.80}”.{}", offer.unwrap_or_default()));
    }
    if let Some(last) = typed.chars().last().filter(|last| [',', ';'].contains(last)) {
        return Some(format!(
            "The address ends in “{last}”. Remove that, or write it as %{:X} if it belongs.",
            u32::from(last)
        ));
    }
    let ending = host.rsplit('.').next()?;
    let is_file = !(has_known_ending(host) || PRIVATE_ENDINGS.contains(&ending))
        || (FILE_ENDINGS.contains(&ending) && !typed.contains('/'));
    (is_file && with_scheme(typed) != typed).then(|| {
        format!("“{host:.80}” does not look like a web address. A file must be online first. If it is a site, put https:// before it.")
    })
}

fn has_known_ending(host: &str) -> bool {
    host.contains('.') && psl::suffix(host.as_bytes()).is_some_and(|suffix| suffix.is_known())
}

/// For what people type. Programs get what they ask for.
pub fn refuse_slips(typed: &str) -> Result<()> {
    let typed = typed.trim();
    let whole = Destination::parse(&with_scheme(typed));
    // Two bare hosts make no URL at all, but their first does.
    let first = || Destination::parse(&with_scheme(typed.split_whitespace().next()?)).ok();
    let found = whole.ok().or_else(first).and_then(|url| slip(typed, &url));
    found.map_or(Ok(()), |message| Err(Error::invalid("long_url", message)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_named_and_mended() {
        for (typed, advice) in [
            ("example.com,", "Did you mean https://example.com/?"),
            ("https://www,example.com/x", "Did you mean https://www.example.com/x?"),
            ("https://example..com", "Did you mean https://example.com/?"),
            ("example.com/a,", "%2C"),
            ("report.pdf", "A file must be online"),
            ("12.50", "is a number"),
            ("n.a.", "does not look like"),
            ("photos.zip", "A file must be online"),
            ("example.con/a", "does not look like"),
            ("https://a.example/x https://b.example/", "two addresses"),
            ("a.example/x example.org/y", "two addresses"),
            ("example.com/a example.co.uk", "two addresses"),
            ("example.com/a Https://b.example", "two addresses"),
            ("https://example.com/a,https://example.com/b", "two addresses"),
            ("example.com example.com", "two addresses"),
        ] {
            assert!(refuse_slips(typed).unwrap_err().message.contains(advice), "{typed}");
        }
    }

    #[test]
    fn what_is_only_unusual_passes() {
        let unusual = "https://report.pdf|example.com/a,b|example.com/Annual report.pdf|wiki.corp/x|192.0.2.1:8080|bücher.de|\
            http://[::1]/|example.com./|a.example/?next=https://b.example|localhost:8000|example.org/wiki/Tea_(meal)";
        for typed in unusual.split('|') {
            assert_eq!(refuse_slips(typed), Ok(()), "{typed}");
        }
    }
}
