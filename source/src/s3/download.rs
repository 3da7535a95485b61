//! Reads parts of objects one after another, with several requests under way.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::segment::Object;
use bytes::{Buf, Bytes};

use super::client::{Client, Request};

/// The most bytes that all threads together request ahead. `OWN_BYTES_AHEAD` bounds one download's share.
const BYTES_AHEAD: u64 = 128 << 20;
const OWN_BYTES_AHEAD: (u64, u64) = (256 << 10, 16 << 20);
/// The widest read-ahead window is split into this many requests.
const REQUESTS_PER_WINDOW: u64 = 4;
/// The most requests under way for all threads, which matters for small objects, as each costs a round trip. One
/// download may always have `OWN_REQUESTS`.
const REQUESTS: usize = 256;
const OWN_REQUESTS: usize = 4;

/// Reads its parts end to end. A request's error is returned only when the reader reaches that request's bytes.
pub struct Download<'a> {
    client: &'a Client,
    unasked: VecDeque<(&'a Object, Range<u64>)>,
    /// Each with its length.
    asked: VecDeque<(Request<Bytes>, u64)>,
    unread: Bytes,
    /// How many bytes may be asked for ahead. It doubles with each answer.
    window: u64,
    arrivals: Arc<AtomicU64>,
}

impl Client {
    pub fn download<'a>(
        &'a self,
        parts: impl IntoIterator<Item = (&'a Object, Range<u64>)>,
    ) -> Download<'a> {
        let unasked = parts.into_iter().filter(|(_, bytes)| !bytes.is_empty()).collect();
        Download {
            client: self,
            unasked,
            asked: VecDeque::new(),
            unread: Bytes::new(),
            window: self.widest_window(),
            arrivals: Arc::default(),
        }
    }

    /// For a reader that is likely to stop within the first `expected` bytes.
    pub fn browse<'a>(
        &'a self,
        object: &'a Object,
        bytes: Range<u64>,
        expected: u64,
    ) -> Download<'a> {
        Download { window: expected, ..self.download([(object, bytes)]) }
    }

    fn widest_window(&self) -> u64 {
        (BYTES_AHEAD / self.threads as u64).clamp(OWN_BYTES_AHEAD.0, OWN_BYTES_AHEAD.1)
    }

    /// Reads a few bytes.
    pub fn probe(&self, object: &Object, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.download([(object, offset..offset + length as u64)]).read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Download<'_> {
    /// Makes `progress` rise while bytes arrive, which on a slow link is long before they can be read.
    pub fn showing(self, progress: Arc<AtomicU64>) -> Self {
        Self { arrivals: progress, ..self }
    }

    fn ask_ahead(&mut self) {
        while self.asked.len() < OWN_REQUESTS.max(REQUESTS / self.client.threads)
            && self.asked.iter().map(|(_, length)| length).sum::<u64>() < self.window
            && let Some((object, Range { start, end })) = self.unasked.pop_front()
        {
            let length = (self.client.widest_window() / REQUESTS_PER_WINDOW)
                .min(self.window)
                .min(end - start);
            self.asked.push_back((
                self.client.get(object, start..start + length, self.arrivals.clone()),
                length,
            ));
            if start + length < end {
                self.unasked.push_front((object, start + length..end));
            }
        }
    }
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            self.ask_ahead();
            let Some((request, _)) = self.asked.pop_front() else { return Ok(0) };
            self.unread = request.wait()?;
            self.window = self.client.widest_window().min(2 * self.window);
        }
        (&mut self.unread).reader().read(buffer)
    }
}
