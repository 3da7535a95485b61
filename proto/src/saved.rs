//! The file of a saved state: a head, blocks of partials, a block with the manifest, and where that starts.
//!
//! `docs/state-format.md` has the bytes.

use std::io::{self, Read, Write};
use std::ops::Range;

use brc_common::plan::Plan;
use brc_common::{Misfit, Passage, RangeSummary, Shard};
use brc_engine::aggregate::GroupLayout;
use brc_engine::state::{PARTITIONS, Partial};
use prost::Message;
use xxhash_rust::xxh64::xxh64;

use crate::raw_texts::RawTexts;
use crate::{MAX_MESSAGE_BYTES, v1};

/// What every state starts with.
pub const MAGIC: [u8; 12] = *b"brc state\r\n\0";
pub const VERSION: u32 = 2;
const HEAD_BYTES: u64 = 16;
/// A block's length and its checksum.
const FRAME_BYTES: u64 = 12;
const FOOT_BYTES: u64 = 8;
/// The upper bound on counts of rows, bytes or places. No real count reaches it, and many can be added without
/// overflow.
pub const MOST: u64 = 1 << 56;

pub struct Writer<W> {
    out: W,
    /// The extent and checksum of the blocks of the piece that is being written.
    blocks: v1::Blocks,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        Ok(Self { out, blocks: v1::Blocks { start: HEAD_BYTES, end: HEAD_BYTES, checksum: 0 } })
    }

    /// Takes an encoded message.
    pub fn block(&mut self, message: &[u8]) -> io::Result<()> {
        let length = u32::try_from(message.len()).map_err(io::Error::other)?;
        let checksum = xxh64(message, self.blocks.end);
        self.out.write_all(&[&length.to_le_bytes()[..], &checksum.to_le_bytes()].concat())?;
        self.blocks.end += FRAME_BYTES + u64::from(length);
        self.blocks.checksum = self.blocks.checksum.wrapping_add(checksum);
        self.out.write_all(message)
    }

    /// Writes a partial of `rows` rows as a block, and records it in `sections`. It extends the last section if that is
    /// of the same partition.
    pub fn block_of_section(
        &mut self,
        message: &[u8],
        partition: u32,
        rows: u64,
        sections: &mut Vec<v1::Section>,
    ) -> io::Result<()> {
        let before = self.blocks;
        self.block(message)?;
        let own = v1::Blocks {
            start: before.end,
            end: self.blocks.end,
            checksum: self.blocks.checksum.wrapping_sub(before.checksum),
        };
        let section = v1::Section { partition, blocks: Some(own), rows };
        match sections.last_mut().filter(|last| last.partition == partition) {
            Some(last) => *last = joined(last, &section),
            None => sections.push(section),
        }
        Ok(())
    }

    /// Returns the blocks since the last call.
    pub fn end_piece(&mut self) -> v1::Blocks {
        let next = v1::Blocks { start: self.blocks.end, checksum: 0, ..self.blocks };
        std::mem::replace(&mut self.blocks, next)
    }

    pub fn finish(mut self, manifest: &v1::Manifest) -> io::Result<()> {
        let start = self.blocks.end;
        self.block(&manifest.encode_to_vec())?;
        self.out.write_all(&start.to_le_bytes())?;
        self.out.flush()
    }
}

/// One section that covers two adjacent ones.
fn joined(first: &v1::Section, second: &v1::Section) -> v1::Section {
    let [ours, theirs] = [first, second].map(|own| own.blocks.unwrap_or_default());
    let blocks = v1::Blocks {
        start: ours.start,
        end: theirs.end,
        checksum: ours.checksum.wrapping_add(theirs.checksum),
    };
    v1::Section { blocks: Some(blocks), rows: first.rows.wrapping_add(second.rows), ..*first }
}

/// The sections of some partitions, with those that touch as one.
pub fn sections_of(index: &v1::Index, partitions: Range<usize>) -> Vec<v1::Section> {
    let mut own: Vec<_> = index
        .sections
        .iter()
        .filter(|own| partitions.contains(&(own.partition as usize)))
        .copied()
        .collect();
    own.dedup_by(|next, last| {
        let touches = last.blocks.map(|own| own.end) == next.blocks.map(|own| own.start);
        *last = if touches { joined(last, next) } else { *last };
        touches
    });
    own
}

#[derive(Debug)]
pub enum ReadError {
    Io(io::Error),
    Misfit(Misfit),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<&'static str> for ReadError {
    fn from(damage: &'static str) -> Self {
        Self::Misfit(Misfit::Damaged(damage))
    }
}

/// A manifest that has passed its check.
pub struct Contents {
    /// The version of the file's format. Content from an older version is converted as it is read.
    pub version: u32,
    pub plan: Plan,
    /// Only in version 1.
    pub raw_texts: Option<RawTexts>,
    pub label: v1::Label,
    pub pieces: Vec<Cover>,
    /// Set if the file holds the finished rows of a part instead of groups.
    pub part: Option<v1::Part>,
}

/// What a piece covers.
#[derive(Clone, Default)]
pub struct Cover {
    /// Where its partials lay, if it was read from a file.
    pub blocks: v1::Blocks,
    pub counts: RangeSummary,
    pub texts: Vec<v1::Text>,
    pub places: u64,
    pub shards: Option<v1::Shards>,
    pub heads: Vec<v1::Head>,
    pub index: Option<v1::Index>,
}

impl Cover {
    /// All its blocks.
    pub fn whole_section(&self) -> v1::Section {
        v1::Section { partition: 0, blocks: Some(self.blocks), rows: self.counts.tally.rows }
    }
}

impl From<Cover> for v1::Piece {
    fn from(Cover { blocks, counts, texts, places, shards, heads, index }: Cover) -> Self {
        let counts = Some(v1::RangeSummary::new(0, counts));
        Self { blocks: Some(blocks), counts, texts, places, shards, heads, index }
    }
}

const CUT_SHORT: &str = "it is cut short, or its end was changed";

/// `read` gives some bytes of a file of `size` bytes.
pub fn read_contents<R: Read>(
    size: u64,
    mut read: impl FnMut(Range<u64>) -> io::Result<R>,
) -> Result<Contents, ReadError> {
    let mut head = Vec::new();
    read(0..HEAD_BYTES.min(size))?.read_to_end(&mut head)?;
    let version = head.strip_prefix(&MAGIC).ok_or(ReadError::Misfit(Misfit::NoState))?;
    let version = u32::from_le_bytes(version.try_into().or(Err(CUT_SHORT))?);
    match version {
        0 => return Err("it has no version".into()),
        1..=VERSION => {}
        found => return Err(ReadError::Misfit(Misfit::NewerVersion { found, known: VERSION })),
    }
    let end = size - FOOT_BYTES;
    let start = u64::from_le_bytes(next_bytes(&mut read(end..size)?)?);
    if !(HEAD_BYTES..end).contains(&start) {
        return Err(CUT_SHORT.into());
    }
    let (message, _) =
        next_block(&mut read(start..end)?, start..end).map_err(|fault| match fault {
            ReadError::Misfit(_) => CUT_SHORT.into(),
            other => other,
        })?;
    let mut manifest = v1::Manifest::decode(&*message).or(Err("its manifest cannot be read"))?;
    let raw_texts = (version == 1).then(|| RawTexts::take_from(&mut manifest)).transpose()?;
    let plan = manifest.plan.unwrap_or_default().try_into().or(Err("its plan cannot be used"))?;
    let pieces: Vec<_> = manifest.pieces.into_iter().map(check).collect::<Result<_, _>>()?;
    let mut blocks = pieces.iter().map(|piece| piece.blocks);
    let tile = |at, own: v1::Blocks| (own.start == at && at <= own.end).then_some(own.end);
    if pieces.is_empty()
        || blocks.try_fold(HEAD_BYTES, tile) != Some(start)
        || start + FRAME_BYTES + message.len() as u64 != end
    {
        return Err("it has bytes that its manifest does not list".into());
    }
    Ok(Contents {
        version,
        plan,
        raw_texts,
        label: manifest.label.unwrap_or_default(),
        pieces,
        part: manifest.part,
    })
}

/// A partial of a state, with its keys as today's version would have them.
fn upgraded_partial(contents: &Contents, partial: Partial) -> Result<Partial, ReadError> {
    if contents.version == VERSION {
        return Ok(partial);
    }
    Ok(partial.with_number_keys_in_binary(&contents.plan).ok_or("a key that is no number")?)
}

fn check(
    v1::Piece { blocks, counts, texts, places, shards, heads, index }: v1::Piece,
) -> Result<Cover, ReadError> {
    const IMPOSSIBLE: &str = "its manifest is impossible";
    let counts = RangeSummary::try_from(counts.unwrap_or_default()).or(Err(IMPOSSIBLE))?;
    let is_possible = |text: &v1::Text| {
        let Some(read) = &text.read else { return false };
        let held = text.holders.iter().filter_map(|holder| holder.held.as_ref());
        let prefixes = text.prefixes.iter().chain(&text.last_lines).chain(held);
        let counts = [text.header_bytes, text.header_lines, read.bytes, read.lines];
        counts.into_iter().chain(prefixes.map(|prefix| prefix.bytes)).all(|count| count <= MOST)
            && text.first_place.saturating_add(text.places) <= places
            && read.tail.len() <= Passage::TAIL_BYTES
            && text.whereabouts.is_some() == shards.is_some()
    };
    let are_shards = |own: v1::Shards| {
        own.first <= own.last
            && own.last - own.first < own.count.saturating_sub(1)
            && own.last < own.count
            && own.count <= Shard::MOST
            && own.began.max(own.ended).max(own.limit) <= MOST
    };
    let is_whole = counts.tally.rows.max(counts.tally.filtered_rows).max(places) <= MOST
        && texts.iter().all(is_possible)
        && texts.is_sorted_by_key(|text| text.first_place)
        && shards.is_none_or(are_shards);
    let cover =
        Cover { blocks: blocks.unwrap_or_default(), counts, texts, places, shards, heads, index };
    let is_whole = is_whole
        && cover.index.as_ref().is_none_or(|index| {
            let is_sound =
                |own: &v1::Section| own.blocks.is_some_and(|blocks| blocks.start <= blocks.end);
            let all = sections_of(index, 0..PARTITIONS)
                .into_iter()
                .map(|own| v1::Section { partition: 0, ..own });
            index.sections.iter().all(is_sound) && all.eq([cover.whole_section()])
        });
    Ok(is_whole.then_some(cover).ok_or(IMPOSSIBLE)?)
}

/// Reads the partials of a piece. Trust them only once `read` has returned `None`, which checks the totals.
pub struct Partials<'a, R> {
    stored: R,
    contents: &'a Contents,
    schema: &'a GroupLayout,
    /// What is still to come.
    blocks: v1::Blocks,
    rows: u64,
}

impl<'a, R: Read> Partials<'a, R> {
    /// `stored` has the blocks of `section`, which is of a piece of `contents`.
    pub fn new(
        stored: R,
        contents: &'a Contents,
        section: v1::Section,
        schema: &'a GroupLayout,
    ) -> Self {
        Self {
            stored,
            contents,
            schema,
            blocks: section.blocks.unwrap_or_default(),
            rows: section.rows,
        }
    }

    pub fn read(&mut self) -> Result<Option<Partial>, ReadError> {
        const UNLISTED: &str = "its groups are not those that its manifest lists";
        const UNREADABLE: &str = "its groups cannot be read";
        let v1::Blocks { start, end, checksum } = self.blocks;
        if start == end {
            return if (checksum, self.rows) == (0, 0) { Ok(None) } else { Err(UNLISTED.into()) };
        }
        let most = end.min(start + MAX_MESSAGE_BYTES as u64);
        let (message, own) = next_block(&mut self.stored, start..most)?;
        self.blocks.start += FRAME_BYTES + message.len() as u64;
        self.blocks.checksum = checksum.wrapping_sub(own);
        let decoded = v1::Partial::decode(&*message).or(Err(UNREADABLE))?;
        let checked = decoded.into_partial(self.schema).or(Err(UNREADABLE))?;
        let partial = upgraded_partial(self.contents, checked)?;
        self.rows = partial.row_counts().try_fold(self.rows, u64::checked_sub).ok_or(UNLISTED)?;
        Ok(Some(match &self.contents.raw_texts {
            Some(raw_texts) => raw_texts.decode(partial, self.schema),
            None => partial,
        }))
    }
}

/// The next block of a finished part, which has whole records. `left` is what is still to come.
pub fn next_rows(
    stored: &mut impl Read,
    left: &mut v1::Blocks,
) -> Result<Option<Vec<u8>>, ReadError> {
    if left.start == left.end {
        return if left.checksum == 0 {
            Ok(None)
        } else {
            Err("its rows are not those that its manifest lists".into())
        };
    }
    let (block, checksum) = next_block(stored, left.start..left.end)?;
    left.start += FRAME_BYTES + block.len() as u64;
    left.checksum = left.checksum.wrapping_sub(checksum);
    Ok(Some(block))
}

/// The message of the block at the start of `room`, and its checksum.
fn next_block(stored: &mut impl Read, room: Range<u64>) -> Result<(Vec<u8>, u64), ReadError> {
    const MISMATCH: &str = "a checksum does not match";
    let room_for_message = (room.end - room.start).checked_sub(FRAME_BYTES).ok_or(MISMATCH)?;
    let length = u32::from_le_bytes(next_bytes(stored)?);
    let checksum = u64::from_le_bytes(next_bytes(stored)?);
    if u64::from(length) > room_for_message {
        return Err(MISMATCH.into());
    }
    let mut message = vec![0; length as usize];
    stored.read_exact(&mut message)?;
    if xxh64(&message, room.start) == checksum {
        Ok((message, checksum))
    } else {
        Err(MISMATCH.into())
    }
}

fn next_bytes<const N: usize>(stored: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stored.read_exact(&mut bytes).map(|()| bytes)
}
