//! The keyed permutation that turns a counter value into a code that cannot be guessed.

use aes::Aes256;
use fpe::ff1::{FF1, NumeralString, Operations};

use super::code::LENGTH;

const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const RADIX: i64 = 62;

/// Numerals of our radix, as one number. The crate's own strings use big integers, which take ten times as long.
#[derive(Clone, Copy)]
struct Numerals {
    value: i64,
    length: usize,
}

impl Numerals {
    fn shifted(self, by: impl Iterator<Item = u8>, sign: i64, length: usize) -> Self {
        let modulus = RADIX.pow(length as u32);
        let by = by.fold(0, |sum, byte| (sum * 256 + i64::from(byte)) % modulus);
        Self { value: (self.value + sign * by).rem_euclid(modulus), length }
    }
}

impl NumeralString for Numerals {
    type Ops = Self;

    fn is_valid(&self, _: u32) -> bool {
        (0..RADIX.pow(self.length as u32)).contains(&self.value)
    }

    fn numeral_count(&self) -> usize {
        self.length
    }

    fn split(&self) -> (Self, Self) {
        let (front, back) = (self.length / 2, self.length.div_ceil(2));
        let modulus = RADIX.pow(back as u32);
        (Self { value: self.value / modulus, length: front }, Self { value: self.value % modulus, length: back })
    }

    fn concat(front: Self, back: Self) -> Self {
        Self { value: front.value * RADIX.pow(back.length as u32) + back.value, length: front.length + back.length }
    }
}

impl Operations for Numerals {
    type Bytes = Vec<u8>;

    fn numeral_count(&self) -> usize {
        self.length
    }

    fn to_be_bytes(&self, _: u32, bytes: usize) -> Vec<u8> {
        self.value.to_be_bytes()[size_of::<i64>().saturating_sub(bytes)..].to_vec()
    }

    fn add_mod_exp(self, other: impl Iterator<Item = u8>, _: u32, length: usize) -> Self {
        self.shifted(other, 1, length)
    }

    fn sub_mod_exp(self, other: impl Iterator<Item = u8>, _: u32, length: usize) -> Self {
        self.shifted(other, -1, length)
    }
}

/// FF1 (NIST SP 800-38G) with AES-256, radix 62 and length 7.
pub struct CodeCipher(FF1<Aes256>);

impl CodeCipher {
    #[expect(clippy::expect_used, reason = "the radix is a valid constant")]
    pub fn new(key: &[u8; 32]) -> Self {
        Self(FF1::new(key, RADIX as u32).expect("62 is a valid radix"))
    }

    /// `None` if the value is outside the code space.
    pub fn encode(&self, value: i64) -> Option<String> {
        let hidden = self.0.encrypt(&[], &Numerals { value, length: LENGTH }).ok()?.value;
        Some(
            (0..LENGTH as u32)
                .rev()
                .map(|place| char::from(DIGITS[(hidden / RADIX.pow(place) % RADIX) as usize]))
                .collect(),
        )
    }

    /// `None` if the text does not have the shape of a generated code.
    pub fn decode(&self, code: &str) -> Option<i64> {
        if code.len() != LENGTH {
            return None;
        }
        let value =
            code.bytes().try_fold(0, |value, byte| Some(value * RADIX + DIGITS.binary_search(&byte).ok()? as i64))?;
        Some(self.0.decrypt(&[], &Numerals { value, length: LENGTH }).ok()?.value)
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::links::{code::looks_generated, counter::SPACE};

    #[test]
    fn it_agrees_with_the_general_implementation() {
        let mut rng = StdRng::seed_from_u64(1);
        let cipher = CodeCipher::new(&rng.random());
        for value in (0..500).map(|_| rng.random_range(0..SPACE)) {
            let plain: Vec<u16> = (0..7).rev().map(|place| (value / RADIX.pow(place) % RADIX) as u16).collect();
            let hidden: Vec<u16> = cipher.0.encrypt(&[], &fpe::ff1::FlexibleNumeralString::from(plain)).unwrap().into();
            assert_eq!(
                cipher.encode(value).unwrap().as_bytes(),
                hidden.iter().map(|at| DIGITS[*at as usize]).collect::<Vec<u8>>()
            );
        }
    }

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
