//! Runs a case as a worker's thread and a coordinator would, and compares what they find with the reference.

use std::sync::Arc;

use brc_common::plan::{Call, Expr, Function, Plan};
use brc_common::{Column, Layout, Tally};

use super::cases::Case;
use super::oracle::Found;
use crate::aggregate::GroupLayout;
use crate::batch::Place;
use crate::pipeline::Window;
use crate::scanner::Scanner;
use crate::simd::Kernel;
use crate::state::{Groups, KeyHasher, Partial};

impl Case {
    pub fn schema(&self) -> Arc<GroupLayout> {
        GroupLayout::new(&self.plan).into()
    }

    pub fn scanner(&self, kernel: Kernel, hasher: KeyHasher, room: usize) -> Scanner {
        Scanner::new(self.schema(), kernel, self.on_error, hasher, room)
    }

    /// Scans all of `data`, which stops at no bad row, and takes out the groups.
    pub fn partials(&self, scanner: &mut Scanner, hasher: KeyHasher, data: &[u8]) -> Vec<Partial> {
        assert_eq!(
            scanner.scan(
                &self.plan,
                &self.layout,
                Window { data, place: Place::default(), at_end: true }
            ),
            Ok(data.len())
        );
        self.drain(scanner, hasher)
    }

    fn drain(&self, scanner: &mut Scanner, hasher: KeyHasher) -> Vec<Partial> {
        let (drained, staged) = scanner.drain();
        [drained, staged.aggregate(&self.schema(), hasher, false, Ok::<_, ()>).unwrap()].concat()
    }

    /// What partials come to once they are checked and merged, the last first.
    pub fn found(&self, partials: Vec<Partial>, tally: &Tally) -> Found {
        let (schema, mut found) =
            (self.schema(), Found { counts: Found::counts_of(tally), ..Found::default() });
        let mut groups = Groups::new(schema.clone(), KeyHasher::new(0));
        for partial in partials.iter().rev() {
            partial.check(&schema).unwrap();
            groups.merge(partial);
        }
        assert!(groups.is_whole());
        for id in groups.filled() {
            let values = self.plan.calls.iter().map(|&call| groups.finish(call, id));
            found.groups.insert(groups.key(id).into(), (groups.rows(id), values.collect()));
        }
        found
    }
}

/// Scans `data` in windows that grow by `step` bytes. An even step also allows staging,
/// and a multiple of five ends a range with each window.
pub fn scan(case: &Case, kernel: Kernel, data: &[u8], step: usize) -> (Found, Tally) {
    let hasher = KeyHasher::new(step as u64);
    let mut scanner =
        case.scanner(kernel, hasher, if step.is_multiple_of(2) { 1 << 21 } else { 1 << 20 });
    let (mut at, mut end, mut stopped, mut partials) = (0, 0, false, Vec::new());
    while end < data.len() && !stopped {
        end = data.len().min(end.saturating_add(step));
        let window = Window {
            data: &data[at..end],
            place: Place { file: 3, offset: at as u64 },
            at_end: end == data.len(),
        };
        match scanner.scan(&case.plan, &case.layout, window) {
            Ok(taken) => at += taken,
            Err(_) => stopped = true,
        }
        if step.is_multiple_of(5) || end == data.len() {
            partials.extend(case.drain(&mut scanner, hasher));
        }
    }
    assert!(stopped || at == data.len());
    let (tally, rejected) = (scanner.take_tally(), scanner.take_rejected());
    let faults = rejected.into_iter().map(|row| (row.lines_before, row.fault)).collect();
    (
        Found { faults, ..if stopped { Found::default() } else { case.found(partials, &tally) } },
        tally,
    )
}

/// Panics unless every kernel of this CPU finds in `data` what the reference does.
pub fn check_kernels(case: &Case, data: &[u8], step: usize) {
    let want = Found::by_reference(case, data);
    for kernel in Kernel::available() {
        let (got, _) = scan(case, kernel, data, step);
        let first_difference =
            got.groups.iter().zip(&want.groups).find(|(ours, theirs)| ours != theirs);
        assert_eq!(
            (&got.faults, got.counts),
            (&want.faults, want.counts),
            "{} kernel, {case:?}",
            kernel.kind()
        );
        assert!(got == want, "{} kernel, {first_difference:?}, {case:?}", kernel.kind());
        assert_eq!(kernel.count(data, b'\n'), memchr::memchr_iter(b'\n', data).count() as u64);
    }
}

/// Holds the kernels to the reference, with cells of every type in every column.
pub fn run_on_a_few_rows(plan: Arc<Plan>) {
    const CELLS: [&str; 7] = ["2", "-0.5", "", "2024-02-29 10:00:00", "ab", "true", "10.0.0.1"];
    let place = |index| Column { index: index % 3, name: String::new() };
    let layout = Layout {
        columns: 3,
        places: (0..plan.columns.len()).map(place).collect(),
        ..Layout::default()
    };
    let row = |row: usize| {
        let [a, b, c] = [row, row / 7, row / 7 + row].map(|cell| CELLS[cell % CELLS.len()]);
        format!("{a};{b};{c}\n")
    };
    let is_given = |expr: &Expr| expr.has(&|part| matches!(part, Expr::Given(_) | Expr::List(_)));
    let gathers = |call: &Call| matches!(call.function, Function::List | Function::DistinctList);
    let is_staged = plan.yields_rows
        || !plan.joins.is_empty()
        || plan.calls.iter().any(gathers)
        || plan.of_rows().any(is_given);
    let (case, data) = (Case::new(plan, layout), (0..49).map(row).collect::<String>());
    if !is_staged {
        return check_kernels(&case, data.as_bytes(), usize::MAX);
    }
    let mut all = Kernel::available().map(|kernel| outcome(&case, kernel, data.as_bytes()));
    let first = all.next();
    assert!(all.all(|own| Some(own) == first), "{case:?}");
}

/// The rows or the groups of a scan. The reference knows only the groups of one table, so kernels check each other.
fn outcome(case: &Case, kernel: Kernel, data: &[u8]) -> (Vec<u8>, Option<Found>) {
    if !case.plan.yields_rows {
        return (Vec::new(), Some(scan(case, kernel, data, usize::MAX).0));
    }
    let mut scanner = case.scanner(kernel, KeyHasher::new(0), 1 << 20);
    _ = scanner.scan(
        &case.plan,
        &case.layout,
        Window { data, place: Place::default(), at_end: true },
    );
    (scanner.take_rows(true).into_iter().flat_map(|block| block.records).collect(), None)
}
