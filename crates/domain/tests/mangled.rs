//! Seeded mutations of what strangers can send: paths on the short host, destinations, and entries of feeds.
#![allow(clippy::unwrap_used)]

use linkwren_domain::{
    canonical::Canonical,
    links::{Destination, code, destination::with_scheme},
    urls::{decode_path, encode_path},
};
use rand::prelude::*;

const SEEDS: [&str; 4] =
    ["https://User@www.Example.com:8080/a/../b%2541?q=1&r#top", "http://[::ffff:1.2.3.4]/", "0x7f.1/é", "/aB3dE9x+)."];
const PIECES: [&str; 20] = [
    "%", "%25", "%2e", "%00", "%ff", ".", "..", "/", "//", ":", "@", "?", "#", "[", "]", "\\", " ", "。", "xn--",
    "\u{200d}",
];

#[test]
fn no_mangled_text_causes_a_panic_or_escapes_its_index_range() {
    let mut rng = StdRng::seed_from_u64(10);
    for _ in 0..20_000 {
        let mut bytes = SEEDS.choose(&mut rng).unwrap().as_bytes().to_vec();
        for _ in 0..rng.random_range(1..6) {
            let at = rng.random_range(0..bytes.len());
            match rng.random_range(0..4) {
                0 => bytes[at] = rng.random(),
                _ => drop(bytes.splice(at..at, PIECES.choose(&mut rng).unwrap().bytes())),
            }
        }
        assert!(Canonical::of(&bytes).index_key().is_ascii(), "{bytes:?}");
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!(decode_path(&encode_path(&text)).as_deref(), Some(&*text));
        let typed = code::from_short_url(&text);
        assert!(typed.len() <= text.len());
        assert!(code::spellings(&typed).all(|spelling| typed.starts_with(spelling)));
        if let Ok(destination) = Destination::parse(&with_scheme(&text)) {
            assert!(destination.as_str().bytes().all(|byte| byte.is_ascii_graphic()), "{text:?}");
            let url = Canonical::of(destination.as_str());
            assert!(url.keys_in_domain().contains(&url.index_key()), "{text:?}");
        }
    }
}
