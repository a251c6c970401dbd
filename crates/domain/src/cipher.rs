//! The keyed permutation that turns a counter value into a code that cannot be guessed.

use aes::Aes256;
use fpe::ff1::{FF1, FlexibleNumeralString};

use crate::{code::LENGTH, counter::SPACE};

const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const RADIX: i64 = 62;

/// FF1 (NIST SP 800-38G) with AES-256, radix 62 and length 7.
pub struct CodeCipher(FF1<Aes256>);

impl CodeCipher {
    #[expect(clippy::expect_used, reason = "the radix is a valid constant")]
    pub fn new(key: &[u8; 32]) -> Self {
        Self(FF1::new(key, RADIX as u32).expect("62 is a valid radix"))
    }

    /// `None` if the value is outside the code space.
    pub fn encode(&self, value: i64) -> Option<String> {
        if !(0..SPACE).contains(&value) {
            return None;
        }
        let plain: Vec<u16> = (0..LENGTH as u32).rev().map(|place| (value / RADIX.pow(place) % RADIX) as u16).collect();
        let hidden: Vec<u16> = self.0.encrypt(&[], &FlexibleNumeralString::from(plain)).ok()?.into();
        hidden.into_iter().map(|digit| DIGITS.get(usize::from(digit)).map(|&byte| char::from(byte))).collect()
    }

    /// `None` if the text does not have the shape of a generated code.
    pub fn decode(&self, code: &str) -> Option<i64> {
        if code.len() != LENGTH {
            return None;
        }
        let hidden: Option<Vec<u16>> =
            code.bytes().map(|byte| DIGITS.binary_search(&byte).ok().map(|digit| digit as u16)).collect();
        let plain: Vec<u16> = self.0.decrypt(&[], &FlexibleNumeralString::from(hidden?)).ok()?.into();
        Some(plain.into_iter().fold(0, |value, digit| value * RADIX + i64::from(digit)))
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::code::looks_generated;

    #[test]
    fn the_permutation_is_a_bijection() {
        let mut rng = StdRng::seed_from_u64(2);
        for _ in 0..4 {
            let cipher = CodeCipher::new(&rng.random());
            for value in (0..500).chain([SPACE - 1]).chain((0..500).map(|_| rng.random_range(0..SPACE))) {
                let code = cipher.encode(value).unwrap();
                assert!(looks_generated(&code));
                assert_eq!(cipher.decode(&code), Some(value));
            }
            for _ in 0..500 {
                let code: String = (0..LENGTH).map(|_| *DIGITS.choose(&mut rng).unwrap() as char).collect();
                assert_eq!(cipher.encode(cipher.decode(&code).unwrap()).unwrap(), code);
            }
        }
    }

    #[test]
    fn the_key_decides_the_code_and_the_space_has_an_end() {
        let (one, two) = (CodeCipher::new(&[1; 32]), CodeCipher::new(&[2; 32]));
        assert_ne!(one.encode(1), two.encode(1));
        assert_eq!((one.encode(SPACE), one.encode(-1)), (None, None));
        assert_eq!((one.decode("abc-123"), one.decode("abc")), (None, None));
    }
}
