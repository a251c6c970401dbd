//! Codes as PDF: one on a page of its own size, or many as labels to cut out. Lengths are in points.

use std::{io::Write, sync::Arc};

use flate2::{Compression, write::ZlibEncoder};
use linkwren_domain::{Result, urls::without_scheme};
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, Str};

use super::{Logo, Qr, failed, logo::PIXELS, style::Rgb};

const MM: f32 = 72.0 / 25.4;
/// Unless a code needs more.
const CODE_MM: u32 = 40;
const PAGE_MARGIN: f32 = 10.0 * MM;
const LABEL_PADDING: f32 = 3.0 * MM;
const TEXT_SIZE: f32 = 8.0;
const LINE_HEIGHT: f32 = 10.0;
/// Of each letter of Courier, for its size.
const LETTER_WIDTH: f32 = 0.6;
const FONT: Name<'_> = Name(b"F");

linkwren_domain::named_enum! {
    #[derive(Default)]
    pub enum Paper {
        #[default]
        A4 = "a4",
        Letter = "letter",
    }
}

fn deflated(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).map_err(failed)
}

/// A grey is given as such, so that a press prints black with one ink.
fn set_fill(content: &mut Content, Rgb(color): Rgb) {
    let [red, green, blue] = color.map(|part| f32::from(part) / 255.0);
    if color == [color[0]; 3] {
        content.set_fill_gray(red)
    } else {
        content.set_fill_rgb(red, green, blue)
    };
}

#[derive(Default)]
struct Document {
    pages: Vec<Vec<u8>>,
    /// Each is named `L` and its index.
    logos: Vec<Arc<Logo>>,
}

impl Document {
    fn draw(&mut self, content: &mut Content, code: &Qr, (left, top): (f32, f32), size: f32) {
        let side = code.side() as f32;
        content.save_state().transform([size / side, 0.0, 0.0, -size / side, left, top]);
        set_fill(content, code.style.light);
        content.rect(0.0, 0.0, side, side).fill_nonzero();
        set_fill(content, code.style.dark);
        code.runs().for_each(|(x, y, length)| _ = content.rect(x as f32, y as f32, length as f32, 1.0));
        content.fill_nonzero();
        if let Some(logo) = &code.logo {
            let index = self.logos.iter().position(|known| Arc::ptr_eq(known, logo)).unwrap_or_else(|| {
                self.logos.push(logo.clone());
                self.logos.len() - 1
            });
            let (at, size) = code.logo_square();
            content.transform([size, 0.0, 0.0, -size, at, at + size]).x_object(Name(format!("L{index}").as_bytes()));
        }
        content.restore_state();
    }

    fn finish(self, (width, height): (f32, f32)) -> Result<Vec<u8>> {
        let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
        let [catalog, tree, font] = [(); 3].map(|()| next.bump());
        let logos: Vec<Ref> = self.logos.iter().map(|_| next.bump()).collect();
        let pages: Vec<Ref> = self.pages.iter().map(|_| next.bump()).collect();
        pdf.catalog(catalog).pages(tree);
        pdf.pages(tree).kids(pages.iter().copied()).count(pages.len() as i32);
        pdf.type1_font(font).base_font(Name(b"Courier")).encoding_predefined(Name(b"WinAnsiEncoding"));
        for (id, logo) in std::iter::zip(&logos, &self.logos) {
            let samples = deflated(logo.square()?)?;
            let mut image = pdf.image_xobject(*id, &samples);
            image.filter(Filter::FlateDecode);
            image.width(PIXELS as i32).height(PIXELS as i32).bits_per_component(8).color_space().device_rgb();
        }
        for (id, content) in std::iter::zip(pages, &self.pages) {
            let stream = next.bump();
            pdf.stream(stream, &deflated(content)?).filter(Filter::FlateDecode);
            let mut page = pdf.page(id);
            page.parent(tree).media_box(Rect::new(0.0, 0.0, width, height)).contents(stream);
            let mut resources = page.resources();
            resources.fonts().pair(FONT, font);
            let mut images = resources.x_objects();
            (0..)
                .zip(&logos)
                .for_each(|(index, id): (usize, &Ref)| _ = images.pair(Name(format!("L{index}").as_bytes()), *id));
        }
        Ok(pdf.finish())
    }
}

fn printed_size(codes: &[Qr]) -> f32 {
    codes.iter().map(Qr::min_millimetres).fold(CODE_MM, u32::max) as f32 * MM
}

pub(super) fn single(code: &Qr) -> Result<Vec<u8>> {
    let (mut document, mut content, size) =
        (Document::default(), Content::new(), printed_size(std::slice::from_ref(code)));
    document.draw(&mut content, code, (0.0, size), size);
    document.pages.push(content.finish().to_vec());
    document.finish((size, size))
}

/// Each with its short link under it, which is all ASCII.
pub fn labels(codes: &[Qr], paper: Paper) -> Result<Vec<u8>> {
    let page = match paper {
        Paper::A4 => (210.0 * MM, 297.0 * MM),
        Paper::Letter => (612.0, 792.0),
    };
    let size = printed_size(codes);
    let (width, height) = (size + 2.0 * LABEL_PADDING, size + 2.0 * LABEL_PADDING + 2.0 * LINE_HEIGHT);
    let fitting = |room: f32, each: f32| (((room - 2.0 * PAGE_MARGIN) / each) as usize).max(1);
    let (columns, rows, mut document) = (fitting(page.0, width), fitting(page.1, height), Document::default());
    for codes in codes.chunks(columns * rows) {
        let mut content = Content::new();
        content.set_stroke_gray(0.8).set_line_width(0.25);
        for (at, code) in codes.iter().enumerate() {
            let left = (page.0 - columns as f32 * width) / 2.0 + (at % columns) as f32 * width;
            let top = page.1 - PAGE_MARGIN - (at / columns) as f32 * height;
            content.rect(left, top - height, width, height).stroke();
            document.draw(&mut content, code, (left + LABEL_PADDING, top - LABEL_PADDING), size);
            let bare = without_scheme(&code.short_url);
            let (host, path) = bare.split_at(bare.find('/').unwrap_or(0));
            for (line, text) in [(1.0, host), (2.0, path)] {
                let letters = text.len() as f32 * LETTER_WIDTH;
                let text_size = TEXT_SIZE.min(size / letters);
                let (x, y) =
                    (left + (width - letters * text_size) / 2.0, top - LABEL_PADDING - size - line * LINE_HEIGHT);
                content.begin_text().set_font(FONT, text_size).next_line(x, y).show(Str(text.as_bytes())).end_text();
            }
        }
        document.pages.push(content.finish().to_vec());
    }
    document.finish(page)
}
