//! What only a workbook has: hyperlinks, number formats and merged cells.

use super::*;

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
