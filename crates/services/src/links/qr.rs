use linkwren_domain::{Error, ErrorKind, Result, accounts::Actor};
use qrcode::{EcLevel, QrCode, render::svg};

use super::Links;

const PNG_SIZES: std::ops::RangeInclusive<u32> = 64..=4096;
const DEFAULT_PNG_SIZE: u32 = 1024;

/// The QR code of a short link.
pub struct Qr(QrCode);

fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Internal, format!("The QR code could not be drawn: {error}."))
}

impl Links {
    pub async fn qr_code(&self, actor: &Actor, code: &str) -> Result<Qr> {
        let link = self.get(actor, code).await?;
        // A quarter of it may be scuffed or covered, as happens in print.
        // A very long one fits only with less to spare.
        let mut levels = [EcLevel::Q, EcLevel::M, EcLevel::L].into_iter();
        let drawn = levels.find_map(|level| QrCode::with_error_correction_level(&link.short_url, level).ok());
        drawn.map(Qr).ok_or_else(|| Error::invalid("code", "This short link is too long for a QR code."))
    }
}

impl Qr {
    pub fn svg(&self) -> String {
        self.0.render::<svg::Color<'_>>().min_dimensions(256, 256).build()
    }

    /// Black on white, at the smallest size of at least `size` pixels that keeps every module sharp.
    pub fn png(&self, size: Option<u32>) -> Result<Vec<u8>> {
        let size = size.unwrap_or(DEFAULT_PNG_SIZE);
        if !PNG_SIZES.contains(&size) {
            return Err(Error::invalid(
                "size",
                format!("The size is {} to {} pixels.", PNG_SIZES.start(), PNG_SIZES.end()),
            ));
        }
        let (side, pixels) = self.bitmap(size as usize);
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, side as u32, side as u32);
        encoder.set_color(png::ColorType::Grayscale);
        encoder.set_depth(png::BitDepth::One);
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)).map_err(failed)?;
        Ok(file)
    }

    /// Returns the side in pixels, and the rows at one bit a pixel. The crate's own raster needs the `image` crate, and
    /// takes a byte a pixel: 16 MiB for one request at the largest size, where this takes 2.
    fn bitmap(&self, min_side: usize) -> (usize, Vec<u8>) {
        let modules = self.0.render::<char>().dark_color('#').build();
        let scale = min_side.div_ceil(modules.lines().count());
        let mut pixels = Vec::new();
        for row in modules.lines().map(str::as_bytes) {
            let is_light = |x: usize| row.get(x / scale) != Some(&b'#');
            let byte_at = |first: usize| (first..first + 8).fold(0, |byte: u8, x| byte << 1 | u8::from(is_light(x)));
            pixels.extend((0..row.len() * scale).step_by(8).map(byte_at).collect::<Vec<u8>>().repeat(scale));
        }
        (modules.lines().count() * scale, pixels)
    }
}
