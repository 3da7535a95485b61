use brc_common::Layout;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::simd::{CHUNK, Kernel, Routine};

struct Commas;

impl Marker for Commas {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Option<Marks> {
        let row_ends = simd.matches(chunk, b'\n');
        Some(Marks { all: row_ends | simd.matches(chunk, b','), row_ends, doubts: 0 })
    }
}

struct Scan<'a>(&'a mut Grid, &'a [u8], &'a mut Records);

impl Routine for Scan<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (Self(grid, text, records), dialect) = (self, &Dialect::default());
        let usable = grid.start(simd, dialect, text, records);
        grid.mark(simd, &mut Commas, usable);
        grid.finish(simd, dialect, text, records);
    }
}

/// Those with vectors, and one that must list all marks, as NEON does.
fn kernels() -> impl Iterator<Item = Kernel> {
    let slow = [
        #[cfg(target_arch = "x86_64")]
        crate::simd::Avx2::detect().map(|simd| Kernel::Avx2(simd.without_fast_pext())),
        #[cfg(target_arch = "aarch64")]
        None,
    ];
    Kernel::available()
        .filter(|kernel| !matches!(kernel, Kernel::Scalar))
        .chain(slow.into_iter().flatten())
}

/// Most rows have one width, which need not be the least.
fn random_lines(random: &mut SmallRng, least_width: usize) -> Vec<String> {
    let (usual, longest) =
        (least_width + random.random_range(0..3), [0, 3, 12, 90][random.random_range(0..4)]);
    let share_of_odd = [0.0, 0.02, 0.6][random.random_range(0..3)];
    let line = |_| {
        let is_odd = random.random_bool(share_of_odd);
        let width = if is_odd { random.random_range(1..2 * usual + 70) } else { usual };
        let fields: Vec<_> =
            (0..width).map(|_| "x".repeat(random.random_range(0..=longest))).collect();
        fields.join(",") + if random.random_ratio(1, 4) { "\r\n" } else { "\n" }
    };
    (0..600).map(line).collect()
}

#[test]
fn each_row_gets_its_width_and_its_wanted_marks_however_wide_its_neighbours_are() {
    let random = &mut SmallRng::seed_from_u64(1);
    for least_width in [1, 2, 3, 9, 63, 64, 65].repeat(4) {
        let wanted: Vec<usize> = (0..least_width).filter(|_| random.random_ratio(1, 3)).collect();
        let lines = random_lines(random, least_width);
        for kernel in kernels() {
            let (mut grid, all) = (Grid::new(wanted.clone(), least_width), lines.concat());
            let (mut records, mut text, mut lines) =
                (Records::new(&Layout::default()), all.as_bytes(), lines.iter());
            while !text.is_empty() {
                // A scan may go on with a batch that has rows already.
                let first = random.random_range(0..2) * 250;
                (records.count, records.starts[first]) = (first, 0);
                kernel.run(Scan(&mut grid, text, &mut records));
                assert!(records.count > first);
                for (row, line) in (first..records.count).zip(&mut lines) {
                    let start = records.starts[row] as usize;
                    let marks: Vec<_> =
                        line.match_indices([',', '\n']).map(|(at, _)| start + at).collect();
                    assert_eq!(records.starts[row + 1] as usize, start + line.len());
                    assert_eq!(grid.ends[row] as usize, start + line.trim_end().len());
                    assert_eq!(
                        (grid.widths[row] as usize, grid.leading[row]),
                        (marks.len(), text[start].into())
                    );
                    for &mark in wanted.iter().filter(|&&mark| mark < marks.len()) {
                        assert_eq!(grid.marks(mark)[row] as usize, marks[mark]);
                    }
                }
                text = &text[records.length()..];
            }
        }
    }
}
