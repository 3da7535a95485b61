//! Turns row numbers into text.

use std::ops::Range;

use super::MAX_TENTHS;
use super::keys::{Key, Keys};
use super::noise::Noise;
use super::random::{Random, scale};

/// Names up to this long are copied at this fixed size, which needs no call to `memcpy`.
const NAME_COPY: usize = 32;
/// Room for `-99.9\n`.
const VALUE_COPY: usize = 8;
const DRAWS_PER_ROW: u64 = 2;
/// Keys are looked up for a batch of rows at once, so that the cache misses of a large table overlap.
const BATCH_ROWS: usize = 64;
/// A prime above any number of keys, so that stepping by it visits each key once.
const ROLL_CALL_STEP: u128 = (1 << 61) - 1;

/// A reusable buffer of whole rows.
#[derive(Default)]
pub struct Chunk {
    buffer: Vec<u8>,
    filled: usize,
}

impl Chunk {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }
}

pub struct Rows {
    keys: Keys,
    seed: u64,
    noise: Noise,
    /// Each value's text and newline, and their length, from -99.9 up.
    values: Vec<([u8; VALUE_COPY], u8)>,
    longest: usize,
}

impl Rows {
    pub fn new(mut keys: Keys, seed: u64) -> Rows {
        keys.text.extend_from_slice(&[0; NAME_COPY]);
        let longest =
            keys.list.iter().map(|key| key.length as usize).max().unwrap_or(0) + VALUE_COPY;
        let values = (-MAX_TENTHS..=MAX_TENTHS).map(spell_value).collect();
        Rows { keys, seed, noise: Noise::new(), values, longest }
    }

    /// No row takes more bytes than this.
    pub fn longest(&self) -> usize {
        self.longest
    }

    pub fn render(&self, rows: Range<u64>, chunk: &mut Chunk) {
        chunk.buffer.resize((rows.end - rows.start) as usize * self.longest + NAME_COPY, 0);
        let mut random = Random::at(self.seed, rows.start.wrapping_mul(DRAWS_PER_ROW));
        let mut batch = [(Key::default(), 0); BATCH_ROWS];
        let mut filled = 0;
        for first in rows.clone().step_by(BATCH_ROWS) {
            let batch = &mut batch[..(rows.end - first).min(BATCH_ROWS as u64) as usize];
            for (slot, row) in batch.iter_mut().zip(first..rows.end) {
                *slot = (self.key_of(row, random.draw()), random.draw() as u32);
            }
            for &(key, noise_draw) in &*batch {
                filled += self.write_row(key, noise_draw, &mut chunk.buffer[filled..]);
            }
        }
        chunk.filled = filled;
    }

    /// The first rows name every key once, so that chance leaves none out.
    fn key_of(&self, row: u64, draw: u64) -> Key {
        let count = self.keys.list.len();
        if row < count as u64 {
            self.keys.list[(u128::from(row) * ROLL_CALL_STEP % count as u128) as usize]
        } else {
            self.keys.list[scale(draw, count)]
        }
    }

    /// Returns the row's length. What it scribbles beyond that, the next row overwrites.
    fn write_row(&self, key: Key, noise_draw: u32, out: &mut [u8]) -> usize {
        let (name, name_length) = (&self.keys.text[key.start..], key.length as usize);
        out[..NAME_COPY].copy_from_slice(&name[..NAME_COPY]);
        if name_length > NAME_COPY {
            out[NAME_COPY..name_length].copy_from_slice(&name[NAME_COPY..name_length]);
        }
        let tenths =
            (key.mean_tenths + self.noise.tenths(noise_draw)).clamp(-MAX_TENTHS, MAX_TENTHS);
        let (value, value_length) = &self.values[(tenths + MAX_TENTHS) as usize];
        out[name_length..][..VALUE_COPY].copy_from_slice(value);
        name_length + usize::from(*value_length)
    }
}

fn spell_value(tenths: i16) -> ([u8; VALUE_COPY], u8) {
    let text = format!(
        "{}{}.{}\n",
        if tenths < 0 { "-" } else { "" },
        tenths.abs() / 10,
        tenths.abs() % 10
    );
    let mut padded = [0; VALUE_COPY];
    padded[..text.len()].copy_from_slice(text.as_bytes());
    (padded, text.len() as u8)
}
