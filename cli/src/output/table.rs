//! Aligned columns. Rows are measured, then written in batches, so no table is held in memory.
//!
//! On a terminal, long texts are shortened until the table fits. If that is not enough, it goes on in further blocks,
//! which each have the keys again.

use std::io::{self, Write};

use brc_coordinator::answer::{Answer, Cell};

use super::batches::{for_each_cell, write_batches};
use super::report::Report;
use super::shown::{show, show_within};

/// Where there is no terminal, a longer cell sticks out, and does not widen every other row.
const WIDEST_COLUMN: usize = 80;
/// A text keeps so much, if a further block can give it that.
const READABLE: usize = 16;
pub const GAP: usize = 2;

#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// That of its widest cell that cannot be shortened.
    pub least: usize,
    pub full: usize,
}

/// Some columns, each with its width.
pub struct Block<'a> {
    pub report: &'a Report,
    pub widths: Vec<(usize, usize)>,
    pub shortens: bool,
}

pub fn write(
    out: &mut impl Write,
    report: &Report,
    answer: &Answer,
    room: Option<usize>,
) -> io::Result<()> {
    let extents = measure(report, answer, |_, _| {})?;
    let blocks = match room {
        None => vec![extents.iter().map(|own| own.full.min(WIDEST_COLUMN)).enumerate().collect()],
        Some(room) => split(report, &extents, room)
            .iter()
            .map(|columns| fit(columns, &extents, room))
            .collect(),
    };
    for (index, widths) in blocks.into_iter().enumerate() {
        out.write_all(if index > 0 { b"\n" } else { b"" })?;
        Block { report, widths, shortens: room.is_some() }.write(out, answer, |_, _| {})?;
    }
    Ok(())
}

/// `see` is shown every cell on the way.
pub fn measure(
    report: &Report,
    answer: &Answer,
    mut see: impl FnMut(usize, Cell),
) -> io::Result<Vec<Extent>> {
    let (mut extents, mut shown) = (vec![Extent::default(); report.columns.len()], String::new());
    let mut measure = |column: usize, cell: Cell, is_name: bool| {
        let (Extent { least, full }, width) = (&mut extents[column], show(cell, &mut shown));
        let may_shorten =
            matches!(cell, Cell::Text(_)) && (is_name || !report.columns[column].is_number());
        (*least, *full) =
            (if may_shorten { width.min(1) } else { width }.max(*least), width.max(*full));
    };
    report.header_cells().for_each(|(column, cell)| measure(column, cell, true));
    for_each_cell(answer, |column, cell| {
        measure(column, cell, false);
        see(column, cell);
    })?;
    Ok(extents)
}

fn width_of(widths: impl Iterator<Item = usize>) -> usize {
    widths.map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
}

/// The columns of each block.
fn split(report: &Report, extents: &[Extent], room: usize) -> Vec<Vec<usize>> {
    let needs = |&column: &usize| match extents[column] {
        Extent { full, .. } if report.columns[column].is_number() => full,
        Extent { least, full } => full.min(READABLE).max(least),
    };
    let all: Vec<usize> = (0..extents.len()).collect();
    if width_of(all.iter().map(needs)) <= room {
        return vec![all];
    }
    let (mut keys, mut others): (Vec<_>, Vec<_>) =
        all.iter().partition(|&&own| !report.columns[own].is_statistic);
    if others.is_empty() || 4 * width_of(keys.iter().map(needs)) > 3 * room {
        // The rows of all blocks are still in one order.
        keys.truncate(1);
        others = all.into_iter().filter(|column| !keys.contains(column)).collect();
    }
    let mut blocks = vec![keys.clone()];
    for column in others {
        match blocks.last_mut() {
            Some(last)
                if *last == keys || width_of(last.iter().chain([&column]).map(needs)) <= room =>
            {
                last.push(column)
            }
            _ => blocks.push([&keys[..], &[column]].concat()),
        }
    }
    blocks
}

/// Shortens the widest of some columns until they fit, or none can be shorter.
pub fn fit(columns: &[usize], extents: &[Extent], room: usize) -> Vec<(usize, usize)> {
    let within = |most: usize| {
        columns.iter().map(move |&column| extents[column].full.min(most).max(extents[column].least))
    };
    let most = (1..=room).rfind(|&most| width_of(within(most)) <= room).unwrap_or(1);
    columns.iter().copied().zip(within(most)).collect()
}

impl Block<'_> {
    /// `end_row` may add to each row but the header.
    pub fn write(
        &self,
        out: &mut impl Write,
        answer: &Answer,
        end_row: impl Fn(&[Cell], &mut String) + Sync,
    ) -> io::Result<()> {
        let (mut header, names) = (String::new(), self.report.header_cells().map(|(_, cell)| cell));
        self.write_row(&names.collect::<Vec<_>>(), &mut header, &mut String::new());
        writeln!(out, "{}", header.trim_end_matches(' '))?;
        write_batches(out, answer, |batch| {
            let (mut text, mut shown, mut row) = Default::default();
            let row: &mut Vec<Cell> = &mut row;
            batch.for_each_cell(|column, cell| {
                row.push(cell);
                if self.report.is_last(column) {
                    self.write_row(row, &mut text, &mut shown);
                    end_row(row, &mut text);
                    text.truncate(text.trim_end_matches(' ').len());
                    text.push('\n');
                    row.clear();
                }
            });
            text.into_bytes()
        })
        .map(drop)
    }

    fn write_row(&self, row: &[Cell], text: &mut String, shown: &mut String) {
        let blanks = |count| std::iter::repeat_n(' ', count);
        for &(column, width) in &self.widths {
            let room = if self.shortens { width } else { usize::MAX };
            let padding = width.saturating_sub(show_within(row[column], room, shown));
            let before = if self.report.columns[column].is_number() { padding } else { 0 };
            text.extend(blanks(before));
            text.push_str(shown);
            text.extend(blanks(padding - before + GAP));
        }
    }
}
