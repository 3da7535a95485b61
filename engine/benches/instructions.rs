//! Scans one workload for `benches/instructions.py`, which counts the instructions of `measured`.
//!
//! With no argument, it lists the workloads.

use std::hint::black_box;

use brc_engine::Kernel;
use brc_engine::harness::Workload;
use brc_engine::state::KeyHasher;

const ROWS: usize = 100_000;
/// The counting of lines, which has no question.
const COUNT: &str = "count";

#[inline(never)]
fn measured(work: &mut dyn FnMut()) {
    black_box(work)();
    // Callgrind does not follow a tail call.
    black_box(());
}

fn main() {
    let (wanted, kernel) = (std::env::args().nth(1).unwrap_or_default(), Kernel::fastest());
    if let Some(workload) = Workload::all().find(|workload| workload.name == wanted) {
        let (case, text, hasher) = ((workload.case)(), workload.text(ROWS), KeyHasher::new(1));
        let mut scanner = case.scanner(kernel, hasher, 1 << 30);
        let mut scan = || drop(black_box(case.partials(&mut scanner, hasher, &text)));
        // The first range of a job fills the tables.
        scan();
        measured(&mut scan);
    } else if wanted == COUNT {
        let text = Workload::PAIRS[0].text(ROWS);
        measured(&mut || _ = black_box(kernel.count(&text, b'\n')));
    } else {
        return Workload::all()
            .map(|workload| workload.name)
            .chain([COUNT])
            .for_each(|name| println!("{name}"));
    }
    println!("{} {ROWS}", kernel.kind());
}
