//! QR codes for print.

mod logo;
mod pdf;
mod raster;
mod style;
mod svg;

use std::{
    io::{Cursor, Write},
    ops::Range,
    sync::Arc,
};

use linkwren_domain::{Error, ErrorKind, Result, analytics::Source, urls::without_scheme};
use qrcode::{Color as Module, EcLevel, QrCode};
use zip::{ZipWriter, write::SimpleFileOptions};

pub use self::{
    logo::Logo,
    pdf::{Paper, labels},
    style::{Correction, QrOptions, Style},
};

/// The smallest module that office printers and phones' cameras both manage.
const MODULE_MM: f64 = 0.4;
/// Below this a phone cannot get near enough and still focus.
const LEAST_MM: u32 = 15;
/// Of the width. That is 6% of the area, of the 25% that may be lost.
const LOGO_SHARE: f64 = 0.25;

linkwren_domain::named_enum! {
    #[derive(Default)]
    pub enum QrFormat {
        #[default]
        Svg = "svg",
        Png = "png",
        Pdf = "pdf",
    }
}

impl QrFormat {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Svg => "image/svg+xml",
            Self::Png => "image/png",
            Self::Pdf => "application/pdf",
        }
    }
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Internal, format!("The QR code could not be drawn: {error}."))
}

/// The QR code of a short link. Its measures are in modules, from the top left corner of the margin.
pub struct Qr {
    short_url: String,
    style: Style,
    logo: Option<Arc<Logo>>,
    modules: Vec<Module>,
    width: usize,
}

impl Qr {
    pub fn new(short_url: &str, style: Style, logo: Option<Arc<Logo>>) -> Result<Self> {
        let text =
            if style.source == Source::Qr { format!("{short_url}?{}", Source::Qr) } else { short_url.to_owned() };
        let levels: &[EcLevel] = match style.correction {
            Some(Correction::Low) => &[EcLevel::L],
            Some(Correction::Medium) => &[EcLevel::M],
            Some(Correction::Quartile) => &[EcLevel::Q],
            Some(Correction::High) => &[EcLevel::H],
            None if logo.is_some() => &[EcLevel::H, EcLevel::Q],
            // A very long link fits only with less to spare.
            None => &[EcLevel::Q, EcLevel::M, EcLevel::L],
        };
        let code = levels.iter().find_map(|level| QrCode::with_error_correction_level(&text, *level).ok());
        let too_long =
            || Error::invalid("code", "This short link is too long for a QR code with this error correction.");
        let code = code.ok_or_else(too_long)?;
        Ok(Self { short_url: short_url.to_owned(), style, logo, width: code.width(), modules: code.into_colors() })
    }

    fn side(&self) -> usize {
        self.width + 2 * self.style.margin
    }

    /// The least width, margin included, at which to print it.
    pub fn min_millimetres(&self) -> u32 {
        ((self.side() as f64 * MODULE_MM).ceil() as u32).max(LEAST_MM)
    }

    /// The rows, and so the columns, that are left clear for the logo.
    fn clearing(&self) -> Range<usize> {
        let size = if self.logo.is_some() { (self.width as f64 * LOGO_SHARE) as usize | 1 } else { 0 };
        let first = (self.side() - size) / 2;
        first..first + size
    }

    /// Where the logo itself begins, and its size.
    fn logo_square(&self) -> (f32, f32) {
        (self.clearing().start as f32 + 0.5, self.clearing().len() as f32 - 1.0)
    }

    fn is_dark(&self, x: usize, y: usize) -> bool {
        let (margin, clearing) = (self.style.margin, self.clearing());
        let is_inside = [x, y].iter().all(|at| (margin..margin + self.width).contains(at));
        is_inside
            && !(clearing.contains(&x) && clearing.contains(&y))
            && self.modules[(y - margin) * self.width + x - margin] == Module::Dark
    }

    /// Each stretch of dark modules in a row: its column, its row and its length.
    fn runs(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let starts = (0..self.side()).flat_map(|y| (0..self.side()).map(move |x| (x, y)));
        let starts = starts.filter(|(x, y)| self.is_dark(*x, *y) && !self.is_dark(x.wrapping_sub(1), *y));
        starts.map(|(x, y)| (x, y, (x..self.side()).take_while(|x| self.is_dark(*x, y)).count()))
    }

    /// PNG and PDF need that.
    pub fn require_raster_logo(&self) -> Result<()> {
        self.logo.iter().try_for_each(|logo| logo.square().map(drop))
    }

    /// `pixels` is the least width of a PNG.
    pub fn file(&self, format: QrFormat, pixels: Option<u32>) -> Result<Vec<u8>> {
        match format {
            QrFormat::Svg => Ok(svg::draw(self).into_bytes()),
            QrFormat::Png => raster::png(self, pixels),
            QrFormat::Pdf => pdf::single(self),
        }
    }

    /// Safe on any system, and the same for no two links even where case is ignored, given different numbers.
    fn file_name(&self, number: usize, format: QrFormat) -> String {
        let bare = without_scheme(&self.short_url);
        let name: String = bare.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect();
        format!("{number:03}-{name:.120}.{format}")
    }
}

pub fn zip(codes: &[Qr], format: QrFormat) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (number, code) in (1..).zip(codes) {
        archive.start_file(code.file_name(number, format), SimpleFileOptions::default()).map_err(failed)?;
        archive.write_all(&code.file(format, None)?).map_err(failed)?;
    }
    Ok(archive.finish().map_err(failed)?.into_inner())
}
