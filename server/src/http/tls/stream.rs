//! A TLS connection. Unlike that of tokio-rustls, it can be read and answered before its handshake ends, which is what
//! makes early data save a round trip.

use std::{
    future::poll_fn,
    io::{self, ErrorKind, IoSlice, Read, Write},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use rustls::{
    ServerConfig, ServerConnection,
    server::{Acceptor, ClientHello},
};
use socket2::SockRef;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};

use crate::http::early::Early;

/// The socket as rustls wants it.
struct Blocking<'a, 'b>(&'a mut TcpStream, &'a mut Context<'b>);

fn blocking<T>(poll: Poll<io::Result<T>>) -> io::Result<T> {
    if let Poll::Ready(outcome) = poll { outcome } else { Err(ErrorKind::WouldBlock.into()) }
}

fn polled<T>(outcome: io::Result<T>) -> Poll<io::Result<T>> {
    if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
        Poll::Pending
    } else {
        Poll::Ready(outcome)
    }
}

impl Read for Blocking<'_, '_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut into = ReadBuf::new(into);
        blocking(Pin::new(&mut *self.0).poll_read(self.1, &mut into)).map(|()| into.filled().len())
    }
}

impl Write for Blocking<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        blocking(Pin::new(&mut *self.0).poll_write_vectored(self.1, pieces))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn more(length: usize) -> io::Result<()> {
    if length == 0 { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
}

pub struct TlsStream {
    socket: TcpStream,
    session: ServerConnection,
    pub early: Early,
}

impl TlsStream {
    /// Returns once the handshake has ended, or early data has been accepted.
    pub async fn accept(
        mut socket: TcpStream,
        choose: impl FnOnce(ClientHello<'_>) -> Arc<ServerConfig>,
    ) -> io::Result<Box<Self>> {
        let mut acceptor = Acceptor::default();
        let accepted = loop {
            more(poll_fn(|cx| polled(acceptor.read_tls(&mut Blocking(&mut socket, cx)))).await?)?;
            if let Some(accepted) = acceptor.accept().transpose() {
                break accepted;
            }
        };
        let session = accepted.and_then(|accepted| {
            let config = choose(accepted.client_hello());
            accepted.into_connection(config)
        });
        let mut stream = match session {
            Ok(session) => Box::new(Self { socket, session, early: Early::default() }),
            Err((error, mut alert)) => {
                poll_fn(|cx| Poll::Ready(_ = alert.write_all(&mut Blocking(&mut socket, cx)))).await;
                return Err(io::Error::other(error));
            }
        };
        poll_fn(|cx| Poll::Ready(stream.process(cx))).await?;
        while stream.session.is_handshaking() && stream.session.early_data().is_none() {
            poll_fn(|cx| stream.poll_handshake(cx)).await?;
        }
        if stream.session.is_handshaking() {
            stream.early = Early::begin();
            poll_fn(|cx| stream.poll_send(cx)).await?;
        }
        Ok(stream)
    }

    pub fn protocol(&self) -> Option<&[u8]> {
        self.session.alpn_protocol()
    }

    fn process(&mut self, cx: &mut Context<'_>) -> io::Result<()> {
        if let Err(error) = self.session.process_new_packets() {
            // The alert that says why.
            let _ = self.poll_send(cx);
            return Err(io::Error::new(ErrorKind::InvalidData, error));
        }
        if !self.session.is_handshaking() {
            self.early.end();
        }
        Ok(())
    }

    fn poll_send(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.session.wants_write() {
            more(ready!(polled(self.session.write_tls(&mut Blocking(&mut self.socket, cx))))?)?;
        }
        Poll::Ready(Ok(()))
    }

    fn poll_receive(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        let length = ready!(polled(self.session.read_tls(&mut Blocking(&mut self.socket, cx))))?;
        Poll::Ready(self.process(cx).map(|()| length))
    }

    /// One flight each way. The ticket that follows the last is left to go out with the first answer.
    fn poll_handshake(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_send(cx))?;
        self.poll_receive(cx).map(|length| more(length?))
    }
}

impl AsyncRead for TlsStream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        loop {
            let early = self.session.early_data().map(|mut data| data.read(into.initialize_unfilled()));
            if let Some(length @ 1..) = early.transpose()? {
                into.advance(length);
                return Poll::Ready(Ok(()));
            }
            let mut reader = self.session.reader();
            if let Poll::Ready(chunk) = polled(io::BufRead::fill_buf(&mut reader))? {
                let length = chunk.len().min(into.remaining());
                into.put_slice(&chunk[..length]);
                io::BufRead::consume(&mut reader, length);
                return Poll::Ready(Ok(()));
            }
            let _ = self.poll_send(cx)?;
            ready!(self.poll_receive(cx))?;
        }
    }
}

/// What is written waits for a flush.
impl AsyncWrite for TlsStream {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let mut length = self.session.writer().write_vectored(pieces)?;
        if length == 0 {
            ready!(self.poll_send(cx))?;
            length = self.session.writer().write_vectored(pieces)?;
        }
        Poll::Ready(Ok(length))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_send(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        // Closing before the client's last flight would reset the connection, and lose an early answer.
        while self.session.is_handshaking() {
            ready!(self.poll_handshake(cx))?;
        }
        self.session.send_close_notify();
        // The last answer, the alert and the FIN then share a packet.
        let _ = SockRef::from(&self.socket).set_tcp_cork(true);
        ready!(self.poll_send(cx))?;
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}
