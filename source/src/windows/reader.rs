//! Windows on text that can only be read from its start to its end.

use std::io::{self, Read};

use crate::decode::{self, Malformed};

use super::{Buffer, Window};

/// Shows `consume` all of `text`. Malformed text ends it, but only after the text before it was shown.
pub fn feed<E: From<io::Error>>(
    text: &mut dyn Read,
    buffer: &mut Buffer,
    consume: impl FnMut(Window) -> Result<usize, E>,
) -> Result<(), E> {
    feed_part(text, buffer, |window| Ok(window.bytes.len()), consume)
}

/// Like `feed`, but `shown` says how many bytes of each window `consume` may see. The rest is held back for the next
/// window, or dropped if there is none.
pub fn feed_part<E: From<io::Error>>(
    text: &mut dyn Read,
    buffer: &mut Buffer,
    mut shown: impl FnMut(Window) -> io::Result<usize>,
    mut consume: impl FnMut(Window) -> Result<usize, E>,
) -> Result<(), E> {
    let mut filled = 0;
    loop {
        let room = buffer.after(filled);
        let has_ended = match decode::fill(text, room, &mut filled) {
            Err(error) if Malformed::within(&error).is_none() => return Err(error.into()),
            has_ended => has_ended,
        };
        let is_last = matches!(has_ended, Ok(true));
        let length = if has_ended.is_ok() {
            shown(Window { bytes: &room[..filled], is_last })?
        } else {
            filled
        };
        let taken = consume(Window { bytes: &room[..length], is_last })?;
        if has_ended? {
            return Ok(());
        }
        room.copy_within(taken..filled, 0);
        filled -= taken;
    }
}
