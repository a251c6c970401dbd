use std::io::{Cursor, Write};

/// An xlsx file whose one sheet has the columns `url` and `title`. The arguments are XML.
pub fn workbook(rows: &str, strings: &str, styles: &str) -> Vec<u8> {
    let relation = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="a" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    let header = r#"<row><c t="str"><v>url</v></c><c t="str"><v>title</v></c></row>"#;
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/one.xml")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="L" sheetId="1" r:id="a"/></sheets></workbook>"#.into()),
        ("xl/sharedStrings.xml", format!("<sst>{strings}</sst>")),
        ("xl/styles.xml", format!("<styleSheet>{styles}</styleSheet>")),
        ("xl/worksheets/one.xml", format!("<worksheet><sheetData>{header}{rows}</sheetData></worksheet>")),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
