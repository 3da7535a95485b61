//! `brc-coord generate`: seeded `name;12.3` rows.
//!
//! A row depends only on the keys, the seed and its own number, so the bytes are the same however the work is split.

mod keys;
mod names;
mod noise;
mod random;
mod rows;
mod sink;
mod stations;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use crate::error::Error;
use crate::units::parse_count;
use rows::{Chunk, Rows};
use sink::Sink;

const DEFAULT_KEYS: u64 = 413;
/// Names are held in memory, at about 50 bytes each while they are made.
const MAX_KEYS: u64 = 100_000_000;
/// Values run from -99.9 to 99.9.
const MAX_TENTHS: i16 = 999;
const MAX_CHUNK_BYTES: usize = 2 << 20;
/// One to fill while the other is written.
const CHUNKS_PER_THREAD: usize = 2;

#[derive(clap::Args, Debug)]
pub struct GenerateArgs {
    /// How many rows to write, such as 1000, 200M, 1B or 1e9
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub rows: u64,

    /// How many distinct names to make up; all appear if there are enough rows [default: 413]
    #[arg(long, value_name = "N", value_parser = parse_count, conflicts_with = "stations")]
    pub keys: Option<u64>,

    /// Take the names and their means from a file of `name;mean` lines
    #[arg(long, value_name = "FILE")]
    pub stations: Option<PathBuf>,

    /// The same seed gives the same bytes; another gives other rows for the same names
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Threads that make rows [default: one for each CPU]
    #[arg(short = 'j', long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

pub struct Generator {
    rows: Rows,
    row_count: u64,
    rows_per_chunk: u64,
    threads: usize,
}

impl Generator {
    /// Reads or makes the keys, so that bad arguments fail before any output is opened.
    pub fn new(args: &GenerateArgs) -> Result<Generator, Error> {
        let keys = match (&args.stations, args.keys.unwrap_or(DEFAULT_KEYS)) {
            (Some(path), _) => stations::read(path)?,
            (None, count @ 1..=MAX_KEYS) => names::make_up(count as usize)
                .map_err(|_| Error::Data(format!("not enough memory for {count} keys")))?,
            (None, _) => return Err(Error::Usage(format!("--keys must be from 1 to {MAX_KEYS}"))),
        };
        let rows = Rows::new(keys, args.seed);
        Ok(Generator {
            row_count: args.rows,
            rows_per_chunk: (MAX_CHUNK_BYTES / rows.longest()).max(1) as u64,
            threads: args.threads.map_or_else(
                || thread::available_parallelism().map_or(1, NonZeroUsize::get),
                usize::from,
            ),
            rows,
        })
    }

    pub fn write_to(&self, out: &mut File) -> io::Result<()> {
        let mut sink = Sink::new(out)?;
        self.for_each_chunk(|bytes| sink.write(bytes))?;
        sink.finish()
    }

    /// Threads take chunks in turn, and `consume` sees them in order. Dropping the channels stops the threads.
    fn for_each_chunk(&self, mut consume: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let chunk_count = self.row_count.div_ceil(self.rows_per_chunk);
        let threads = chunk_count.min(self.threads as u64) as usize;
        thread::scope(|scope| {
            let mut lanes = Vec::new();
            for first_chunk in 0..threads as u64 {
                let (send_full, full) = mpsc::channel();
                let (send_spent, spent) = mpsc::channel();
                thread::Builder::new().name("generate".into()).spawn_scoped(scope, move || {
                    let buffers =
                        std::iter::repeat_with(Chunk::default).take(CHUNKS_PER_THREAD).chain(spent);
                    for (number, mut chunk) in
                        (first_chunk..chunk_count).step_by(threads).zip(buffers)
                    {
                        let first_row = number * self.rows_per_chunk;
                        let end_row =
                            first_row.saturating_add(self.rows_per_chunk).min(self.row_count);
                        self.rows.render(first_row..end_row, &mut chunk);
                        if send_full.send(chunk).is_err() {
                            break;
                        }
                    }
                })?;
                lanes.push((full, send_spent));
            }
            for (_, (full, send_spent)) in (0..chunk_count).zip(lanes.iter().cycle()) {
                let chunk = full.recv().map_err(io::Error::other)?;
                consume(chunk.bytes())?;
                // A thread that has made its last chunk is gone, and needs no buffer.
                let _ = send_spent.send(chunk);
            }
            Ok(())
        })
    }
}
