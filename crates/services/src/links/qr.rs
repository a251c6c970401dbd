use linkwren_domain::{Error, ErrorKind, Result, accounts::Actor};
use qrcode::{Color, EcLevel, QrCode, render::svg};

use super::Links;

/// The blank border that the standard asks for, in modules.
const QUIET_ZONE: usize = 4;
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
        QrCode::with_error_correction_level(link.short_url, EcLevel::Q).map(Qr).map_err(failed)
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
        let (width, modules) = (self.0.width(), self.0.to_colors());
        let across = width + 2 * QUIET_ZONE;
        let scale = (size as usize).div_ceil(across);
        let side = across * scale;
        let inside = |at: usize| at.checked_sub(QUIET_ZONE).filter(|at| *at < width);
        let dark = |x: usize, y: usize| {
            inside(x).zip(inside(y)).is_some_and(|(x, y)| modules.get(y * width + x) == Some(&Color::Dark))
        };

        let mut pixels = Vec::with_capacity(side * side.div_ceil(8));
        for y in 0..across {
            let eight =
                |first: usize| (first..first + 8).fold(0, |byte: u8, x| byte << 1 | u8::from(!dark(x / scale, y)));
            pixels.extend((0..side).step_by(8).map(eight).collect::<Vec<u8>>().repeat(scale));
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, side as u32, side as u32);
        encoder.set_color(png::ColorType::Grayscale);
        encoder.set_depth(png::BitDepth::One);
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)).map_err(failed)?;
        Ok(file)
    }
}
