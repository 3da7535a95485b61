//! Random logs, and checks that the kernels read them as the references do.

mod envelopes;
mod json;
mod lines;
mod logfmt;

use brc_common::grammar::{Envelope, Grammar, ValueEnd};
use brc_common::{Column, Dialect, Layout};
pub use json::check_against_library;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::fenced::Fenced;
use crate::batch::{Fault, Findings, Flaw};
use crate::format::{Reader, format_of};
use crate::simd::Kernel;

#[derive(Clone, Copy, Debug)]
pub enum Family {
    Json,
    Logfmt,
    Lines,
    Envelopes,
}

/// What a record comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Read {
    Nothing,
    /// `None` where it lacks a field.
    Cells(Vec<Option<String>>),
    Bad(Fault),
}

impl Family {
    pub fn layout(self, seed: u64) -> Layout {
        let random = &mut SmallRng::seed_from_u64(seed);
        let mut envelope = Envelope::None;
        let (grammar, mut names) = match self {
            Self::Json => (Grammar::Json { is_array: random.random_ratio(1, 4) }, json::paths()),
            Self::Logfmt => {
                let ends = [None, None, Some(ValueEnd::Blank), Some(ValueEnd::NextPair)];
                (Grammar::Logfmt(pick(random, &ends)), logfmt::names())
            }
            Self::Lines => lines::grammar(random),
            Self::Envelopes => {
                let (grammar, names);
                (envelope, grammar, names) = envelopes::grammar(random);
                (grammar, names)
            }
        };
        let share = random.random_range(1..4);
        names.retain(|_| random.random_ratio(share, 6));
        let is_w3c = matches!(grammar, Grammar::W3c(_));
        let comment = (is_w3c || random.random_ratio(1, 5)).then_some(b'#');
        let layout = Layout {
            grammar,
            envelope,
            dialect: Dialect { comment, ..Dialect::default() },
            columns: names.len(),
            places: names
                .into_iter()
                .enumerate()
                .map(|(index, name)| Column { index, name })
                .collect(),
            ..Layout::default()
        };
        assert_eq!(layout.check(), Ok(()));
        layout
    }

    /// A line that is well-formed, without its end. If it `is_odd`, it may be one that only the reference reads, or that is
    /// in doubt: JSON that names one path twice, logfmt with blanks in a value, or an agent with a bare quote.
    pub fn line(self, random: &mut SmallRng, layout: &Layout, is_odd: bool) -> String {
        match self {
            Self::Json => json::line(random, is_odd),
            Self::Logfmt => logfmt::line(random, is_odd),
            Self::Lines => lines::line(random, layout, is_odd),
            Self::Envelopes => envelopes::record(random, &layout.envelope, is_odd),
        }
    }

    /// Lines of which some are cut, changed or run together.
    pub fn damaged(self, random: &mut SmallRng, layout: &Layout, lines: usize) -> Vec<u8> {
        const MARKS: &[u8] = b"\"\"\\{}[]:, =\t\r#-.0e?\xef'();|&/\0";
        let mut text = Vec::new();
        for _ in 0..lines {
            let mut line = self.line(random, layout, true).into_bytes();
            let (at, mark) = (random.random_range(0..line.len().max(1)), pick(random, MARKS));
            match random.random_range(0..16) {
                0 => line.truncate(at),
                1 | 2 => line.insert(at, mark),
                3 | 4 if at < line.len() => line[at] = mark,
                5 if at < line.len() => _ = line.remove(at),
                6 => line.push(mark),
                _ => {}
            }
            text.extend(line);
            text.extend(
                ["\n", "\n", "\n", "\n", "\n", "\n", "\r\n", "\n\n", ""][random.random_range(0..9)]
                    .bytes(),
            );
        }
        text
    }
}

fn pick<T: Copy>(random: &mut SmallRng, items: &[T]) -> T {
    items[random.random_range(0..items.len())]
}

/// Reads `data` in windows that grow by `step` bytes. Also counts the rows that the reference took.
pub fn read_log(layout: &Layout, kernel: Kernel, data: &[u8], step: usize) -> (Vec<Read>, usize) {
    let (mut reader, mut records, mut by_reference) =
        (Reader::new(layout, format_of(layout)), Vec::new(), 0);
    let (mut at, mut end) = (0, data.len().min(step));
    while at < data.len() {
        let mut findings = Findings::default();
        let batch = reader.read(kernel, &data[..end], at, end == data.len(), &mut findings);
        for row in 0..batch.starts().len() - 1 {
            let cell = |column: usize| {
                batch
                    .having(column)
                    .contains(row)
                    .then(|| batch.column(column).get(row).escape_ascii().to_string())
            };
            records.push(match findings.faults.iter().find(|(own, _)| *own == row) {
                Some((_, fault)) => Read::Bad(fault.clone()),
                None if batch.rows().contains(row) => {
                    Read::Cells((0..layout.places.len()).map(cell).collect())
                }
                None => Read::Nothing,
            });
        }
        by_reference += findings.by_reference.size();
        match batch.whole_input().len() {
            0 if end == data.len() => break,
            0 => end = data.len().min(end.saturating_add(step)),
            taken => at += taken,
        }
    }
    (records, by_reference)
}

/// Panics unless every kernel of this CPU reads `data` as the reference does.
pub fn check_log(layout: &Layout, data: &[u8], step: usize) {
    let data = Fenced::new(data, step.is_multiple_of(2));
    let read = |kernel, step| {
        let (mut records, _) = read_log(layout, kernel, data.bytes(), step);
        // Where a window ends among the blanks between documents, the rest of them is a record of its own.
        records.retain(|own| {
            *own != Read::Nothing || !matches!(layout.envelope, Envelope::Documents(_))
        });
        records
    };
    let want = read(Kernel::Scalar, usize::MAX);
    for kernel in Kernel::available() {
        let mut got = read(kernel, step);
        // For the same reason, an open array may show in those blanks, and not in the last element before them.
        let is_unclosed = want.last() == Some(&Read::Bad(Fault::Record(Flaw::UnclosedArray)));
        if is_unclosed && got.len() == want.len() + 1 {
            got.remove(want.len() - 1);
        }
        let lines = data.bytes().split(|&byte| byte == b'\n').chain(std::iter::repeat(&[][..]));
        for ((got, want), line) in got.iter().zip(&want).zip(lines) {
            assert_eq!(got, want, "{} kernel, {}, {layout:?}", kernel.kind(), line.escape_ascii());
        }
        assert_eq!(got.len(), want.len());
    }
}

/// The first bytes pick the layout and the windows. The rest is a line, which is read among others.
pub fn fuzz_log(family: Family, input: &[u8]) {
    let [seed, window, line @ ..] = input else { return };
    let layout = family.layout((*seed).into());
    let padding = "x".repeat((*window % 64).into()) + "\n";
    let data = [padding.as_bytes(), line, b"\n", line, b"\n", &[b' '; 64], b"\n", line].concat();
    check_log(&layout, &data, if *window < 128 { 7 + usize::from(*window) } else { usize::MAX });
    if let (Family::Json, Grammar::Json { is_array: false }, Ok(line)) =
        (family, &layout.grammar, str::from_utf8(line))
    {
        check_against_library(&layout, line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAMILIES: [Family; 4] = [Family::Json, Family::Logfmt, Family::Lines, Family::Envelopes];

    #[test]
    fn kernels_agree_with_the_references_on_damaged_logs() {
        for (family, seed) in
            FAMILIES.into_iter().flat_map(|family| (0..200).map(move |seed| (family, seed)))
        {
            let (layout, random) = (family.layout(seed), &mut SmallRng::seed_from_u64(seed));
            let data = family.damaged(random, &layout, if seed % 20 == 0 { 600 } else { 60 });
            check_log(
                &layout,
                &data,
                if seed % 3 == 0 { random.random_range(50..900) } else { usize::MAX },
            );
        }
    }

    #[test]
    fn lines_that_are_well_formed_stay_on_the_kernels() {
        for (family, seed) in
            FAMILIES.into_iter().flat_map(|family| (0..30).map(move |seed| (family, seed)))
        {
            let (layout, random) = (family.layout(seed), &mut SmallRng::seed_from_u64(seed));
            let data: String =
                (0..100).map(|_| family.line(random, &layout, false) + "\n").collect();
            let (records, by_reference) =
                read_log(&layout, Kernel::fastest(), data.as_bytes(), usize::MAX);
            // Only the end of the text shows where the last record of an envelope ends.
            let last = usize::from(layout.envelope != Envelope::None);
            assert_eq!(records.len(), 100, "{family:?} {seed}");
            assert!(
                records[last..100 - last].iter().all(|record| matches!(record, Read::Cells(_))),
                "{family:?} {seed} {records:?}"
            );
            assert!(by_reference <= last, "{family:?} {seed}");
        }
    }

    #[test]
    fn json_is_read_as_a_library_reads_it() {
        for seed in 0..100 {
            let (layout, random) = (Family::Json.layout(seed), &mut SmallRng::seed_from_u64(seed));
            for _ in 0..30 {
                let line = json::line(random, true);
                assert!(check_against_library(&layout, &line), "{line}");
                let cut = &line.trim_end().as_bytes()
                    [..random.random_range(line.find('{').unwrap() + 1..line.trim_end().len())];
                let (records, _) =
                    read_log(&layout, Kernel::fastest(), &[cut, b"\n"].concat(), usize::MAX);
                assert!(matches!(records[..], [Read::Bad(_)]), "{}", cut.escape_ascii());
            }
        }
    }
}
