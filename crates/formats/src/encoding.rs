//! Turns a text file into UTF-8.
//!
//! `encoding_rs` reads the byte order mark and decodes, and `chardetng` guesses the rest. It is made for web pages, so
//! alone it would lose three kinds of file that people bring: UTF-16 without a mark (from database tools), Mac Roman
//! (from Excel on a Mac), and UTF-8 with one damaged byte, whose every accented code it would misread.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, MACINTOSH, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1250, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

const PIECE: u64 = 64 << 10;
/// How much of the text that is not ASCII a guess is made from.
const EVIDENCE: usize = 256 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Charset {
    pub encoding: &'static Encoding,
    /// Nothing in the file proves it.
    pub guessed: bool,
    /// Some bytes may not decode, so a replacement character may stand for lost text.
    pub lossy: bool,
}

impl Charset {
    pub fn detect(mut file: &File, given: Option<&'static Encoding>) -> io::Result<Self> {
        let mut start = Vec::new();
        file.rewind()?;
        file.take(512).read_to_end(&mut start)?;
        match Encoding::for_bom(&start).map(|(encoding, _)| encoding).or(given).or_else(|| unmarked_utf16(&start)) {
            Some(encoding) if encoding != UTF_8 => Ok(Self { encoding, guessed: false, lossy: true }),
            known => {
                let (valid, invalid, evidence) = survey(file)?;
                // A few damaged bytes do not make the rest of a UTF-8 file something else.
                Ok(match known.is_some() || invalid <= valid {
                    true => Self { encoding: UTF_8, guessed: false, lossy: invalid > 0 },
                    false => Self { encoding: guess(&evidence), guessed: true, lossy: true },
                })
            }
        }
    }

    /// The file from its start, as UTF-8.
    pub fn decode(self, mut file: &File) -> io::Result<impl BufRead> {
        file.rewind()?;
        let decoder = DecodeReaderBytesBuilder::new().encoding(Some(self.encoding)).strip_bom(true).build(file);
        Ok(BufReader::with_capacity(PIECE as usize, decoder))
    }
}

/// URLs are ASCII, so every other byte is zero.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let zeros = |first: usize| start.iter().skip(first).step_by(2).filter(|byte| **byte == 0).count() * 4;
    [(UTF_16BE, 0), (UTF_16LE, 1)].into_iter().find(|(_, first)| zeros(*first) > start.len()).map(|(utf16, _)| utf16)
}

/// Counts the sequences that are valid UTF-8 beyond ASCII, and those that are not, and keeps some lines of the latter.
fn survey(mut file: &File) -> io::Result<(usize, usize, Vec<u8>)> {
    file.rewind()?;
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    let (mut valid, mut invalid, mut evidence) = (0, 0, Vec::new());
    while reader.by_ref().take(PIECE).read_until(b'\n', &mut line)? > 0 {
        // So that a piece of a very long line does not end inside a character.
        while line.len() < PIECE as usize + 3 && reader.fill_buf()?.first().is_some_and(|byte| byte >> 6 == 0b10) {
            reader.by_ref().take(1).read_to_end(&mut line)?;
        }
        if !line.is_ascii() {
            for chunk in line.utf8_chunks() {
                valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
                invalid += usize::from(!chunk.invalid().is_empty());
            }
            if evidence.len() < EVIDENCE {
                evidence.extend(&line);
            }
        }
        line.clear();
    }
    Ok((valid, invalid, evidence))
}

fn guess(text: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(text, true);
    let guess = detector.guess(None, Utf8Detection::Deny);
    // The detector is for web pages, and does not know what Excel saves on a Mac. There, small accented letters are
    // where Windows has capitals and signs. Windows's quotes and dashes say nothing either way.
    let after_small_letter =
        |wanted: fn(u8) -> bool| text.windows(2).filter(|pair| pair[0].is_ascii_lowercase() && wanted(pair[1])).count();
    let mac = after_small_letter(|byte| matches!(byte, 0x87..=0x90 | 0x98 | 0x9a..=0x9f));
    let windows = text.iter().filter(|byte| **byte >= 0xdf).count();
    if [WINDOWS_1252, WINDOWS_1250].contains(&guess) && mac > 0 && windows == 0 { MACINTOSH } else { guess }
}
