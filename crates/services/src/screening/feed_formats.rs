//! Reads URLhaus, PhishTank and OpenPhish dumps, hosts files and domain lists, telling them apart by their content.

use std::{io::Read, net::IpAddr};

use linkwren_domain::canonical::Canonical;
use serde::Deserialize;

use super::{
    adblock::{self, Rule},
    feed_entry::Entry,
};

const MAX_UNPACKED: u64 = 512 << 20;

type Each<'a> = dyn FnMut(Entry<'_>) + 'a;

/// Returns how many lines it skipped, other than comments.
pub(super) fn parse(content: &[u8], each: &mut Each<'_>) -> Result<usize, String> {
    let mut unpacked = Vec::new();
    if content.starts_with(b"\x1f\x8b") {
        let read = flate2::read::MultiGzDecoder::new(content).take(MAX_UNPACKED).read_to_end(&mut unpacked);
        read.ok()
            .filter(|size| (*size as u64) < MAX_UNPACKED)
            .ok_or("its gzip is damaged, or unpacks to over 512 MiB")?;
    }
    let content = if unpacked.is_empty() { content } else { &unpacked };
    let content = content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(content).trim_ascii();
    let is_json_array =
        content.strip_prefix(b"[").is_some_and(|rest| matches!(rest.trim_ascii().first(), Some(b'{' | b']')));
    match content {
        [b'<', ..] => Err("it is an HTML or XML page, not a list".to_owned()),
        [b'P', b'K', 3, 4, ..] | [b'B', b'Z', b'h', ..] => {
            Err("it is a zip or bzip2 file; use the plain or gzip export".to_owned())
        }
        _ if is_json_array => json(content, each),
        _ => lines(content, each),
    }
}

fn json(content: &[u8], each: &mut Each<'_>) -> Result<usize, String> {
    #[derive(Deserialize)]
    struct Row {
        url: String,
    }
    let rows: Vec<Row> =
        serde_json::from_slice(content).map_err(|error| format!("its JSON is not a list of URLs: {error}"))?;
    Ok(rows.iter().filter(|row| !url(row.url.as_bytes(), each)).count())
}

fn lines(content: &[u8], each: &mut Each<'_>) -> Result<usize, String> {
    let (mut understood, mut harmless, mut other) = (0, 0, 0);
    for line in content.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii) {
        match line {
            [] | [b'#' | b'!' | b';' | b'[', ..] => {}
            line if line.starts_with(b"phish_id,") => {}
            line if url(line, each) => understood += 1,
            line => match adblock::rule(&String::from_utf8_lossy(line)) {
                Some(Rule::Other) => harmless += 1,
                Some(Rule::Domain(domain)) if name(domain, true, each) => understood += 1,
                Some(Rule::Page(page)) if bare_page(page, each) => understood += 1,
                Some(_) => other += 1,
                None if csv_row(line, each) || names(&String::from_utf8_lossy(line), each) => understood += 1,
                None => other += 1,
            },
        }
    }
    // One line may be a header. Beyond that, mostly nonsense means an error page or an unknown format.
    if other > understood + harmless + 1 || (other, understood + harmless) == (1, 0) {
        return Err("it is not a list of URLs or host names".to_owned());
    }
    Ok(harmless + other)
}

/// A whole line that is a URL has no comment: `#` there starts its fragment.
fn url(text: &[u8], each: &mut Each<'_>) -> bool {
    let starts = |prefix: &[u8]| text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    let is_url = starts(b"http://") || starts(b"https://");
    if is_url {
        let url = Canonical::of(text).to_string();
        each(Entry::Url(&url));
        // PhishTank writes many of its URLs as they stood in a page's source. Others really hold these characters.
        if url.contains("&amp;") {
            each(Entry::Url(&url.replace("&amp;", "&")));
        }
    }
    is_url
}

/// In both dumps the listed URL is a row's first. A later one is the feed's own page about it.
fn csv_row(line: &[u8], each: &mut Each<'_>) -> bool {
    if !line.contains(&b',') {
        return false;
    }
    let (mut reader, mut rest, mut field) = (csv_core::Reader::new(), line, vec![0; line.len()]);
    while !rest.is_empty() {
        let (_, read, written) = reader.read_field(rest, &mut field);
        rest = &rest[read.max(1)..];
        if url(&field[..written], each) {
            return true;
        }
    }
    false
}

fn names(line: &str, each: &mut Each<'_>) -> bool {
    let fields: Vec<&str> = line.split_whitespace().take_while(|field| !field.starts_with('#')).collect();
    match fields[..] {
        [sink, ref names @ ..]
            if !names.is_empty() && sink.split('%').next().is_some_and(|sink| sink.parse::<IpAddr>().is_ok()) =>
        {
            names.iter().for_each(|text| _ = name(text.split('#').next().unwrap_or(text), false, each));
            true
        }
        [only] => match only.strip_prefix("*.").or(only.strip_prefix('.')) {
            Some(domain) => name(domain, true, each),
            None if only.contains('/') => bare_page(only, each),
            None => name(only.split('#').next().unwrap_or(only), false, each),
        },
        _ => false,
    }
}

/// A URL without its scheme.
fn bare_page(page: &str, each: &mut Each<'_>) -> bool {
    let host = page.split('/').next().unwrap_or_default();
    host.starts_with(char::is_alphanumeric) && host.contains('.') && url(format!("http://{page}").as_bytes(), each)
}

fn name(text: &str, with_subdomains: bool, each: &mut Each<'_>) -> bool {
    let is_name = text.trim_matches('.').contains('.')
        && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '-' | '_'));
    if is_name && !matches!(text, "localhost.localdomain" | "0.0.0.0") {
        let host = Canonical::of(text).host;
        each(if with_subdomains { Entry::Domain(&host) } else { Entry::Host(&host) });
    }
    is_name
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn read(content: impl AsRef<[u8]>) -> Vec<String> {
        let mut entries = Vec::new();
        parse(content.as_ref(), &mut |entry| entries.push(format!("{entry:?}").replace('"', ""))).unwrap();
        entries
    }

    #[test]
    fn a_mangled_feed_is_read_or_refused_and_never_blocks_everything() {
        use rand::prelude::*;
        const SEEDS: [&str; 5] = [
            "# id,url\n\"1\",\"http://bad.example/a\",\"x,y\"\n2,https://bad.example/b",
            r#"[{"url": "http://bad.example/j"}]"#,
            "0.0.0.0 a.example b.example # c\n::1%lo ip6.example",
            "||d.example^\n*.c.example\n.e.example\n||f.example/page^$all",
            "\u{feff}bücher.example.\nbad.example/d",
        ];
        const PIECES: [&str; 16] =
            ["\"", ",", "\n", "\r", " ", "#", ".", "..", "*.", "||", "^", "/", "%", "http://", "。", "\0"];
        let (mut rng, mut accepted) = (StdRng::seed_from_u64(10), 0);
        for _ in 0..10_000 {
            let mut bytes = SEEDS.choose(&mut rng).unwrap().as_bytes().to_vec();
            for _ in 0..rng.random_range(1..6) {
                let at = rng.random_range(0..bytes.len());
                match rng.random_range(0..5) {
                    0 => bytes[at] = rng.random(),
                    1 => bytes.truncate(at + 1),
                    _ => drop(bytes.splice(at..at, PIECES.choose(&mut rng).unwrap().bytes())),
                }
            }
            let outcome = parse(&bytes, &mut |entry| {
                if let Entry::Domain(name) | Entry::Host(name) = entry {
                    assert!(name.contains('.'), "{:?} lists {name:?}", String::from_utf8_lossy(&bytes));
                }
            });
            accepted += usize::from(outcome.is_ok());
        }
        assert!((1000..9500).contains(&accepted), "{accepted}");
    }

    #[test]
    fn an_escaped_ampersand_lists_both_spellings() {
        assert_eq!(
            read("http://bad.example/?a=1&amp;b=2"),
            ["Url(bad.example/?a=1&amp;b=2)", "Url(bad.example/?a=1&b=2)"]
        );
    }

    #[test]
    fn only_adblock_rules_that_stop_a_visit_list_anything() {
        let stopping = "||a.example^$all\n||b.example^$doc\n||c.example^$script,document,important\n||d.example/x?y^$all\n|https://e.example/z|";
        assert_eq!(
            read(stopping),
            ["Domain(a.example)", "Domain(b.example)", "Domain(c.example)", "Url(d.example/x?y)", "Url(e.example/z)"]
        );
        let others = [
            "shop.example##.banner",
            "shop.example,news.example#?#div:has(a[href=\"http://x.example/\"])",
            "shop.example#@#.ad",
            "shop.example#$#body { color: red }",
            "@@||shop.example^$document",
            "||shop.example^$third-party",
            "||shop.example/ads.js$script",
            "||shop.example^$all,badfilter",
            "||shop.example^$doc,domain=other.example",
            "||shop.example^$doc,removeparam=id",
            "||shop.example/*/ad^",
        ];
        assert_eq!(parse(others.join("\n").as_bytes(), &mut |entry| panic!("{entry:?}")), Ok(others.len()));
    }

    #[test]
    fn each_format_is_recognised() {
        let urlhaus = "# id,dateadded,url\r\n\"1\",\"2026-01-02 03:04:05\",\"http://bad.example/a\",\"online\",\"x,y\",\"https://feed.example/1/\"\r\n";
        assert_eq!(read(urlhaus), ["Url(bad.example/a)"]);
        let phishtank = "\u{feff}phish_id,url,phish_detail_url\n1,\"https://bad.example/a,b\",https://feed.example/1\n2,http://bad.example/c,x";
        assert_eq!(read(phishtank), ["Url(bad.example/a,b)", "Url(bad.example/c)"]);
        assert_eq!(
            read(r#"[{"url": "http://bad.example/j", "phish_detail_url": "http://feed.example/"}]"#),
            ["Url(bad.example/j)"]
        );
        assert_eq!(read("HTTPS://bad.example/a,b#c\nbad.example/d"), ["Url(bad.example/a,b)", "Url(bad.example/d)"]);
        let hosts = "127.0.0.1 localhost localhost.localdomain\n::1 ip6-localhost\n0.0.0.0 0.0.0.0\n0.0.0.0\ta.example B.example # c.example, see http://x.example/";
        assert_eq!(read(hosts), ["Host(a.example)", "Host(b.example)"]);
        let domains = "[Adblock Plus]\n! note\nbücher.example.\n*.c.example\n||d.example^\n192.0.2.1";
        assert_eq!(
            read(domains),
            ["Host(xn--bcher-kva.example)", "Domain(c.example)", "Domain(d.example)", "Host(192.0.2.1)"]
        );

        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(urlhaus.as_bytes()).unwrap();
        assert_eq!(read(gzip.finish().unwrap()), read(urlhaus));
    }
}
