//! Bounds the memory of answers that are made but not yet read. A large one is handed to its connection in small
//! pieces. When there are too many, the one whose client has been still for longest is given up.

use std::{
    collections::BTreeMap,
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use axum::body::{Body, Bytes, HttpBody};
use hyper::body::{Frame, SizeHint};
use parking_lot::Mutex;

const BUDGET: usize = 96 << 20;
const PIECE: usize = 16 << 10;

#[derive(Default)]
pub(super) struct UnreadAnswers(Mutex<Shelf>);

#[derive(Default)]
struct Shelf {
    /// By ticket, which is the order in which they were last read from. Each has the size of all its memory.
    waiting: BTreeMap<u64, (Bytes, usize)>,
    bytes: usize,
    tickets: u64,
}

impl Shelf {
    fn put(&mut self, rest: Bytes, size: usize) -> u64 {
        while self.bytes + size > BUDGET
            && let Some((_, (_, freed))) = self.waiting.pop_first()
        {
            self.bytes -= freed;
        }
        (self.bytes, self.tickets) = (self.bytes + size, self.tickets + 1);
        self.waiting.insert(self.tickets, (rest, size));
        self.tickets
    }

    fn take(&mut self, ticket: u64) -> Option<(Bytes, usize)> {
        self.waiting.remove(&ticket).inspect(|(_, size)| self.bytes -= size)
    }
}

impl UnreadAnswers {
    pub fn meter(self: &Arc<Self>, body: Body) -> Body {
        if body.size_hint().exact().is_some_and(|size| size <= PIECE as u64) {
            return body;
        }
        Body::new(Metered { body, all: self.clone(), shelved: None })
    }
}

struct Metered {
    body: Body,
    all: Arc<UnreadAnswers>,
    /// The ticket and the length of what is left of the current frame.
    shelved: Option<(u64, usize)>,
}

impl HttpBody for Metered {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let (mut rest, size) = match self.shelved.take() {
            Some((ticket, _)) => match self.all.0.lock().take(ticket) {
                Some(shelved) => shelved,
                None => return Poll::Ready(Some(Err(axum::Error::new(io::Error::from(io::ErrorKind::TimedOut))))),
            },
            None => match ready!(Pin::new(&mut self.body).poll_frame(context)).map(|frame| frame.map(Frame::into_data))
            {
                // What is not ours alone, such as an embedded file, costs nothing.
                Some(Ok(Ok(data))) if data.len() > PIECE && data.is_unique() => {
                    let size = data.len();
                    (data, size)
                }
                other => {
                    return Poll::Ready(
                        other.map(|frame| frame.map(|data| data.map_or_else(|frame| frame, Frame::data))),
                    );
                }
            },
        };
        // A copy, since a slice would keep all the rest in memory.
        let piece = Bytes::copy_from_slice(&rest.split_to(PIECE.min(rest.len())));
        if let left @ 1.. = rest.len() {
            let ticket = self.all.0.lock().put(rest, size);
            self.shelved = Some((ticket, left));
        }
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn size_hint(&self) -> SizeHint {
        let left = self.shelved.map_or(0, |(_, left)| left as u64);
        self.body.size_hint().exact().map_or_else(SizeHint::default, |size| SizeHint::with_exact(size + left))
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        drop(self.shelved.and_then(|(ticket, _)| self.all.0.lock().take(ticket)));
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::BodyExt;

    use super::*;

    #[tokio::test]
    async fn the_stillest_reader_is_given_up_and_one_that_reads_gets_everything() {
        let all = Arc::new(UnreadAnswers::default());
        let [mut reading, mut still, mut late] = [(); 3].map(|()| all.meter(vec![7; BUDGET / 2].into()));
        for body in [&mut reading, &mut still] {
            body.frame().await.unwrap().unwrap();
        }
        reading.frame().await.unwrap().unwrap();
        late.frame().await.unwrap().unwrap();
        assert!(still.frame().await.unwrap().is_err());
        assert_eq!(reading.collect().await.unwrap().to_bytes().len(), BUDGET / 2 - 2 * PIECE);
        drop(late);
        assert_eq!(all.0.lock().bytes, 0);
    }
}
