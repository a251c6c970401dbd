//! Every kind of code is read back by `zbarimg`.

use std::{path::Path, process::Command};

use serde_json::{Value, json};

use crate::support::{App, URL};

/// More than a sheet holds.
const LABELS: u32 = 22;

fn run(program: &str, folder: &Path, arguments: &str) -> String {
    let output = Command::new(program).current_dir(folder).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{program} {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What its codes say, sorted. An SVG is drawn at `pixels`, on white paper.
fn scan(file: &[u8], format: &str, pixels: u32) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join(format!("in.{format}")), file).unwrap();
    match format {
        "svg" => run(
            "rsvg-convert",
            folder,
            &format!(
                "-w {pixels} -b white --page-width {0} --page-height {0} --left 20 --top 20 -o out.png in.svg",
                pixels + 40
            ),
        ),
        "pdf" => run("pdftoppm", folder, "-r 150 -png in.pdf out"),
        // zbarimg can miss one among many codes, so the sheets are cut up first. A label is 261 by 301 pixels.
        "a4" | "letter" => {
            let (left, rows) = if format == "a4" { (74, 5) } else { (90, 4) };
            let cut = |at: u32| {
                let (page, x, y) = (at / (4 * rows) + 1, left + at % 4 * 261, 57 + at / 4 % rows * 301);
                run(
                    "pdftoppm",
                    folder,
                    &format!("-r 144 -f {page} -l {page} -x {x} -y {y} -W 261 -H 301 -png in.{format} out{at}"),
                )
            };
            (0..LABELS).map(cut).collect()
        }
        _ => run("cp", folder, "in.png out.png"),
    };
    let pictures = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let pictures: Vec<String> = pictures.filter(|name| name.starts_with("out")).collect();
    let read = run("zbarimg", folder, &format!("-q --raw --nodbus -Sdisable -Sqrcode.enable {}", pictures.join(" ")));
    let mut read: Vec<String> = read.lines().map(str::to_owned).collect();
    read.sort();
    read
}

fn set_logo(admin: &crate::support::User, data_url: &str) {
    admin.call("PATCH", "/v1/domains/127.0.0.1", json!({"logo": data_url})).expect(200);
}

/// One black pixel, which is the worst that a logo can do to a code.
const PNG: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
/// `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><path d="M0 0h1v1H0z"/></svg>`
const SVG: &str = "data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAxIDEiPjxwYXRoIGQ9Ik0wIDBoMXYxSDB6Ii8+PC9zdmc+";

#[test]
fn every_variant_scans_down_to_its_smallest_size() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    set_logo(&admin, PNG);
    for alias in ["a-b".to_owned(), "long-alias-".repeat(5) + "end"] {
        let link = admin.post_link(json!({"long_url": URL, "alias": alias})).expect(201).json();
        let looks = "&correction=L &correction=m &correction=H &margin=1 &margin=16 &size=200 &color=0f766e&background=%23fef5dc &logo=true &logo=true&correction=Q&color=800000";
        for (look, format) in
            looks.split(' ').chain([""]).flat_map(|look| ["svg", "png", "pdf"].map(|format| (look, format)))
        {
            let reply = admin.download(&format!("/v1/links/{alias}/qr.{format}?source=qr{look}"));
            // As an office printer of 200 dots to the inch would have it.
            let pixels = reply.header("linkwren-min-width-mm").parse::<u32>().unwrap() * 8;
            assert_eq!(
                scan(&reply.bytes, format, pixels),
                [format!("{}?qr", link["short_url"].as_str().unwrap())],
                "{format} {look}"
            );
        }
        assert_eq!(
            scan(&admin.download(&format!("/v1/links/{alias}/qr.svg?margin=0")).bytes, "svg", 400),
            [link["short_url"].as_str().unwrap()]
        );
    }
    assert!(scan(&admin.browser().get("/links/a-b/qr.png").bytes, "png", 0)[0].ends_with("/a-b?qr"));
}

#[test]
fn what_would_not_scan_is_refused_with_the_reason() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    let code = admin.shorten(URL);
    let refusal =
        |query: &str| admin.call("GET", &format!("/v1/links/{code}/qr.png?{query}"), Value::Null).expect(422).text();
    for (query, words) in [
        ("color=999999", "contrast of 2.8"),
        ("color=ffffff&background=000000", "Swap"),
        ("color=%22%3E%3Cb", "hex digits"),
        ("size=100000", "64 to 4096"),
        ("margin=17", "0 to 16"),
        ("correction=X", "L, M, Q, H"),
        ("logo=true", "no logo"),
        ("logo=true&correction=M", "Q or H"),
    ] {
        assert!(refusal(query).contains(words), "{query}: {}", refusal(query));
    }
    assert!(admin.browser().page(&format!("/links/{code}/qr?color=999999")).contains("contrast of 2.8"));
    set_logo(&admin, &PNG[..62]);
    assert!(refusal("logo=true").contains("cannot be read"));
    set_logo(&admin, SVG);
    assert!(refusal("logo=true").contains("is an SVG"));
    assert_eq!(scan(&admin.download(&format!("/v1/links/{code}/qr.svg?logo=true")).bytes, "svg", 400).len(), 1);
}

#[test]
fn a_tag_comes_as_a_zip_or_as_labels() {
    let app = App::start();
    let creator = app.creator();
    let make = || {
        creator.post_link(json!({"long_url": URL, "tags": ["Print"]})).json()["short_url"].as_str().unwrap().to_owned()
            + "?qr"
    };
    let mut expected: Vec<String> = (0..LABELS).map(|_| make()).collect();
    expected.sort();
    creator.delete(&creator.create(json!({"long_url": URL, "tags": ["print"]})));
    creator.shorten(URL);
    let browser = creator.browser();
    for paper in ["a4", "letter"] {
        assert_eq!(
            scan(&browser.get(&format!("/labels.pdf?tag=print&paper={paper}")).expect(200).bytes, paper, 0),
            expected
        );
    }
    let mut archive =
        zip::ZipArchive::new(std::io::Cursor::new(creator.download("/v1/qr.zip?tag=print&format=png&source=qr").bytes))
            .unwrap();
    let mut read: Vec<String> = (0..archive.len())
        .flat_map(|at| {
            let mut file = Vec::new();
            std::io::copy(&mut archive.by_index(at).unwrap(), &mut file).unwrap();
            scan(&file, "png", 0)
        })
        .collect();
    read.sort();
    assert_eq!(read, expected);
    creator.call("GET", "/v1/qr.zip?tag=none", Value::Null).expect(422);
}
