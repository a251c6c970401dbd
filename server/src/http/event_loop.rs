//! Reads all its connections that are ready, answers them together and then writes. That keeps each step in the
//! processor's caches, and wakes no task for a request. A connection goes back to its own task with any request that is
//! not for a cached link.

use std::{
    io::{self, ErrorKind, Read, Write},
    iter::zip,
    net::{IpAddr, TcpStream},
    ops::Range,
    os::fd::AsRawFd,
    sync::Arc,
    time::{Duration, Instant},
};

use mio::{Events, Interest, Poll, Token, Waker, unix::SourceFd};
use slab::Slab;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::{
    encode::encode,
    fast_path::Unfinished,
    handler::Handler,
    parse::{Parsed, parse},
};

const BATCH: usize = 64;
/// A request that fills this is left to the connection's task.
const READ_BYTES: usize = 4 << 10;
/// A connection that has had no request for this long goes back, to be closed in time.
const QUIET: Duration = Duration::from_secs(1);
/// When requests come a few at a time on many connections, the thread lets more of them gather for this long. Otherwise
/// it would spend all its spare time on small batches.
const GATHER: Duration = Duration::from_micros(100);
const FEW_REQUESTS: Range<usize> = 2..16;
const MANY_CONNECTIONS: usize = 32;
const WAKER: Token = Token(usize::MAX);

pub(super) struct Loan {
    stream: TcpStream,
    peer: IpAddr,
    is_quiet: bool,
    lender: oneshot::Sender<(TcpStream, Unfinished)>,
}

impl Loan {
    /// The receiver gets the connection back.
    pub fn of(stream: TcpStream, peer: IpAddr) -> (Self, oneshot::Receiver<(TcpStream, Unfinished)>) {
        let (lender, returned) = oneshot::channel();
        (Self { stream, peer, is_quiet: false, lender }, returned)
    }

    fn end(self, unfinished: Unfinished) {
        let _ = self.lender.send((self.stream, unfinished));
    }
}

pub(super) struct EventLoop<H> {
    site: Arc<H>,
    poll: Poll,
    arrivals: mpsc::Receiver<Loan>,
    loans: Slab<Loan>,
}

impl<H: Handler> EventLoop<H> {
    /// It notices a loan in the channel, or that it is to stop, only when it is woken.
    pub fn new(site: Arc<H>) -> io::Result<(Self, mpsc::Sender<Loan>, Waker)> {
        let ((sender, arrivals), poll) = (mpsc::channel(BATCH), Poll::new()?);
        let waker = Waker::new(poll.registry(), WAKER)?;
        Ok((Self { site, poll, arrivals, loans: Slab::new() }, sender, waker))
    }

    /// It blocks, and gives every connection back before it returns.
    pub fn run(mut self, stop: &CancellationToken) {
        let (mut events, mut buffer) = (Events::with_capacity(BATCH), vec![0; BATCH * READ_BYTES]);
        let mut swept = Instant::now();
        while !stop.is_cancelled() {
            match self.poll.poll(&mut events, (!self.loans.is_empty()).then_some(QUIET)) {
                Ok(()) => self.serve(&events, &mut buffer),
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => {
                    tracing::error!(%error, "cannot watch busy connections, so they are answered one by one");
                    break;
                }
            }
            if swept.elapsed() >= QUIET {
                self.return_quiet_ones();
                swept = Instant::now();
            }
            for _ in 0..self.arrivals.len() {
                self.arrivals.try_recv().into_iter().for_each(|loan| self.take(loan));
            }
            if FEW_REQUESTS.contains(&events.iter().count()) && self.loans.len() >= MANY_CONNECTIONS {
                std::thread::sleep(GATHER);
            }
        }
        self.arrivals.close();
        let loans = self.loans.drain().chain(std::iter::from_fn(|| self.arrivals.blocking_recv()));
        for mut loan in loans {
            // Its task would notice the stop before a request that has arrived.
            let length = loan.stream.read(&mut buffer[..READ_BYTES]).unwrap_or(0);
            loan.end(Unfinished { input: buffer[..length].to_vec(), output: Vec::new() });
        }
    }

    fn take(&mut self, loan: Loan) {
        let (socket, token) = (loan.stream.as_raw_fd(), Token(self.loans.vacant_key()));
        match self.poll.registry().register(&mut SourceFd(&socket), token, Interest::READABLE) {
            Ok(()) => _ = self.loans.insert(loan),
            Err(_) => loan.end(Unfinished::default()),
        }
    }

    fn give_back(&mut self, key: usize, input: &[u8], output: &[u8]) {
        if let Some(loan) = self.loans.try_remove(key) {
            let _ = self.poll.registry().deregister(&mut SourceFd(&loan.stream.as_raw_fd()));
            loan.end(Unfinished { input: input.to_vec(), output: output.to_vec() });
        }
    }

    fn return_quiet_ones(&mut self) {
        let was_quiet = |(key, loan): (usize, &mut Loan)| std::mem::replace(&mut loan.is_quiet, true).then_some(key);
        for key in Vec::from_iter(self.loans.iter_mut().filter_map(was_quiet)) {
            self.give_back(key, &[], &[]);
        }
    }

    /// A socket is announced once for each arrival, so any that may hold more than was read goes back.
    fn read<'a>(&mut self, events: &Events, mut buffer: &'a mut [u8]) -> Vec<(usize, IpAddr, &'a [u8])> {
        let mut inputs = Vec::with_capacity(BATCH);
        for event in events {
            let key = event.token().0;
            let Some(loan) = self.loans.get_mut(key) else { continue };
            loan.is_quiet = false;
            match loan.stream.read(&mut buffer[..READ_BYTES]) {
                Ok(length @ 1..READ_BYTES) if !event.is_read_closed() => {
                    inputs.push((key, loan.peer, &*buffer.split_off_mut(..length).unwrap_or_default()));
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                other => self.give_back(key, &buffer[..other.unwrap_or(0)], &[]),
            }
        }
        inputs
    }

    fn serve(&mut self, events: &Events, buffer: &mut [u8]) {
        let (inputs, mut headers) = (self.read(events, buffer), Vec::with_capacity(8 * BATCH));
        let parsed = Vec::from_iter(inputs.iter().map(|(_, peer, input)| match parse(input, false, &mut headers) {
            Parsed::Plain(request) if request.length == input.len() && !request.is_last => Some((request, *peer)),
            _ => None,
        }));
        let requests =
            Vec::from_iter(parsed.iter().map(|it| it.as_ref().map(|(request, peer)| (request.head(&headers), *peer))));

        let mut output = Vec::with_capacity(256 * inputs.len());
        let lengths =
            Vec::from_iter(zip(&requests, &self.site.answer_remembered(&requests)).map(|(request, answer)| {
                let before = output.len();
                encode(answer.as_ref()?, self.site.hsts(), request.as_ref()?.0.method == "GET", false, &mut output);
                Some(output.len() - before)
            }));

        let mut unsent = &output[..];
        for (place, (key, _, input)) in inputs.into_iter().enumerate() {
            match lengths.get(place).copied().flatten().and_then(|length| unsent.split_off(..length)) {
                Some(answer) => self.write(key, answer),
                None => self.give_back(key, input, &[]),
            }
        }
    }

    fn write(&mut self, key: usize, answer: &[u8]) {
        let sent = self.loans.get_mut(key).and_then(|loan| loan.stream.write(answer).ok()).unwrap_or(0);
        if sent < answer.len() {
            self.give_back(key, &[], &answer[sent..]);
        }
    }
}
