//! Bounds the connections to a port that have no job: in number, and in time since their last request.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tonic::transport::server::{Connected, TlsConnectInfo};

const MOST_IDLE: usize = 128;
const IDLE_TIME: Duration = Duration::from_secs(60);

/// The open connections of one port.
#[derive(Clone, Default)]
pub struct Connections(Arc<Mutex<Vec<Weak<Mutex<State>>>>>);

struct State {
    last_request: Instant,
    /// A job keeps its connection open.
    jobs: usize,
    is_closed: bool,
    /// Whether the peer may use the worker's service. If not, it may only ask for health.
    is_served: bool,
    reader: Option<Waker>,
}

/// A handle to a connection's state, which every request on that connection carries.
#[derive(Clone)]
pub struct Use(Arc<Mutex<State>>);

pub struct Hold(Use);

pub struct Connection {
    stream: TcpStream,
    used: Use,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Connections {
    pub fn admit(&self, stream: TcpStream, is_served: bool) -> Connection {
        let state = State {
            last_request: Instant::now(),
            jobs: 0,
            is_closed: false,
            is_served,
            reader: None,
        };
        let used = Use(Arc::new(Mutex::new(state)));
        lock(&self.0).push(Arc::downgrade(&used.0));
        self.close_idle(Instant::now());
        Connection { stream, used }
    }

    pub async fn watch(self) {
        loop {
            tokio::time::sleep(IDLE_TIME / 10).await;
            self.close_idle(Instant::now());
        }
    }

    /// Closes connections that have been idle too long, or are too many. The longest idle go first, so that a crowd of
    /// idle ones cannot keep a new client out.
    fn close_idle(&self, now: Instant) {
        let mut all = lock(&self.0);
        all.retain(|state| state.upgrade().is_some_and(|state| !lock(&state).is_closed));
        let mut idle: Vec<_> =
            all.iter().filter_map(Weak::upgrade).filter(|state| lock(state).jobs == 0).collect();
        idle.sort_by_cached_key(|state| std::cmp::Reverse(lock(state).last_request));
        for (newer, state) in idle.iter().enumerate() {
            let mut state = lock(state);
            if newer >= MOST_IDLE || now.saturating_duration_since(state.last_request) > IDLE_TIME {
                state.is_closed = true;
                state.reader.take().into_iter().for_each(Waker::wake);
            }
        }
    }
}

impl Use {
    /// `None` for a local worker's one connection.
    pub fn of(extensions: &tonic::Extensions) -> Option<&Self> {
        extensions.get().or_else(|| extensions.get().map(TlsConnectInfo::get_ref))
    }

    pub fn touch(&self) {
        lock(&self.0).last_request = Instant::now();
    }

    pub fn is_served(&self) -> bool {
        lock(&self.0).is_served
    }

    pub fn hold(&self) -> Hold {
        lock(&self.0).jobs += 1;
        Hold(self.clone())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.touch();
        lock(&self.0.0).jobs -= 1;
    }
}

impl Connected for Connection {
    type ConnectInfo = Use;

    fn connect_info(&self) -> Use {
        self.used.clone()
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        match &mut *lock(&self.used.0) {
            State { is_closed: true, .. } => {
                return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
            }
            State { reader, .. } => *reader = Some(context.waker().clone()),
        }
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[io::IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_job_outlasts_the_idle_time() {
        let (connections, listener) =
            (Connections::default(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
        let connect = async || {
            connections
                .admit(TcpStream::connect(listener.local_addr().unwrap()).await.unwrap(), true)
        };
        let (idle, busy) = (connect().await, connect().await);
        let _job = busy.used.hold();
        for (waited, want) in [(IDLE_TIME / 2, [false, false]), (2 * IDLE_TIME, [true, false])] {
            connections.close_idle(Instant::now() + waited);
            assert_eq!([&idle, &busy].map(|connection| lock(&connection.used.0).is_closed), want);
        }
    }
}
