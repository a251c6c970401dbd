//! How a QR code looks, as far as it will still scan.

use std::fmt;

use linkwren_domain::{Error, Result, analytics::Source};

const DEFAULT_MARGIN: u32 = 4;
const MAX_MARGIN: u32 = 16;
/// By WCAG's formula.
const LEAST_CONTRAST: f64 = 4.0;

linkwren_domain::named_enum! {
    /// How much of a code may be lost: 7%, 15%, 25% or 30%.
    pub enum Correction {
        Low = "L",
        Medium = "M",
        Quartile = "Q",
        High = "H",
    }
}

/// As they were given.
#[derive(Clone, Default)]
pub struct QrOptions {
    pub source: Source,
    pub correction: Option<String>,
    pub margin: Option<u32>,
    pub color: Option<String>,
    pub background: Option<String>,
    pub logo: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rgb(pub [u8; 3]);

impl Rgb {
    fn parse(field: &str, typed: Option<&str>, default: u8) -> Result<Self> {
        let Some(digits) = typed.map(|typed| typed.trim().trim_start_matches('#')) else {
            return Ok(Self([default; 3]));
        };
        let is_shaped = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let number = u32::from_str_radix(digits, 16).ok().filter(|_| is_shaped);
        let [_, rgb @ ..] = number
            .ok_or_else(|| Error::invalid(field, "Give a colour as six hex digits, such as 0f766e."))?
            .to_be_bytes();
        Ok(Self(rgb))
    }

    fn luminance(self) -> f64 {
        let [red, green, blue] = self.0.map(|part| match f64::from(part) / 255.0 {
            part @ ..=0.04045 => part / 12.92,
            part => ((part + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(to, "#{red:02x}{green:02x}{blue:02x}")
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub(super) source: Source,
    pub(super) correction: Option<Correction>,
    pub(super) margin: usize,
    pub(super) dark: Rgb,
    pub(super) light: Rgb,
}

impl Style {
    pub fn parse(options: &QrOptions) -> Result<Self> {
        let correction = options.correction.as_deref().map(|level| level.to_ascii_uppercase().parse::<Correction>());
        let correction = correction.transpose().map_err(|error| error.on("correction"))?;
        if options.logo && correction.is_some_and(|level| level < Correction::Quartile) {
            return Err(Error::invalid(
                "correction",
                "A logo covers part of the code, so it needs error correction Q or H.",
            ));
        }
        let margin = options.margin.unwrap_or(DEFAULT_MARGIN);
        if margin > MAX_MARGIN {
            return Err(Error::invalid("margin", format!("The margin is 0 to {MAX_MARGIN} modules.")));
        }
        let dark = Rgb::parse("color", options.color.as_deref(), 0)?;
        let light = Rgb::parse("background", options.background.as_deref(), 255)?;
        let fault = match (light.luminance() + 0.05) / (dark.luminance() + 0.05) {
            ..1.0 => "Many scanners cannot read a light code on a dark background. Swap the colours.".to_owned(),
            ratio @ ..LEAST_CONTRAST => format!(
                "These colours have a contrast of {:.1} to 1, and a scanner needs {LEAST_CONTRAST}. Darken the code, or lighten the background.",
                (ratio * 10.0).floor() / 10.0
            ),
            _ => return Ok(Self { source: options.source, correction, margin: margin as usize, dark, light }),
        };
        Err(Error::invalid("color", fault))
    }
}
