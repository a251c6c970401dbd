//! Files as people save them.
#![allow(clippy::unwrap_used)]

mod exports;
mod fuzz;
mod sheets;
mod workbooks;

use std::{io::Write, ops::ControlFlow};

use jiff::tz::TimeZone;
use linkwren_domain::Result;
use linkwren_formats::{ImportedLink, ReadOptions, Sheet};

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
