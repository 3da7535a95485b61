//! Makes each cell of a batch a row, whose key is the name of its column. So one small plan describes any input.

use brc_common::plan::Plan;
use brc_common::text::spelling::decode_lossily;
use brc_common::text::{key, trim_blanks};
use brc_common::{Column, Dialect, Layout, NumberFormat, RowDoubt};

use crate::batch::{
    Cells, Fault, Findings, Flaw, Places, ROWS, Records, RowSet, Spans, Texts, Vector,
};
use crate::eval::Evaluator;
use crate::format::{Members, list_members};
use crate::simd::Kernel;
use crate::sink::{Evaluated, Sink};
use crate::table::KeyHasher;
use crate::transform::{Input, Outcome, Transform};

/// An evaluator adapts to how its cells are written, so it is fastest with a column to itself. But each takes room in
/// the cache, so columns beyond this many share evaluators.
const OWN_EVALUATORS: usize = 64;

pub struct Melter {
    /// For each of the layout's places, its key and its evaluator.
    columns: Vec<(Vec<u8>, usize)>,
    members: Members,
    /// Members that wait to fill a batch, with the starts of their records.
    waiting: (Texts, [u32; ROWS + 1]),
    stage: Stage,
}

/// Presents cells to an evaluator as if they were the rows of a batch with one column.
struct Stage {
    /// The first is for members, and for the rows that count the records.
    evaluators: Vec<Evaluator>,
    trims: bool,
    keys: Texts,
    records: Records,
}

impl Melter {
    pub fn new(plan: &Plan, layout: &Layout, kernel: Kernel) -> Box<Self> {
        let keyless = Plan { keys: Vec::new(), ..plan.clone() };
        let of_cells = |numbers: &NumberFormat| Layout {
            encoding: layout.encoding,
            dialect: Dialect { numbers: numbers.clone(), ..Dialect::default() },
            places: vec![Column { index: 0, name: String::new() }; plan.columns.len()],
            ..Layout::default()
        };
        let mut formats = vec![&layout.dialect.numbers];
        let column = |(place, column): (usize, &Column)| {
            let numbers = layout.numbers_in(place);
            let shared = formats.iter().rposition(|&other| other == numbers);
            let evaluator = shared.filter(|_| place >= OWN_EVALUATORS).unwrap_or_else(|| {
                formats.push(numbers);
                formats.len() - 1
            });
            (key_of(column.name.as_bytes()).concat(), evaluator)
        };
        let columns = layout.places.iter().enumerate().map(column).collect();
        let evaluator = |numbers| Evaluator::new(&keyless, &of_cells(numbers), kernel);
        let evaluators = formats.into_iter().map(evaluator).collect();
        Box::new(Self {
            columns,
            members: Members::new(KeyHasher::new(0)),
            waiting: (Texts::default(), [0; _]),
            stage: Stage {
                evaluators,
                trims: !plan.spelling.is_exact,
                keys: Texts::default(),
                records: Records::new(&of_cells(&layout.dialect.numbers)),
            },
        })
    }

    fn add_members(
        &mut self,
        Input { layout, batch, rows, places, .. }: Input,
        sink: &mut dyn Sink,
        findings: &mut Findings,
    ) -> u64 {
        let Self { members, waiting: (cells, offsets), stage, .. } = self;
        let (mut count, mut undecodable) = (0, None);
        let mut flush = |stage: &mut Stage, cells: &mut Texts, offsets: &_, waiting| {
            let places = Places { offsets, ..places };
            let refused = stage.add(0, cells.cells(), RowSet::before(waiting), places, sink);
            undecodable = undecodable.or(refused.first().map(|&(own, _)| offsets[own]));
            cells.clear();
            stage.keys.clear();
        };
        stage.keys.clear();
        for row in rows {
            if let Err(flaw) = list_members(layout, batch.input(row, row + 1), members) {
                findings.add(row, Fault::Record(flaw));
                continue;
            }
            // A column of an envelope has taken the member of its name already.
            let is_column = |name: &[u8]| {
                layout.has_messages() && layout.places.iter().any(|own| own.name.as_bytes() == name)
            };
            for (name, cell) in members.iter().filter(|(name, _)| !is_column(name)) {
                let own = count % ROWS;
                let decoded = (!layout.encoding.keeps(name))
                    .then(|| decode_lossily(name, layout.encoding.single_byte()));
                match key_of(decoded.as_ref().map_or(name, String::as_bytes)) {
                    [[], name] => stage.keys.set(own, name),
                    marked => stage.keys.set(own, &marked.concat()),
                }
                cells.set(own, cell);
                (offsets[own], count) = (places.offsets[row], count + 1);
                if own + 1 == ROWS {
                    flush(stage, cells, offsets, ROWS);
                }
            }
        }
        flush(stage, cells, offsets, count % ROWS);
        let refused = rows.filter(|row| undecodable == Some(places.offsets[row]));
        refused.each(|row| findings.add(row, Fault::Record(Flaw::Undecodable)));
        count as u64
    }
}

impl Transform for Melter {
    fn run(&mut self, input: Input, sink: &mut dyn Sink, findings: &mut Findings) -> Outcome {
        let Input { layout, batch, mut rows, places, .. } = input;
        let mut count = 0;
        if layout.is_open() {
            count = self.add_members(input, sink, findings);
            rows = rows.without(findings.faulty);
        }
        for (place, (key, evaluator)) in self.columns.iter().enumerate() {
            self.stage.name_all(key);
            let refused = self.stage.add(*evaluator, batch.column(place), rows, places, sink);
            for (row, fault) in refused {
                let flaw = match fault {
                    Fault::Record(Flaw::Doubt(RowDoubt::Dots(_))) => {
                        Flaw::Doubt(RowDoubt::Dots(place))
                    }
                    Fault::Record(Flaw::Doubt(RowDoubt::BareAmount(_))) => {
                        Flaw::Doubt(RowDoubt::BareAmount(place))
                    }
                    _ => Flaw::Undecodable,
                };
                findings.add(row, Fault::Record(flaw));
            }
            count += rows.size() as u64;
        }
        self.stage.name_all(b"");
        let no_cells = Cells { spans: &Spans::EMPTY, ..self.waiting.0.cells() };
        self.stage.add(0, no_cells, rows, places, sink);
        Outcome { passed: rows, filtered: RowSet::EMPTY, added_rows: count }
    }
}

fn key_of(name: &[u8]) -> [&[u8]; 2] {
    [if key::needs_mark(name) { b"\0" } else { b"" }, name]
}

impl Stage {
    fn name_all(&mut self, key: &[u8]) {
        self.keys.clear();
        let start = self.keys.arena.push(key);
        self.keys.spans = Spans { starts: [start; _], lengths: [key.len() as u32; _] };
    }

    /// Returns the rows whose cells have a fault.
    fn add(
        &mut self,
        evaluator: usize,
        cells: Cells,
        rows: RowSet,
        places: Places,
        sink: &mut dyn Sink,
    ) -> Vec<(usize, Fault)> {
        let spans = &mut self.records.fields[0].1;
        spans.clone_from(cells.spans);
        let is_padded = |row| cells.head::<1>(row)[0].min(cells.tail::<1>(row, 0)[0]) <= b' ';
        for row in rows.filter(|row| self.trims && cells.length(row) > 0 && is_padded(row)) {
            let (cell, trimmed) = (cells.get(row), trim_blanks(cells.get(row)));
            let before = cell.iter().position(|byte| Some(byte) == trimmed.first()).unwrap_or(0);
            spans.set(row, spans.starts[row] + before as u32, trimmed.len() as u32);
        }
        (self.records.rows, self.records.count) = (rows, rows.end());
        let (batch, evaluator) = (self.records.within(cells), &mut self.evaluators[evaluator]);
        let mut findings = Findings::default();
        let (sound, _) = evaluator.run(batch, rows, &mut findings);
        if !sound.is_empty() {
            let arguments = &evaluator.arguments(batch);
            sink.add(Evaluated {
                rows: sound,
                keys: &[Vector::Texts(self.keys.cells(), sound)],
                arguments,
                places,
            });
        }
        findings.faults
    }
}
