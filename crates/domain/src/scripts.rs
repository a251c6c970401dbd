//! Text that passes for other text.

use unicode_security::{MixedScript, skeleton};

/// Japanese, Chinese and Korean names often hold Latin letters, and nobody mistakes one for the other.
pub fn mixes_lookalike_scripts(text: &str) -> bool {
    !text.chars().filter(|c| *c < '\u{2e80}').collect::<String>().as_str().is_single_script()
}

/// Whether it is not ASCII, and looks as if it were.
pub fn passes_for_ascii(text: &str) -> bool {
    !text.is_ascii() && skeleton(text).all(|c| c.is_ascii())
}
