//! A code as a PNG, written a row at a time, since the largest would take 50 MB whole.

use std::{io::Write, ops::RangeInclusive};

use image::{RgbImage, imageops};
use linkwren_domain::{Error, Result};

use super::{Qr, failed};

const SIZES: RangeInclusive<u32> = 64..=4096;
const DEFAULT_SIZE: u32 = 1024;

/// At the smallest size of at least `pixels` that keeps every module sharp.
pub(super) fn png(code: &Qr, pixels: Option<u32>) -> Result<Vec<u8>> {
    let pixels = pixels.unwrap_or(DEFAULT_SIZE);
    if !SIZES.contains(&pixels) {
        return Err(Error::invalid("size", format!("The size is {} to {} pixels.", SIZES.start(), SIZES.end())));
    }
    let scale = (pixels as usize).div_ceil(code.side());
    let (side, colors) = (code.side() * scale, [code.style.light.0, code.style.dark.0]);
    let (logo_at, logo_size) = code.logo_square();
    let (logo_at, logo_size) = ((logo_at * scale as f32) as usize, (logo_size * scale as f32) as u32);
    let logo = code.logo.as_ref().map(|logo| logo.square()).transpose()?;
    let logo: Option<RgbImage> = logo.map(|logo| imageops::resize(logo, logo_size, logo_size, imageops::Triangle));

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, side as u32, side as u32);
    if logo.is_some() {
        encoder.set_color(png::ColorType::Rgb);
    } else {
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_depth(png::BitDepth::One);
        encoder.set_palette(colors.concat());
    }
    let mut writer = encoder.write_header().map_err(failed)?;
    let mut rows = writer.stream_writer().map_err(failed)?;
    for y in 0..code.side() {
        let shades: Vec<u8> = (0..code.side()).flat_map(|x| vec![u8::from(code.is_dark(x, y)); scale]).collect();
        let pack = |bits: &[u8]| bits.iter().fold(0, |byte: u8, bit| byte << 1 | bit) << (8 - bits.len());
        let mut row: Vec<u8> = match logo {
            Some(_) => shades.iter().flat_map(|shade| colors[usize::from(*shade)]).collect(),
            None => shades.chunks(8).map(pack).collect(),
        };
        for line in y * scale..(y + 1) * scale {
            if let Some(logo) = logo.as_ref().filter(|_| code.clearing().contains(&y)) {
                let length = 3 * logo_size as usize;
                let of_logo = line.checked_sub(logo_at).and_then(|line| logo.as_raw().chunks(length).nth(line));
                let blank = colors[0].repeat(logo_size as usize);
                row[3 * logo_at..][..length].copy_from_slice(of_logo.unwrap_or(&blank));
            }
            rows.write_all(&row).map_err(failed)?;
        }
    }
    rows.finish().map_err(failed)?;
    writer.finish().map_err(failed)?;
    Ok(file)
}
