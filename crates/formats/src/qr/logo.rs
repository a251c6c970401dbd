//! A domain's logo, for the middle of a code.

use std::{io::Cursor, sync::OnceLock};

use base64::{Engine, prelude::BASE64_STANDARD};
use image::{ImageFormat, ImageReader, Limits, Rgb, RgbImage};
use linkwren_domain::{Error, Result};

use super::style::Style;

pub(super) const PIXELS: u32 = 384;
const MOST_PIXELS_READ: u32 = 4096;

pub struct Logo {
    media_type: String,
    content: Vec<u8>,
    background: [u8; 3],
    square: OnceLock<Result<RgbImage>>,
}

impl Logo {
    pub fn new(media_type: String, content: Vec<u8>, style: &Style) -> Self {
        Self { media_type, content, background: style.light.0, square: OnceLock::new() }
    }

    pub(super) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, BASE64_STANDARD.encode(&self.content))
    }

    /// In the middle of a square of [`PIXELS`], on the code's background.
    pub(super) fn square(&self) -> Result<&RgbImage> {
        self.square.get_or_init(|| self.draw()).as_ref().map_err(Error::clone)
    }

    fn draw(&self) -> Result<RgbImage> {
        let format = ImageFormat::from_mime_type(&self.media_type).ok_or_else(|| {
            Error::invalid("logo", "This logo is an SVG, which only an SVG code can hold. For PNG and PDF, an admin can give the domain a PNG logo.")
        })?;
        let (mut reader, mut limits) =
            (ImageReader::with_format(Cursor::new(&self.content), format), Limits::default());
        (limits.max_image_width, limits.max_image_height) = (Some(MOST_PIXELS_READ), Some(MOST_PIXELS_READ));
        reader.limits(limits);
        let read =
            reader.decode().map_err(|error| Error::invalid("logo", format!("The logo cannot be read: {error}.")))?;
        let (fitted, mut square) =
            (read.thumbnail(PIXELS, PIXELS).into_rgba8(), RgbImage::from_pixel(PIXELS, PIXELS, Rgb(self.background)));
        let (left, top) = ((PIXELS - fitted.width()) / 2, (PIXELS - fitted.height()) / 2);
        for (x, y, pixel) in fitted.enumerate_pixels() {
            let alpha = u32::from(pixel[3]);
            let blend =
                |part: usize| (u32::from(pixel[part]) * alpha + u32::from(self.background[part]) * (255 - alpha)) / 255;
            square.put_pixel(left + x, top + y, Rgb([0, 1, 2].map(|part| blend(part) as u8)));
        }
        Ok(square)
    }
}
