//! Files made at random.

use rand::prelude::*;

use super::*;

/// Set `FUZZ_ROUNDS` and `FUZZ_SEED` to go further.
fn rounds(usual: u64) -> (u64, StdRng) {
    let setting = |name: &str| std::env::var(name).ok().map(|value| value.parse().unwrap());
    (setting("FUZZ_ROUNDS").unwrap_or(usual), StdRng::seed_from_u64(setting("FUZZ_SEED").unwrap_or(8)))
}

fn mangled(bytes: &[u8], rng: &mut StdRng) -> Vec<u8> {
    let pieces = [
        "\"",
        ",",
        ";",
        "\t",
        "|",
        "\r",
        "\n",
        "\0",
        "é",
        "\u{feff}",
        "9999",
        "18446744073709551616",
        "1e999",
        "-",
        "+",
        ":",
        "/",
        ".",
        "[",
        "{",
        "%",
        "E+",
        "<",
        "r=\"A0\"",
        "r=\"XFD1048576\"",
        "sep=",
        "\\ud800",
        "'=",
    ];
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.random_range(1..6) {
        let at = rng.random_range(0..bytes.len());
        let span = at..(at + rng.random_range(1..20)).min(bytes.len());
        match rng.random_range(0..5) {
            0 => bytes[at] = rng.random(),
            1 => drop(bytes.remove(at)),
            2 => drop(bytes.splice(at..at, bytes[span].repeat(rng.random_range(1..40)))),
            _ => drop(bytes.splice(at..at, pieces.choose(rng).unwrap().bytes())),
        }
    }
    bytes
}

#[test]
fn no_mangled_file_causes_a_panic() {
    let json = r#"{"data": [{"address": "a", "target": "a.example", "created_at": "Aug 3, 2024 3:04 PM +02:00", "tags": [{"name": "x"}]}]}"#;
    let dates = "Title\n\nkeyword;url;created (UTC+9);expires;hits;status\nab;a.example;03.04.2031 09:00;1900000000;1.234;live\n";
    let wide: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (list, zipped) = ("# mine\nhttps://a.example/x,y\nb.example\n", workbook(WORKBOOK));
    let samples =
        [WORKBOOK.as_bytes(), CLEAN.as_bytes(), json.as_bytes(), dates.as_bytes(), list.as_bytes(), &wide, &zipped];
    let ((rounds, mut rng), mut readable) = (rounds(5000), 0);
    for (index, sample) in samples.iter().enumerate().cycle().take(rounds as usize) {
        let bytes = mangled(sample, &mut rng);
        let file = if index == 0 { workbook(&String::from_utf8_lossy(&bytes)) } else { bytes };
        readable += u64::from(read(file).is_ok());
    }
    assert!(readable > rounds / 5, "{readable}");
}

#[test]
fn any_titles_that_are_written_properly_are_read_back() {
    let (rounds, mut rng) = rounds(500);
    let pieces = ["a", "Z", "7", "\"", ",", ";", "|", "'", " b", "é", "語", "😀", "\\", "{", "<", "&", "#"];
    for _ in 0..rounds {
        let title =
            |_| (0..rng.random_range(0..12)).fold("t".to_owned(), |title, _| title + pieces.choose(&mut rng).unwrap());
        let titles: Vec<String> = (0..3).map(title).collect();
        let (between, end) =
            ([",", ";", "\t"].choose(&mut rng).unwrap(), ["\n", "\r\n", "\r"].choose(&mut rng).unwrap());
        let rows = titles.iter().map(|title| format!("{end}a.example{between}\"{}\"", title.replace('"', "\"\"")));
        let objects: Vec<_> =
            titles.iter().map(|title| serde_json::json!({"url": "a.example", "title": title})).collect();
        for file in [format!("url{between}title{}", rows.collect::<String>()), serde_json::to_string(&objects).unwrap()]
        {
            let read: Vec<String> = links(&file).into_iter().map(|link| link.input.title.unwrap()).collect();
            assert_eq!(read, titles, "{file}");
        }
    }
}
