//! Where the progress bar is drawn.

use std::io::{self, Write, stderr};

use indicatif::TermLike;

/// Standard error, reported as a little narrower than it is. That leaves room for the `^C` that a terminal echoes,
/// which would otherwise wrap the cursor to the next line and leave the bar on the screen.
#[derive(Debug)]
pub struct Line;

impl TermLike for Line {
    fn width(&self) -> u16 {
        terminal_size::terminal_size_of(stderr())
            .map_or(80, |(width, _)| width.0)
            .saturating_sub(4)
            .max(1)
    }

    fn move_cursor_up(&self, lines: usize) -> io::Result<()> {
        self.write_str(&"\x1b[A".repeat(lines))
    }

    fn move_cursor_down(&self, lines: usize) -> io::Result<()> {
        self.write_str(&"\x1b[B".repeat(lines))
    }

    fn move_cursor_right(&self, cells: usize) -> io::Result<()> {
        self.write_str(&"\x1b[C".repeat(cells))
    }

    fn move_cursor_left(&self, cells: usize) -> io::Result<()> {
        self.write_str(&"\x1b[D".repeat(cells))
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        writeln!(stderr(), "{text}")
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        stderr().write_all(text.as_bytes())
    }

    fn clear_line(&self) -> io::Result<()> {
        self.write_str("\r\x1b[2K")
    }

    fn flush(&self) -> io::Result<()> {
        Ok(())
    }
}
