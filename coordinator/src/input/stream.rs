//! A pipe: the coordinator reads it, and keeps each block until its records are merged.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use brc_common::{Error, Layout, Result};
use brc_engine::format::cut;
use brc_engine::format::sniff::Reading;
use brc_source::buffers::{Buffer, Buffers};
use brc_source::decode::Malformed;
use brc_source::decode::Windows;
use brc_source::file::{Fingerprint, InputFile, changed};

use brc_source::{Block, Segment, Source};
use tokio::sync::Notify;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::blocks::{Blocks, Filled};
use super::context::Context;
use super::head::{self, Opened, Sniff, Start};
use super::pipes::Pipe;
use super::sample::blank_text;
use crate::scheduler::Demand;

const MIN_BLOCK_BYTES: u64 = 256 << 10;
/// In blocks that are not merged yet, however many workers there are.
const MAX_HELD_BYTES: u64 = 128 << 20;
/// Blocks are kept small enough that at least this many fit in `most_held`.
const LEAST_BLOCKS: u64 = 4;

pub struct Stream {
    /// A power of two.
    most_held: u64,
    /// Buffers for the reading thread to fill.
    orders: Sender<Buffer>,
    ordered: usize,
    filled: UnboundedReceiver<Filled>,
    /// Each with its positions.
    blocks: VecDeque<(Range<u64>, Block)>,
    length: u64,
    end: Option<io::Result<()>>,
    is_archive: bool,
    /// The lines of a detected footer (not given by a flag).
    pub footer_lines: u64,
    /// The regular file behind it, if there is one.
    file: Option<(InputFile, Fingerprint)>,
}

impl Stream {
    pub fn open(
        index: usize,
        name: &Path,
        context: &Context,
        sniff: Option<Sniff>,
        source: Pipe,
    ) -> Result<(Self, Opened)> {
        let fail = |error| Error::io(name, error);
        let pipe = &source.file;
        brc_source::pipe::widen(pipe, brc_source::pipe::BYTES_TO_READ);
        let (mut file, mut limit, mut is_cut_short) = (None, u64::MAX, false);
        // A redirected file is held to the rules for any other.
        if pipe.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0) {
            let huge_pages = context.options.huge_pages;
            let input =
                pipe.try_clone().and_then(|file| InputFile::new(file, huge_pages)).map_err(fail)?;
            limit = context.extent(&input).map_err(fail)?;
            is_cut_short = limit < input.stamp.size;
            let fingerprint = input.fingerprint(limit).map_err(fail)?;
            file = Some((input, fingerprint));
            limit = limit.saturating_sub(source.position);
        }
        // All streams are open at once, so each gets its own budget for decompression windows. Sharing could deadlock.
        let windows = Windows::new(context.options.memory_limit);
        let text = context.decoding.open(source.take(limit), None, &windows);
        let mut text = text.map_err(|error| brc_inquiry::explain(name, &error))?;
        let stamp = file.as_ref().map(|(input, _)| input.stamp);
        let (reading, mut start) = match sniff {
            Some(sniff) => head::examine(index, (name, stamp), &mut text, &|| None, sniff)?,
            None => (Reading::default(), Start::default()),
        };
        let (layout, is_archive) = (reading.layout.clone().map(Arc::new), text.is_archive);
        let sample = context.options.is_saved().then(|| blank_text(name, &reading, &start));
        let first_rows = start.bytes.split_off((reading.skipped_bytes - start.hole) as usize);
        let blocks = Blocks::new(first_rows, (!start.is_whole).then_some(text), layout);
        let (orders, filled) = start_reading(blocks, context.arrival.clone()).map_err(fail)?;
        let most_held = (context.options.memory_limit / 8)
            .clamp(LEAST_BLOCKS * MIN_BLOCK_BYTES, MAX_HELD_BYTES);
        let stream = Stream {
            most_held: 1 << most_held.ilog2(),
            orders,
            ordered: 0,
            filled,
            blocks: VecDeque::new(),
            length: 0,
            end: None,
            is_archive,
            footer_lines: 0,
            file,
        };
        Ok((stream, Opened { reading, stamp, is_cut_short, text: sample.flatten() }))
    }
}

/// The thread is never waited for, as its writer may never write again.
fn start_reading(
    mut blocks: Blocks,
    arrival: Arc<Notify>,
) -> io::Result<(Sender<Buffer>, UnboundedReceiver<Filled>)> {
    let ((orders, buffers), (deliver, filled)) = (channel(), unbounded_channel());
    std::thread::Builder::new().name("brc-stream".into()).spawn(move || {
        // The newest first: if workers keep up it is a recycled buffer, and the others never take memory.
        let mut waiting = Vec::new();
        let mut next = || {
            waiting.extend(buffers.try_iter());
            waiting.pop().or_else(|| buffers.recv().ok())
        };
        while let Some(buffer) = next() {
            let block = blocks.fill(buffer);
            let has_ended = block.end.is_some();
            _ = deliver.send(block);
            arrival.notify_one();
            if has_ended {
                return;
            }
        }
    })?;
    Ok((orders, filled))
}

impl Stream {
    /// So far.
    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn is_complete(&self) -> bool {
        matches!(self.end, Some(Ok(())))
    }

    /// Frees the blocks before `position`.
    pub fn release(&mut self, position: u64) {
        self.blocks.retain(|(span, _)| span.end > position);
    }

    /// Asks the reading thread for more blocks, until those past `merged` are enough for `demand`.
    pub fn order(&mut self, merged: u64, demand: Demand, buffers: &mut Buffers) {
        let bytes = demand
            .range_bytes
            .clamp(MIN_BLOCK_BYTES, self.most_held / LEAST_BLOCKS)
            .next_power_of_two();
        let wanted = demand.ranges.min((self.most_held / bytes) as usize);
        let held = self.blocks.iter().filter(|(span, _)| span.end > merged).count();
        while self.end.is_none() && held + self.ordered < wanted {
            _ = self.orders.send(buffers.take(bytes as usize));
            self.ordered += 1;
        }
    }

    /// Takes in the next block, and says whether there was one.
    pub fn receive(&mut self, buffers: &Buffers) -> bool {
        let Ok(Filled { buffer, length, end, footer_lines }) = self.filled.try_recv() else {
            return false;
        };
        self.footer_lines = footer_lines;
        let block = buffers.lend(buffer, length);
        let span = self.length..self.length + length as u64;
        (self.length, self.end) = (span.end, end);
        self.ordered -= 1;
        self.blocks.push_back((span, block));
        true
    }

    /// Why it broke off, if it did.
    pub fn failure(&self) -> Option<&io::Error> {
        self.end.as_ref()?.as_ref().err()
    }

    pub fn cut(&self, near: u64, layout: Option<&Layout>) -> u64 {
        let holder = self.blocks.iter().find(|(span, _)| span.start < near && near < span.end);
        let (Some((span, block)), Some(layout)) = (holder, layout) else { return near };
        span.start + cut::guess_within(layout, &block.bytes, (near - span.start) as usize) as u64
    }

    pub fn segment(&self, file: u64, bytes: Range<u64>, layout: Option<Arc<Layout>>) -> Segment {
        let part = |(span, block): &(Range<u64>, Block)| {
            let offset =
                |position: u64| (position.clamp(span.start, span.end) - span.start) as usize;
            Some(block.slice(offset(bytes.start)..offset(bytes.end)))
                .filter(|part| !part.bytes.is_empty())
        };
        // Only a range that follows a wrong cut lies in several blocks.
        let block = match &self.blocks.iter().filter_map(part).collect::<Vec<_>>()[..] {
            [part] => part.clone(),
            parts => {
                let parts: Vec<&[u8]> = parts.iter().map(|part| &*part.bytes).collect();
                Block { bytes: parts.concat().into(), shared_at: None }
            }
        };
        let is_last = self.is_complete() && bytes.end == self.length;
        Segment { source: Source::Block(block), file, bytes, is_last, packed: None, layout }
    }

    /// Reads the rest of an archive, since only its end shows whether it is damaged.
    pub fn skip_to_end(&mut self) {
        while self.is_archive && self.end.is_none() {
            _ = self.orders.send(Buffer::Own(vec![0; MIN_BLOCK_BYTES as usize]));
            let Some(Filled { end, .. }) = self.filled.blocking_recv() else { return };
            self.end = end;
        }
    }

    pub fn verify_intact(&self, name: &Path, allow_growth: bool) -> Result<()> {
        if let Some((input, fingerprint)) = &self.file {
            let is_unchanged = input.is_unchanged(&input.stamp, *fingerprint, allow_growth);
            if !is_unchanged.map_err(|error| Error::io(name, error))? {
                return Err(changed(name).into());
            }
        }
        let failure = self.failure().filter(|error| Malformed::within(error).is_none());
        failure.map_or(Ok(()), |error| Err(Error::io(name, error)))
    }
}
