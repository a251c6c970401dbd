//! Lists and tables, however they are saved.

use linkwren_formats::DateOrder;

use super::*;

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

#[test]
fn utm_columns_go_into_the_url() {
    let link =
        links("url,utm_source,Campaign Name,UTM Term\na.example/?utm_source=old&x=%2f#top,a&b,Spring sale,").remove(0);
    assert_eq!(link.input.long_url.unwrap(), "https://a.example/?x=%2f&utm_source=a%26b&utm_campaign=Spring+sale#top");
}
