//! Events as one zstd frame of JSON Lines. A file is a series of frames, which reads as one.

use std::io::{self, Write};

use zstd::zstd_safe::CParameter;

use crate::event::Event;

/// It keeps its memory, which the allocator would otherwise give back and fetch again for each frame.
#[derive(Default)]
pub(crate) struct FrameEncoder {
    lines: Vec<u8>,
    compressor: zstd::bulk::Compressor<'static>,
}

impl FrameEncoder {
    pub fn encode(&mut self, events: &[Event]) -> io::Result<Vec<u8>> {
        self.lines.clear();
        events.iter().try_for_each(|event| write_line(event, &mut self.lines))?;
        self.compressor.set_compression_level(1)?;
        // Lines match those just before them, so a small table is faster and packs them as well.
        self.compressor.set_parameter(CParameter::HashLog(11))?;
        self.compressor.include_checksum(true)?;
        self.compressor.compress(&self.lines)
    }
}

/// What serde would write, which spends most of its time looking for characters to escape in the names of the fields.
fn write_line(event: &Event, line: &mut Vec<u8>) -> io::Result<()> {
    let Event {
        id,
        time,
        link_id,
        code,
        visitor,
        country,
        referrer,
        user_agent,
        head,
        prefetch,
        crawler_range,
        scanning,
        source,
        route,
    } = event;
    write!(line, r#"{{"id":"{id}","time":"{time}""#)?;
    write_field(line, r#","link_id":"#, link_id)?;
    write_text(line, r#","code":"#, Some(code))?;
    write_field(line, r#","visitor":"#, visitor)?;
    write_text(line, r#","country":"#, country.as_deref())?;
    write_text(line, r#","referrer":"#, referrer.as_deref())?;
    write_text(line, r#","user_agent":"#, Some(user_agent))?;
    write_field(line, r#","head":"#, head)?;
    write_field(line, r#","prefetch":"#, prefetch)?;
    write_field(line, r#","crawler_range":"#, crawler_range)?;
    write_field(line, r#","scanning":"#, scanning)?;
    if !source.is_link() {
        write_field(line, r#","source":"#, source)?;
    }
    if route.is_some() {
        write_field(line, r#","route":"#, route)?;
    }
    line.write_all(b"}\n")
}

#[inline]
fn write_field(line: &mut Vec<u8>, name: &str, value: &impl serde::Serialize) -> io::Result<()> {
    line.extend_from_slice(name.as_bytes());
    Ok(serde_json::to_writer(line, value)?)
}

#[inline]
fn write_text(line: &mut Vec<u8>, name: &str, text: Option<&str>) -> io::Result<()> {
    // With no early exit, it is done many bytes at a time.
    let is_plain =
        |text: &&str| text.bytes().fold(true, |all, byte| all & (byte >= b' ') & (byte != b'"') & (byte != b'\\'));
    let Some(plain) = text.filter(is_plain) else { return write_field(line, name, &text) };
    [name, "\"", plain, "\""].into_iter().try_for_each(|piece| line.write_all(piece.as_bytes()))
}

#[cfg(test)]
mod tests {
    use linkwren_domain::analytics::Source;

    use super::*;
    use crate::event::Batch;

    #[test]
    fn a_frame_holds_what_serde_would_write() {
        let plain = Batch::of(0xab, &[(1, "2026-01-01T00:00:00.25Z")]).events.remove(0);
        let odd = |text: String| Event {
            code: text.as_str().into(),
            referrer: Some(text.as_str().into()),
            user_agent: text.into(),
            country: None,
            scanning: true,
            source: Source::Qr,
            route: Some("rule-1".into()),
            ..plain.clone()
        };
        let events = Vec::from_iter(('\0'..'\u{200}').map(|c| odd(format!("a{c}"))).chain([plain.clone()]));
        let mut encoder = FrameEncoder::default();
        for events in events.chunks(300) {
            let lines = String::from_utf8(zstd::decode_all(&encoder.encode(events).unwrap()[..]).unwrap()).unwrap();
            assert_eq!(lines, String::from_iter(events.iter().map(|it| serde_json::to_string(it).unwrap() + "\n")));
        }
    }
}
