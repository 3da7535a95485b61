//! What happens to bad rows: the run stops at the earliest, or they are skipped and reported.

use std::path::Path;

use brc_common::{BadRow, Error, FaultyRow, Note, OnError, Problem, Result};

/// This many skipped rows get a note.
const EXAMPLES: usize = 5;

/// Takes skipped rows in order, as they stand in the input.
pub type Rejects<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

pub struct BadRowPolicy<'a> {
    pub skips: bool,
    /// The most bad rows that may be skipped. One more fails the run.
    pub most: Option<u64>,
    pub rejects: Option<Rejects<'a>>,
}

impl BadRowPolicy<'_> {
    /// The same, for one of several scans.
    pub(crate) fn again(&mut self) -> BadRowPolicy<'_> {
        let rejects = self.rejects.as_mut().map(|rejects| &mut **rejects as Rejects);
        BadRowPolicy { skips: self.skips, most: self.most, rejects }
    }

    /// Workers describe only as many bad rows as can be needed.
    pub(crate) fn on_error(&self) -> OnError {
        let report = match (self.most, &self.rejects) {
            (Some(most), _) => most.saturating_add(1),
            (None, Some(_)) => u64::MAX,
            (None, None) => EXAMPLES as u64,
        };
        if self.skips { OnError::Skip { report } } else { OnError::Stop }
    }
}

/// The bad rows of a run, taken in the order of the input.
pub struct BadRows<'a> {
    policy: BadRowPolicy<'a>,
    skipped: u64,
    examples: Vec<Note>,
}

impl<'a> BadRows<'a> {
    pub fn new(policy: BadRowPolicy<'a>) -> Self {
        Self { policy, skipped: 0, examples: Vec::new() }
    }

    /// Takes rows that a range skipped and sent. `describe` gives the file and the line of one, and its facts.
    pub fn skip<'b>(
        &mut self,
        rows: &[BadRow],
        describe: impl Fn(&BadRow) -> (&'b Path, u64, FaultyRow),
    ) -> Result<()> {
        if let Some(most) = self.policy.most
            && let Some(row) = rows.get(usize::try_from(most - self.skipped).unwrap_or(usize::MAX))
        {
            let (file, line, next) = describe(row);
            return Err(Error::at(file, line, Problem::TooManyBadRows { most, next }));
        }
        self.skipped += rows.len() as u64;
        for row in rows.iter().take(EXAMPLES - self.examples.len()) {
            let (file, line, row) = describe(row);
            self.examples.push(Note::BadRow { file: file.into(), line, row });
        }
        let Some(rejects) = &mut self.policy.rejects else { return Ok(()) };
        let mut text = Vec::new();
        for row in rows {
            text.extend_from_slice(&row.text);
            text.extend((!matches!(row.text.last(), Some(b'\n' | b'\r'))).then_some(b'\n'));
        }
        rejects(&text)
    }

    /// Adds bad rows that a range counted but did not send.
    pub fn skip_more(&mut self, count: u64) -> Result<()> {
        self.skipped += count;
        let passed = self.policy.most.filter(|&most| self.skipped > most);
        passed.map_or(Ok(()), |most| {
            Err(Problem::TooManySkipped { most, skipped: self.skipped }.into())
        })
    }

    pub fn notes(self) -> impl Iterator<Item = Note> {
        let are_all_shown =
            self.skipped == self.examples.len() as u64 || self.policy.rejects.is_some();
        self.examples
            .into_iter()
            .chain(self.policy.skips.then_some(Note::Skipped { rows: self.skipped, are_all_shown }))
    }
}
