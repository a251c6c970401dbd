//! Where redirects leave their clicks. When it is full, clicks are dropped and counted: a redirect never waits.

use std::{net::IpAddr, sync::Arc};

use http::HeaderName;
use jiff::Timestamp;
use linkwren_domain::{analytics::Source, ids::LinkId, links::routing::Choice};
use parking_lot::Mutex;

use super::request::RequestHead;
use crate::{
    drops::{DropReason, Drops},
    event::MAX_BATCH_EVENTS,
};

const MAX_TEXT: usize = 32 << 20;

/// Where a request came from.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub address: IpAddr,
    /// The other end of the connection.
    pub peer: IpAddr,
    pub via_trusted_proxy: bool,
}

impl Origin {
    /// What a trusted proxy says in this header.
    pub(super) fn told_country(self, request: RequestHead<'_>, header: Option<&HeaderName>) -> Option<[u8; 2]> {
        request.value(header.filter(|_| self.via_trusted_proxy)?.as_str()).try_into().ok()
    }
}

/// A request that was just answered with a redirect.
pub struct RawClick<'a> {
    pub link: LinkId,
    pub code: &'a str,
    pub at: Timestamp,
    pub request: RequestHead<'a>,
    pub origin: Origin,
    pub choice: Choice,
}

pub(crate) struct BufferedClick {
    pub link: LinkId,
    pub at: Timestamp,
    pub address: IpAddr,
    pub head: bool,
    pub prefetch: bool,
    /// The address is that of a proxy, or of a neighbour that may be one, so it can stand for everyone.
    pub shared_address: bool,
    pub country: Option<[u8; 2]>,
    pub source: Source,
    pub choice: Choice,
    /// Of the code, user agent and referrer, which follow one another in [`BufferedClicks::text`].
    lengths: [u16; 3],
}

/// All the text is in one allocation, so that recording a click makes none.
#[derive(Default)]
pub(crate) struct BufferedClicks {
    clicks: Vec<BufferedClick>,
    text: Vec<u8>,
}

impl BufferedClicks {
    /// Each hit with its code, user agent and referrer.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&BufferedClick, [&[u8]; 3])> {
        let mut rest = self.text.as_slice();
        self.clicks.iter().map(move |click| {
            (click, click.lengths.map(|length| rest.split_off(..usize::from(length)).unwrap_or_default()))
        })
    }
}

pub struct Buffer {
    clicks: Mutex<BufferedClicks>,
    country_header: Option<HeaderName>,
    drops: Arc<Drops>,
}

impl Buffer {
    pub(crate) fn new(country_header: Option<HeaderName>, drops: Arc<Drops>) -> Self {
        Self { clicks: Mutex::default(), country_header, drops }
    }

    pub fn record(&self, RawClick { link, code, at, request, origin, choice }: RawClick<'_>) {
        let text = [code.as_bytes(), request.cut_value("user-agent"), request.cut_value("referer")];
        let click = BufferedClick {
            link,
            at,
            address: origin.address,
            head: request.method == "HEAD",
            prefetch: request.is_prefetch(),
            shared_address: origin.address == origin.peer && (origin.via_trusted_proxy || is_local(origin.peer)),
            country: origin.told_country(request, self.country_header.as_ref()),
            source: Source::of_query(request.query),
            choice,
            lengths: text.map(|text| text.len() as u16),
        };
        let mut buffered = self.clicks.lock();
        if buffered.clicks.len() >= MAX_BATCH_EVENTS || buffered.text.len() >= MAX_TEXT {
            drop(buffered);
            return self.drops.add(DropReason::BufferFull, 1);
        }
        buffered.clicks.push(click);
        text.iter().for_each(|text| buffered.text.extend_from_slice(text));
    }

    /// Whether it is half full.
    pub fn is_crowded(&self) -> bool {
        let buffered = self.clicks.lock();
        buffered.clicks.len() >= MAX_BATCH_EVENTS / 2 || buffered.text.len() >= MAX_TEXT / 2
    }

    pub(crate) fn drain(&self) -> Option<BufferedClicks> {
        let mut buffered = self.clicks.lock();
        // With room to spare, as outgrowing it would double it.
        let [clicks, text] = [buffered.clicks.len(), buffered.text.len()].map(|length| length + length / 4);
        (clicks > 0).then(|| {
            std::mem::replace(
                &mut *buffered,
                BufferedClicks { clicks: Vec::with_capacity(clicks), text: Vec::with_capacity(text) },
            )
        })
    }
}

fn is_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_loopback() || address.is_private(),
        IpAddr::V6(address) => address.is_loopback() || address.is_unique_local(),
    }
}

#[cfg(test)]
mod tests {
    use super::{super::request::MAX_HEADER, *};

    #[test]
    fn a_full_buffer_drops_and_counts() {
        let drops = Arc::new(Drops::default());
        let buffer = Buffer::new(None, drops.clone());
        let request = RequestHead { method: "GET", path: "/a-b", query: "", headers: &[("Referer", &[b'r'; 600])] };
        let origin = Origin { address: [192, 0, 2, 1].into(), peer: [192, 0, 2, 1].into(), via_trusted_proxy: false };
        (0..MAX_BATCH_EVENTS).for_each(|_| {
            buffer.record(RawClick {
                link: LinkId(1),
                code: "a-b",
                at: Timestamp::UNIX_EPOCH,
                request,
                origin,
                choice: Choice::Default,
            })
        });
        let kept = buffer.drain().unwrap();
        assert_eq!(kept.iter().last().unwrap().1.map(<[u8]>::len), [3, 0, MAX_HEADER]);
        assert!(kept.clicks.len() < MAX_BATCH_EVENTS);
        assert!(buffer.drain().is_none());
        assert_eq!(
            drops.counts().next(),
            Some((DropReason::BufferFull, (MAX_BATCH_EVENTS - kept.clicks.len()) as u64))
        );
    }
}
