//! Lines that the pair kernel did not take. They are gathered, so that the pipeline gets them as a batch.

use crate::batch::{Place, ROWS};
use crate::ledger::{Ledger, Stop};
use crate::pipeline::{Pipeline, Window};
use crate::sink::Sink;

#[derive(Default)]
pub struct Leftovers {
    text: Vec<u8>,
    /// For each, the lines before it in the input.
    lines_before: Vec<u64>,
}

impl Leftovers {
    #[inline]
    pub fn push(&mut self, line: &[u8], lines_before: u64) {
        self.text.extend_from_slice(line);
        self.lines_before.push(lines_before);
    }

    pub fn fill_a_batch(&self) -> bool {
        self.lines_before.len() >= ROWS
    }

    /// Runs the lines through the pipeline. The ledger has already counted them, and they get dummy places, which no
    /// statistic of the pair kernel uses.
    pub fn hand_over(
        &mut self,
        pipeline: &mut Pipeline,
        sink: &mut dyn Sink,
        ledger: &mut Ledger,
    ) -> Result<(), Stop> {
        let (lines, known) = (std::mem::take(&mut ledger.tally.lines), ledger.rejected.len());
        let window = Window { data: &self.text, place: Place::default(), at_end: true };
        let (mut at, mut ended) = (0, Ok(()));
        while at < self.text.len() && ended.is_ok() {
            ended = pipeline.take_batch(window, at, sink, ledger).map(|taken| at += taken);
        }
        for row in &mut ledger.rejected[known..] {
            // There are more lines only if a mapped file has changed, and then the result is dropped.
            row.lines_before =
                self.lines_before.get(row.lines_before as usize).copied().unwrap_or(lines);
        }
        ledger.tally.lines = lines;
        self.text.clear();
        self.lines_before.clear();
        ended
    }
}
