//! Gives the chosen reading a place for each column that is wanted, and gathers what the run must know of those.

use std::collections::HashSet;

use brc_common::question::{Columns, Question};
use brc_common::{Column, Doubt, Guess, Hints, Layout, Result};

use super::choice::{Answering, Chosen, proves_header};
use crate::format::record::Record;
use crate::format::sniff::cells::may_be_value;
use crate::format::sniff::evidence::Evidence;
use crate::format::sniff::head::{DoubtfulRows, Head, Reading, Sniffed};
use crate::format::sniff::outside::{self, PathColumns};
use crate::format::sniff::sample::Sample;
use crate::format::sniff::spelled::Spelled;
use crate::format::sniff::table::{Table, TableSchema, settle_total, spell_columns};

pub fn lay_out(
    head: &Head,
    schema: &TableSchema,
    chosen: Chosen,
    question: &Question,
    hints: &Hints,
    from_path: &PathColumns,
) -> Result<Sniffed> {
    let mut guesses = schema.guesses.clone();
    let Chosen::Table(chosen) = chosen else {
        let reading = Reading { skipped_bytes: schema.length as u64, ..Reading::default() };
        return Ok(Sniffed { reading, guesses, ..Sniffed::default() });
    };
    let Answering { table, selection } = *chosen;
    let (sample, data) = (&schema.head, table.data(&schema.head));
    let mut layout = table.layout.clone();
    let header_line = table.header.as_ref().map(|row| sample.line(row.bytes.start));
    guesses.extend(table.guesses.iter().cloned());
    let is_header_guessed = hints.has_header.is_none()
        && !(hints.names.is_empty() && proves_header(question, &table))
        && !question.wants_all;
    guesses.extend(header_line.filter(|_| is_header_guessed).map(Guess::Header));

    layout.places = selection.columns().cloned().collect();
    if question.wants_all {
        layout.places = all_columns(&table.columns, layout.columns);
    }
    layout.constants = outside::constants(&layout.places, from_path, Column::is_outside);

    let total;
    (layout.totals, total) = settle_total(head, &data, &layout, hints)?;
    guesses.extend(total);
    let numbers = spell_places(&data, &mut layout, hints);

    let rows = |visit: &mut dyn FnMut(&Record) -> bool| {
        data.visit_rows(&layout, |_, record| visit(record))
    };
    let evidence = Evidence::gather(&rows, &layout, question.time_format.as_ref());
    let origins = outside::origins(&rows, &layout, head.name);
    let doubtful_rows = doubtful_rows(&table, &data, &layout);
    let reading = Reading {
        layout: Some(layout),
        skipped_bytes: table.start as u64,
        skipped_lines: sample.line(table.start) - 1,
    };
    Ok(Sniffed {
        reading,
        header: table.columns.header().to_vec(),
        header_line,
        selection,
        guesses,
        evidence,
        numbers,
        doubtful_rows,
        origins,
        names: None,
    })
}

/// Gives the layout each place's own spelling of numbers.
fn spell_places(data: &Sample, layout: &mut Layout, hints: &Hints) -> Vec<Spelled> {
    let indexes: Vec<usize> = layout.places.iter().map(|column| column.index).collect();
    let mut spelled = spell_columns(data, layout, &indexes, hints);
    for (place, own) in spelled.iter_mut().enumerate() {
        if layout.places[place].is_outside() {
            *own = Spelled { format: layout.dialect.numbers.clone(), ..Spelled::default() };
        }
        if own.format != layout.dialect.numbers {
            layout.formats.push((place, own.format.clone()));
        }
    }
    spelled
}

fn doubtful_rows(table: &Table, data: &Sample, layout: &Layout) -> Option<DoubtfulRows> {
    let first = table.doubtful_rows.first()?;
    let record = data.fields(first);
    let has_word =
        |&place: &usize| !may_be_value(record.cell(layout, place), &data.dialect.numbers);
    let above =
        data.rows(table.top.bytes.start).take_while(|row| row.bytes.start < table.start).count();
    Some(DoubtfulRows {
        line: data.line(first.bytes.start),
        doubt: Doubt::UnderHeader {
            row: data.text_of(first).trim_ascii_end().into(),
            header_rows: [above.max(1) + table.doubtful_rows.len(), above.max(1)],
        },
        places_of_words: (0..layout.places.len()).filter(has_word).collect(),
    })
}

/// All columns, with unique names: a second `id` in column 3 becomes `id #3`.
fn all_columns(columns: &Columns, width: usize) -> Vec<Column> {
    let mut seen = HashSet::new();
    let column = |index| {
        let mut name = columns.name(index);
        while !seen.insert(name.clone()) {
            name = format!("{name} #{}", index + 1);
        }
        Column { index, name }
    };
    (0..width).map(column).collect()
}
