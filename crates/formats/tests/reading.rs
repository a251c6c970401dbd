//! Files as people save them.
#![allow(clippy::unwrap_used)]

use std::{io::Write, ops::ControlFlow};

use jiff::tz::TimeZone;
use linkwren_domain::{Result, links::Verdict};
use linkwren_formats::{DateOrder, ImportedLink, ReadOptions, Sheet};
use rand::prelude::*;

type Rows = Vec<(u64, Result<ImportedLink, String>)>;

fn read_with(content: impl AsRef<[u8]>, options: &ReadOptions) -> Result<(Sheet, Rows)> {
    let (mut file, mut rows) = (tempfile::tempfile().unwrap(), Vec::new());
    file.write_all(content.as_ref()).unwrap();
    let sheet = Sheet::open(file, options, TimeZone::UTC)?;
    sheet.each_row(|row| {
        rows.push((row.place.line, row.link));
        ControlFlow::Continue(())
    })?;
    assert_eq!(sheet.rows, rows.len() as u64);
    Ok((sheet, rows))
}

fn read(content: impl AsRef<[u8]>) -> Result<(Sheet, Rows)> {
    read_with(content, &ReadOptions::default())
}

fn links(content: impl AsRef<[u8]>) -> Vec<ImportedLink> {
    read(content).unwrap().1.into_iter().map(|(_, link)| link.unwrap()).collect()
}

fn refusal(content: impl AsRef<[u8]>) -> String {
    read(content).err().unwrap().message
}

fn workbook(rows: &str) -> Vec<u8> {
    workbook_with(rows, "")
}

/// Its styles are a date (1), `000` (2) and thousands (3), and its hyperlink `a` leads to `TARGET`.
fn workbook_with(rows: &str, after: &str) -> Vec<u8> {
    let relation = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="a" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/one.xml")),
        (
            "xl/workbook.xml",
            r#"<workbook><sheets><sheet name="Links" sheetId="1" r:id="a"/></sheets></workbook>"#.into(),
        ),
        (
            "xl/styles.xml",
            r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts><cellXfs><xf numFmtId="0"/>
            <xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="3"/></cellXfs></styleSheet>"#
                .into(),
        ),
        ("xl/worksheets/_rels/one.xml.rels", relation("hyperlink", TARGET)),
        ("xl/worksheets/one.xml", format!("<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>")),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

const TARGET: &str = "https://example.com/files/Brochure.pdf";
const CLEAN: &str =
    "url,alias,title,clicks,expires\nhttps://example.com/a,spring-menu,\"Größe, Maß\",1234,2030-12-31\n";
const WORKBOOK: &str = r#"<row r="2"><c r="B2" t="str"><v>URL</v></c><c r="C2" t="str"><v>Alias</v></c>
    <c r="D2" t="str"><v>Title</v></c><c r="E2" t="str"><v>Clicks</v></c><c r="F2" t="str"><v>Expires</v></c></row>
    <row r="4"><c r="B4" t="str"><v>example.com/a</v></c><c r="C4" t="str"><v>spring-menu</v></c>
    <c r="D4" t="str"><v>Größe, Maß</v></c><c r="E4"><v>1234</v></c><c r="F4" s="1"><v>47848</v></c></row>"#;

#[test]
fn however_a_sheet_is_saved_it_reads_the_same() {
    let german = "sep=;\rKampagnen;;\r;;\rKLICKS;Title ;Long URL;Slug;Clicks;Expires (UTC)\r;;\r\
        x;Größe, Maß; example.com/a ;spring-menu;1.234;31.12.2030\r";
    let tabs =
        "\u{feff}URL\tAlias\tTitle\tClicks\tExpires\r\nhttps://example.com/a\tspring-menu\tGröße, Maß\t1 234\t12/31/30";
    let json = r#"{"items": [{"url": "https://example.com/a", "alias": "spring-menu", "title": "Größe, Maß",
        "clicks": 1234, "expires_at": "2030-12-31T00:00:00Z"}], "next_cursor": null}"#;
    let files: [Vec<u8>; 8] = [
        german.into(),
        encoding_rs::WINDOWS_1252.encode(german).0.into(),
        encoding_rs::MACINTOSH.encode(german).0.into(),
        tabs.into(),
        tabs.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        tabs.encode_utf16().skip(1).flat_map(u16::to_be_bytes).collect(),
        json.into(),
        workbook(WORKBOOK),
    ];
    assert_eq!(links(CLEAN)[0].input.title.as_deref(), Some("Größe, Maß"));
    for file in files {
        assert_eq!(links(&file), links(CLEAN), "{}", String::from_utf8_lossy(&file));
    }
}

/// Rows of cells between bars. One that begins with `<c` is written as it is.
fn grid(rows: &[&str]) -> String {
    let cell =
        |cell: &str| if cell.starts_with("<c") { cell.to_owned() } else { format!(r#"<c t="str"><v>{cell}</v></c>"#) };
    rows.iter().map(|row| format!("<row>{}</row>", row.split('|').map(cell).collect::<String>())).collect()
}

#[test]
fn a_label_gives_way_to_its_hyperlink() {
    let hyperlink = r#"<hyperlinks><hyperlink ref="A2" r:id="a"/></hyperlinks>"#;
    let formula = |target: &str| format!(r#"<c t="str"><f>HYPERLINK({target},"x")</f><v>example.org</v></c>"#);
    for (cell, after, read_as) in [
        ("Brochure.pdf", hyperlink, Ok(TARGET)),
        ("example.com", hyperlink, Ok(TARGET)),
        ("https://example.com/fi…", hyperlink, Ok(TARGET)),
        (TARGET, hyperlink, Ok(TARGET)),
        ("https://example.com/new", hyperlink, Err("Keep one")),
        (&formula(&format!("\"{TARGET}\"")), "", Ok(TARGET)),
        (&formula("B1"), "", Err("A formula works out")),
    ] {
        let link = read(workbook_with(&grid(&["url", cell]), after)).unwrap().1.remove(0).1;
        match read_as {
            Ok(url) => assert_eq!(link.unwrap().input.long_url.unwrap(), url, "{cell}"),
            Err(cause) => assert!(link.unwrap_err().contains(cause), "{cell}"),
        }
    }
}

#[test]
fn a_code_is_what_the_sheet_shows_or_is_refused() {
    for (cell, code) in [
        ("<c><v>7</v></c>", Some("7")),
        (r#"<c s="2"><v>7</v></c>"#, Some("007")),
        (r#"<c s="3"><v>7000</v></c>"#, None),
        (r#"<c s="1"><v>47848</v></c>"#, None),
        ("<c><v>1234567890123456789</v></c>", None),
        (r#"<c t="e"><v>#N/A</v></c>"#, None),
    ] {
        let link = read(workbook(&grid(&["url|code", &format!("a.example|{cell}")]))).unwrap().1.remove(0).1;
        assert_eq!(link.ok().map(|link| link.codes[0].code.clone()).as_deref(), code, "{cell}");
    }
}

#[test]
fn a_merged_cell_counts_for_each_of_its_rows() {
    let rows = grid(&["url|expires", "a.example|2091-03-31", "b.example", "<c/>", "c.example"]);
    let merged = r#"<mergeCells><mergeCell ref="B2:B4"/><mergeCell ref="A3:A4"/></mergeCells>"#;
    let expiring = links(workbook_with(&rows, merged)).into_iter().map(|link| link.state().expires_at.is_some());
    assert_eq!(Vec::from_iter(expiring), [true, true, false]);
}

#[test]
fn a_title_block_is_not_the_header() {
    for block in ["Website,www.example.com", "Website,https://example.com\nShop:,example.org", "Website\nexample.com"] {
        let read = links(format!("Spring links\n{block}\n\nURL,Alias\na.example,spring-one"));
        assert_eq!((read.len(), read[0].codes[0].code.as_str()), (1, "spring-one"), "{block}");
    }
    assert_eq!(links("Name,Website\nShop,example.com\nBlog,example.org").len(), 2);
}

#[test]
fn what_is_plainly_no_address_is_refused() {
    for cell in ["12.50", "n.a.", "report.pdf", "photos.zip", "https://www,example.com/x", "example.com/fi…"] {
        for header in ["url,code", "url,keyword"] {
            assert!(read(format!("{header}\n\"{cell}\",x")).unwrap().1[0].1.is_err(), "{cell}");
        }
    }
    assert_eq!(links("code,long_url,ignores_case\nx,\"https://www,example.com/\",false").len(), 1);
}

#[test]
fn a_part_of_a_list_does_not_pass_as_the_whole() {
    let page = |beside: &str| format!(r#"{{"data": [{{"url": "a.example"}}], {beside}}}"#);
    let shortfall = |file: String| read(file).unwrap().0.shortfall();
    assert!(shortfall(page(r#""total": 2"#)).unwrap().contains("has 1 of the 2 links"));
    assert!(shortfall(page(r#""next_cursor": "x""#)).unwrap().contains("further page"));
    assert_eq!(shortfall(page(r#""total": 2"#).repeat(2)), None);
    assert_eq!(shortfall(page(r#""next_cursor": "x""#) + &page(r#""next_cursor": null"#)), None);
}

#[test]
fn each_export_is_known_and_gives_its_codes() {
    for (kind, codes, content) in [
        (
            "Bitly",
            "Ab3dE9x menü",
            "Link,Custom Link,Destination URL\nb.example/Ab3dE9x,https://b.example/men%C3%BC,a.example",
        ),
        ("Bitly", "Ab3dE9x", "Bitlink,Custom Bitlink,Long URL,Clicks,Status\nb.example/Ab3dE9x,,a.example,1,Active"),
        (
            "Shlink",
            "s/v1.2/x",
            "domain,shortCode,shortUrl,longUrl\ns.example,v1.2/x,https://s.example/s/v1.2/x,a.example",
        ),
        ("YOURLS", "7", "keyword,url,title,timestamp,ip,clicks\n7,a.example,,2019-01-01 10:00:00,,0"),
        ("YOURLS", "k3", "source,target,hits\r\n/k3/,a.example,2\r\n"),
        ("Dub", "a/b", "Short link,Destination URL,Clicks\nhttps://d.example/a/b,a.example,2"),
        (
            "Kutt",
            "Kx7mPq",
            r#"{"total": 1, "data": [{"address": "Kx7mPq", "target": "a.example", "link": "k.example/Kx7mPq"}]}"#,
        ),
        ("Polr", "1z", "id,short_url,long_url,secret_key,is_disabled,is_custom\n1,1z,a.example,NULL,0,0"),
        ("Polr", "1z/f00d", "id,short_url,long_url,secret_key,is_disabled,is_custom\n1,1z,a.example,f00d,0,0"),
        ("Chhoto", "shy-owl", r#"  [  {"shortlink": "shy-owl", "longlink": "a.example", "expiry_time": 0}]"#),
    ] {
        let link = links(content).remove(0);
        assert_eq!(read(content).unwrap().0.kind(), format!("a {kind} export"));
        assert_eq!(link.codes.iter().map(|name| name.code.as_str()).collect::<Vec<_>>().join(" "), codes);
        assert_eq!((link.input.long_url.as_deref().unwrap(), link.state()), ("https://a.example", Default::default()));
        assert_eq!(link.forwards_query, ["Shlink", "Dub"].contains(&kind));
    }
}

#[test]
fn what_was_closed_there_is_not_open_here() {
    let closed = links("url,banned,password,status\na.example,true,,\na.example,,$2b$x,\na.example,0,no,Inactive");
    assert_eq!(closed[0].state().verdict, Some(Verdict::TakenDown));
    assert!(closed[1].state().disabled);
    assert!(closed[2].state().disabled);
    assert!(links("url,password,has password\na.example,,true")[0].state().disabled);
    assert!(links("url,active\na.example,ONWAAR")[0].state().disabled);
    assert!(
        links("url,status,expires\na.example,expired,2999-01-01")[0].state().expires_at <= Some(jiff::Timestamp::now())
    );
    for (targeting, is_lost) in
        [(r#""geo": {"SE": "b.example"}"#, true), (r#""ios": "b.example""#, true), (r#""geo": {}"#, false)]
    {
        let dub = format!(r#"[{{"shortLink": "https://d.example/a", "key": "a", "url": "a.example", {targeting}}}]"#);
        assert_eq!(links(dub)[0].state().disabled, is_lost, "{targeting}");
    }
    assert_eq!(
        links(r#"[{"shortCode": "a", "longUrl": "a.example", "meta": {"maxVisits": 0}}]"#)[0].state().clicks_left(),
        Some(0)
    );
    assert!(read("url,active\na.example,perhaps").unwrap().1[0].1.is_err());
}

#[test]
fn no_row_vanishes_and_no_code_is_changed_in_silence() {
    let lines = |content: &str| {
        read(content).unwrap().1.into_iter().map(|(line, link)| (line, link.is_ok())).collect::<Vec<_>>()
    };
    assert_eq!(
        lines("url,title\na.example,\"Big\nb.example,x\nc.example,\"Small"),
        [(2, false), (3, true), (4, false)]
    );
    let (sheet, rows) = read("url,title\na.example,\"Big\nb.example,x\nc.example,27\"").unwrap();
    assert!(rows.len() == 1 && sheet.notes[0].contains("begins on line 2 has further lines"), "{:?}", sheet.notes);
    assert_eq!(lines("title,url\n\"Two\nlines\",a.example"), [(2, true)]);
    assert_eq!(lines("a.example\nb.example\nWebsite\nc.example").len(), 4);
    assert_eq!(lines("keyword,url,alias\nred shoes,a.example,red-shoes"), [(2, false)]);
    assert_eq!(links("shortCode,shortUrl,longUrl\n123,https://s.example/00123,a.example")[0].codes[0].code, "00123");
    assert!(refusal("url,expires\na.example,27-01-15").contains("ambiguous"));
    assert_eq!(lines("a.example\nhttps://b.example https://c.example"), [(1, true), (2, false)]);
    assert!(links("Link,URL\nSpring menu,a.example")[0].codes.is_empty());
    let dotted = links("url,expires (UTC+9)\na.example,03.04.2031 09:00\na.example,12/25/2031");
    assert_eq!(dotted[0].state().expires_at.unwrap().to_string(), "2031-04-03T00:00:00Z");
    for (cell, is_read) in [(r#"><f>A1</f><v></v>"#, false), (r#" t="str"><f>A1</f><v></v>"#, true)] {
        let sheet = WORKBOOK.replace(r#" s="1"><v>47848</v>"#, cell);
        assert_eq!(read(workbook(&sheet)).unwrap().1[0].1.is_ok(), is_read, "{cell}");
    }
}

#[test]
fn a_list_keeps_its_commas_and_a_table_without_a_header_is_not_taken_for_one() {
    let list = links("My links\n\n\"https://a.example/x,y;z\"\n# later, maybe\nb.example\nc.example/@48.2,-16.3,12z");
    assert_eq!(
        list.iter().map(|link| link.input.long_url.as_deref().unwrap()).collect::<Vec<_>>(),
        ["https://a.example/x,y;z", "https://b.example", "https://c.example/@48.2,-16.3,12z"]
    );
    for line in ["a.example/a,flyer", "a.example/?utm_id=1;flyer", "a.example/a,7", "a.example/a,menu,Our menu."] {
        let rows = read(format!("{line}\nb.example")).unwrap().1;
        assert!(rows[0].1.as_ref().unwrap_err().contains("URL and a keyword") && rows[1].1.is_ok(), "{line}");
    }
    assert!(refusal("https://a.example/,one-alias\nhttps://b.example/,other-alias").contains("column names"));
    assert!(refusal("Ziel;Name\nhttps://a.example/;eins").contains("column names"));
    assert!(refusal("url,title,URL\na.example,x,b.example").contains("two columns"));
    assert!(refusal("").contains("empty"));
    assert!(refusal("[{\"url\": \"a.example\"},\n{\"url\": ").contains("line 2"));
}

#[test]
fn a_bad_row_is_refused_alone_under_the_line_that_an_editor_shows() {
    let long = "x".repeat(70_000);
    let content = format!(
        "url,title,clicks\r\ra.example,\"two\rlines\",1\ra.example,\"stray,1\ra.example,\"fine\",many\r\
        a.example,a,1,extra\ra.example,{long},1\ra.example,\"Big\" sale,2"
    );
    let rows = read(content).unwrap().1;
    assert_eq!(
        rows.iter().map(|(line, link)| (*line, link.is_ok())).collect::<Vec<_>>(),
        [(3, true), (5, false), (6, false), (7, false), (8, false), (9, true)]
    );
    assert_eq!(rows[5].1.as_ref().unwrap().input.title.as_deref(), Some("\"Big\" sale"));
}

#[test]
fn no_line_of_a_cell_that_is_too_long_becomes_a_row() {
    for note in
        ["https://example.com/x\n".repeat(1001), format!("https://example.com/{}\n", "x".repeat(200)).repeat(400)]
    {
        let (_, rows) = read(format!("url,notes\nhttps://example.com/a,\"{note}\"\nhttps://example.com/b,\n")).unwrap();
        assert!(matches!(&rows[..], [(2, Err(cause)), (_, Ok(_))] if cause.contains("1,000 lines")), "{}", rows.len());
    }
    let stray = format!("url,notes\nhttps://example.com/a,\"open\n{}", "https://example.com/b,\n".repeat(1500));
    assert_eq!(read(stray).unwrap().1.iter().filter(|(_, link)| link.is_ok()).count(), 1500);
}

#[test]
fn no_column_is_dropped_in_silence() {
    let (names, gap) = (String::from_iter((0..255).map(|n| format!(",c{n}"))), ",".repeat(256));
    let keys = String::from_iter((0..255).map(|n| format!(r#""c{n}": 1, "#)));
    let far = r#"<row r="1"><c r="A1" t="str"><v>URL</v></c></row>
        <row r="2"><c r="A2" t="str"><v>example.com/a</v></c><c r="JA2" t="str"><v>far-off</v></c></row>"#;
    for file in [
        format!("url{names},alias\nhttps://example.com/a{gap}far-off\n").into_bytes(),
        format!(r#"[{{"url": "https://example.com/a", {keys}"alias": "far-off"}}]"#).into_bytes(),
        workbook(far),
    ] {
        let causes = match read(file) {
            Ok((_, rows)) => rows.into_iter().map(|(_, link)| link.unwrap_err()).collect(),
            Err(error) => vec![error.message],
        };
        assert!(!causes.is_empty() && causes.iter().all(|cause| cause.contains("256 columns")), "{causes:?}");
    }
    assert_eq!(links(format!("url{gap}{gap}\nhttps://example.com/a{gap}{gap}\n")).len(), 1);
}

#[test]
fn a_date_that_could_be_two_is_settled_by_the_file_or_by_the_caller() {
    let (doubtful, expiry) = ("url,expires\na.example,03/04/2031\n", |links: Vec<ImportedLink>| {
        links[0].state().expires_at.unwrap().to_string()
    });
    assert!(refusal(doubtful).contains("\"03/04/2031\" on line 2"));
    assert_eq!(expiry(links(format!("{doubtful}a.example,13/04/2031"))), "2031-04-03T00:00:00Z");
    assert_eq!(expiry(links(format!("{doubtful}a.example,4/13/2031"))), "2031-03-04T00:00:00Z");
    assert!(refusal(format!("{doubtful}a.example,4/13/2031\na.example,13/4/2031")).contains("both"));
    let told = read_with(doubtful, &ReadOptions { date_order: Some(DateOrder::MonthFirst), encoding: None }).unwrap().1;
    assert_eq!(expiry(vec![told[0].1.clone().unwrap()]), "2031-03-04T00:00:00Z");
}

#[test]
fn one_damaged_byte_costs_one_row() {
    let rows = read(["url,title\na.example,Größe\na.example,".as_bytes(), b"\xff"].concat()).unwrap().1;
    assert!(rows[0].1.as_ref().is_ok_and(|link| link.input.title.as_deref() == Some("Größe")));
    assert!(rows[1].1.is_err());
}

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

#[test]
fn utm_columns_go_into_the_url() {
    let link =
        links("url,utm_source,Campaign Name,UTM Term\na.example/?utm_source=old&x=%2f#top,a&b,Spring sale,").remove(0);
    assert_eq!(link.input.long_url.unwrap(), "https://a.example/?x=%2f&utm_source=a%26b&utm_campaign=Spring+sale#top");
}

#[test]
fn dub_s_targeting_becomes_rules_in_its_order() {
    let targeting = r#""geo": {"SE": "https://se.example/"}, "android": null, "ios": "https://ios.example/""#;
    let link =
        links(format!(r#"[{{"shortLink": "https://d.example/a", "key": "a", "url": "a.example", {targeting}}}]"#))
            .remove(0);
    let urls = Vec::from_iter(link.input.routing.rules.iter().flatten().map(|rule| &rule.long_url));
    assert_eq!(urls, ["https://ios.example/", "https://se.example/"]);
    assert!(!link.state().disabled);
}
