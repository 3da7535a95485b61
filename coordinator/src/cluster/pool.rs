//! Connections that last as long as the command, so that its inquiries and all its jobs share one login to a host.
//!
//! They live on a thread of their own, since each job has a runtime that ends with it.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use brc_common::Reason;
use tokio::runtime::{Builder, Handle};
use tokio::sync::Semaphore;
use tonic::transport::Channel;

use super::process::Process;

/// The most hosts that are dialled at once.
const DIALS_AT_ONCE: usize = 64;
/// The pause after a failure doubles each time, since a host may ban whoever keeps knocking.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A connection to a worker. Dropping it ends the local or ssh process behind it, if there is one.
pub struct Line {
    pub channel: Channel,
    /// How many workers its host should have.
    pub nodes: usize,
    is_broken: AtomicBool,
    _process: Option<Process>,
}

impl Line {
    pub fn new(channel: Channel, nodes: usize, process: Option<Process>) -> Arc<Self> {
        Arc::new(Self { channel, nodes, is_broken: false.into(), _process: process })
    }

    /// Marks the connection as broken, so that its next user dials again.
    pub fn give_up(&self) {
        self.is_broken.store(true, Relaxed);
    }
}

#[derive(Default)]
struct Slot {
    line: Option<Arc<Line>>,
    /// The last failure to dial, when it happened, and how long to wait before trying again.
    failure: Option<(Reason, Instant, Duration)>,
}

static RUNTIME: LazyLock<Handle> = LazyLock::new(|| {
    let runtime =
        Builder::new_current_thread().enable_all().build().expect("cannot start a runtime");
    let handle = runtime.handle().clone();
    std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    handle
});
static SLOTS: LazyLock<Mutex<HashMap<String, Arc<tokio::sync::Mutex<Slot>>>>> =
    LazyLock::new(Mutex::default);
static DIALS: Semaphore = Semaphore::const_new(DIALS_AT_ONCE);

/// Runs a future on the connections' thread, and waits for it.
pub fn wait_for<T: Send + 'static>(future: impl Future<Output = T> + Send + 'static) -> T {
    let (send, done) = std::sync::mpsc::channel();
    RUNTIME.spawn(async move { send.send(future.await) });
    done.recv().expect("the thread of the connections never ends")
}

/// The line of this name. If there is none, or it is broken, `dial` makes one.
pub async fn line(
    name: String,
    dial: impl Future<Output = Result<Arc<Line>, Reason>> + Send + 'static,
) -> Result<Arc<Line>, Reason> {
    let slot =
        SLOTS.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_default().clone();
    let found = RUNTIME.spawn(async move {
        let mut slot = slot.lock().await;
        slot.line.take_if(|line| line.is_broken.load(Relaxed));
        match &*slot {
            Slot { line: Some(line), .. } => return Ok(line.clone()),
            Slot { failure: Some((reason, at, pause)), .. }
                if at.elapsed() < *pause || matches!(reason, Reason::CannotRunWorker(_)) =>
            {
                return Err(reason.clone());
            }
            Slot { .. } => {}
        }
        let _turn = DIALS.acquire().await;
        let dialled = dial.await;
        let pause =
            slot.failure.as_ref().map_or(FIRST_PAUSE, |(.., last)| LONGEST_PAUSE.min(2 * *last));
        slot.failure = dialled.as_ref().err().map(|reason| (reason.clone(), Instant::now(), pause));
        slot.line = dialled.as_ref().ok().cloned();
        dialled
    });
    found.await.map_err(|error| error.to_string())?
}
