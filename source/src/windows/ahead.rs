//! Reads on a second thread, so that unpacking a file overlaps scanning it.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use crate::decode;

const CHUNK_BYTES: usize = 512 << 10;
const CHUNKS: usize = 4;

/// A buffer, and the part of it that is unread.
#[derive(Default)]
struct Chunk(Vec<u8>, Range<usize>);

struct Ahead {
    current: Chunk,
    filled: Receiver<io::Result<Chunk>>,
    emptied: Sender<Vec<u8>>,
}

/// Lends `read` the bytes of `text`, which another thread reads after it has called `prepare`.
pub fn read_ahead<T>(
    mut text: impl Read + Send,
    prepare: impl FnOnce() + Send,
    read: impl FnOnce(&mut dyn Read) -> T,
) -> io::Result<T> {
    let ((deliver, filled), (emptied, empty)) = (channel(), channel());
    let fill = move || {
        prepare();
        for mut buffer in [const { Vec::new() }; CHUNKS - 1].into_iter().chain(empty) {
            buffer.resize(CHUNK_BYTES, 0);
            let mut length = 0;
            let has_ended = decode::fill(&mut text, &mut buffer, &mut length);
            let is_wanted = deliver.send(Ok(Chunk(buffer, 0..length))).is_ok();
            match has_ended {
                Ok(false) if is_wanted => {}
                Ok(_) => return,
                Err(error) => return drop(deliver.send(Err(error))),
            }
        }
    };
    thread::scope(|scope| {
        thread::Builder::new().name("brc-unpack".into()).spawn_scoped(scope, fill)?;
        // Dropping it is what stops the thread early.
        let mut ahead = Ahead { current: Chunk::default(), filled, emptied };
        Ok(read(&mut ahead))
    })
}

impl Read for Ahead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.1.is_empty() {
            let Ok(next) = self.filled.recv() else { return Ok(0) };
            _ = self.emptied.send(std::mem::replace(&mut self.current, next?).0);
        }
        let Chunk(bytes, unread) = &mut self.current;
        let length = (&bytes[unread.clone()]).read(buffer)?;
        unread.start += length;
        Ok(length)
    }
}
