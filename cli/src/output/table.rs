//! Aligned columns. Rows are measured, then written in batches, so no table is held in memory.
//!
//! On a terminal, long texts are shortened until the table fits. If that is not enough, it goes on in further blocks,
//! which each have the keys again.

use std::io::{self, Write};

use brc_common::table::{Batch, Cell};

use super::batches::{map_batches, write_batches};
use super::printer::Printer;
use super::shown::Shown;

/// Where there is no terminal, a longer cell sticks out, and does not widen every other row.
const WIDEST_COLUMN: usize = 80;
/// A text column is not shortened below this width if moving it to a further block avoids that.
const READABLE: usize = 16;
pub const GAP: usize = 2;

#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// The width of the column's widest cell that cannot be shortened.
    pub least: usize,
    pub full: usize,
}

impl Extent {
    /// The extent of a single cell.
    fn new(width: usize, may_shorten: bool) -> Self {
        Self { least: if may_shorten { width.min(1) } else { width }, full: width }
    }

    fn widen(&mut self, other: Self) {
        (self.least, self.full) = (self.least.max(other.least), self.full.max(other.full));
    }
}

/// Some columns, each with its width.
pub struct Block<'a> {
    pub printer: &'a Printer<'a>,
    pub widths: Vec<(usize, usize)>,
    pub shortens: bool,
}

pub fn write(out: &mut impl Write, printer: &Printer, room: Option<usize>) -> io::Result<()> {
    let extents = measure(printer)?;
    let blocks = match room {
        None => vec![extents.iter().map(|own| own.full.min(WIDEST_COLUMN)).enumerate().collect()],
        Some(room) => split(printer, &extents, room)
            .iter()
            .map(|columns| fit(columns, &extents, room))
            .collect(),
    };
    for (index, widths) in blocks.into_iter().enumerate() {
        out.write_all(if index > 0 { b"\n" } else { b"" })?;
        Block { printer, widths, shortens: room.is_some() }.write(out, |_, _| {})?;
    }
    Ok(())
}

/// Finds how wide each column is, with its name.
pub fn measure(printer: &Printer) -> io::Result<Vec<Extent>> {
    let mut shown = Shown::new(printer);
    let of_name = |(column, name)| Extent::new(shown.whole(column, name), true);
    let mut extents: Vec<_> = printer.header_cells().map(of_name).collect();
    let of_batch = |batch: &Batch| {
        let (mut extents, mut shown) =
            (vec![Extent::default(); printer.columns.len()], Shown::new(printer));
        batch.for_each_cell(|column, cell| {
            let may_shorten =
                shown.may_shorten(column, cell) && !printer.columns[column].is_number();
            extents[column].widen(Extent::new(shown.whole(column, cell), may_shorten));
        });
        extents
    };
    map_batches(printer, of_batch, |of_batch| {
        extents.iter_mut().zip(of_batch).for_each(|(extent, other)| extent.widen(other));
        Ok(())
    })?;
    Ok(extents)
}

fn width_of(widths: impl Iterator<Item = usize>) -> usize {
    widths.map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
}

/// The columns of each block.
fn split(printer: &Printer, extents: &[Extent], room: usize) -> Vec<Vec<usize>> {
    let needs = |&column: &usize| match extents[column] {
        Extent { full, .. } if printer.columns[column].is_number() => full,
        Extent { least, full } => full.min(READABLE).max(least),
    };
    let all: Vec<usize> = (0..extents.len()).collect();
    if width_of(all.iter().map(needs)) <= room {
        return vec![all];
    }
    let (mut keys, mut others): (Vec<_>, Vec<_>) =
        all.iter().partition(|&&own| !printer.columns[own].is_statistic);
    if others.is_empty() || 4 * width_of(keys.iter().map(needs)) > 3 * room {
        // Repeat only the first key. Every block has its rows in the same order, so they still match up.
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
        end_row: impl Fn(&[Cell], &mut String) + Sync,
    ) -> io::Result<()> {
        let (mut header, names) =
            (String::new(), self.printer.header_cells().map(|(_, cell)| cell));
        self.write_row(&names.collect::<Vec<_>>(), &mut header, &mut Shown::new(self.printer));
        writeln!(out, "{}", header.trim_end_matches(' '))?;
        write_batches(out, self.printer, |batch| {
            let (mut text, mut shown, row) =
                (String::new(), Shown::new(self.printer), &mut Vec::new());
            batch.for_each_cell(|column, cell| {
                row.push(cell);
                if self.printer.is_last(column) {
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

    fn write_row(&self, row: &[Cell], text: &mut String, shown: &mut Shown) {
        let blanks = |count| std::iter::repeat_n(' ', count);
        for &(column, width) in &self.widths {
            let room = if self.shortens { width } else { usize::MAX };
            let padding = width.saturating_sub(shown.within(column, row[column], room));
            let before = if self.printer.columns[column].is_number() { padding } else { 0 };
            text.extend(blanks(before));
            text.push_str(&shown.text);
            text.extend(blanks(padding - before + GAP));
        }
    }
}
