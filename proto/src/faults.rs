//! Conversions for bad rows and failures.
//!
//! Their reasons have many variants, which only peers of one protocol read and no state stores. So
//! they travel as the JSON that serde derives, and a new variant needs no change here.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use brc_common::{BadRow, Failure};
use serde::Serialize;

use crate::invalid::Invalid;
use crate::v1;

const BAD_ROWS_BYTES: usize = 1 << 20;

impl v1::BadRows {
    pub(crate) fn batches(bad_rows: Vec<BadRow>) -> impl Iterator<Item = Self> {
        let mut bad_rows = bad_rows.into_iter().map(v1::BadRow::from).peekable();
        std::iter::from_fn(move || {
            let (mut rows, mut bytes) = (Vec::new(), 0);
            while let Some(row) = bad_rows.next_if(|_| bytes < BAD_ROWS_BYTES) {
                bytes += row.fault.len() + row.text.len() + row.cell.len();
                rows.push(row);
            }
            (!rows.is_empty()).then_some(Self { rows })
        })
    }

    pub fn into_rows(self) -> Result<Vec<BadRow>, Invalid> {
        self.rows.into_iter().map(TryInto::try_into).collect()
    }
}

fn to_json(reason: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(reason).expect("a reason holds only numbers, texts and bytes")
}

impl From<BadRow> for v1::BadRow {
    fn from(BadRow { segment, lines_before, fault, text, cell }: BadRow) -> Self {
        Self { segment: segment as u32, lines_before, fault: to_json(&fault), text, cell }
    }
}

impl TryFrom<v1::BadRow> for BadRow {
    type Error = Invalid;

    fn try_from(row: v1::BadRow) -> Result<Self, Invalid> {
        let v1::BadRow { segment, lines_before, fault, text, cell } = row;
        let fault = serde_json::from_slice(&fault).or(Err("a bad row with an unknown fault"))?;
        Ok(Self { segment: segment as usize, lines_before, fault, text, cell })
    }
}

impl From<Failure> for v1::Failure {
    fn from(Failure { file, cause, .. }: Failure) -> Self {
        Self { file: file.map(|file| file.into_os_string().into_vec()), cause: to_json(&cause) }
    }
}

impl TryFrom<v1::Failure> for Failure {
    type Error = Invalid;

    fn try_from(v1::Failure { file, cause }: v1::Failure) -> Result<Self, Invalid> {
        let cause = serde_json::from_slice(&cause).or(Err("a failure with an unknown cause"))?;
        Ok(Self { file: file.map(|file| OsString::from_vec(file).into()), worker: None, cause })
    }
}

#[cfg(test)]
mod tests {
    use brc_common::scalar::Refusal;
    use brc_common::time::TimeError;
    use brc_common::{BadCell, Cause, Fault, Flaw};

    use super::*;

    #[test]
    fn faults_and_failures_cross_the_wire_whole() {
        for fault in [
            Fault::Record(Flaw::Width(3)),
            Fault::Cell(2, BadCell::Time(TimeError::Mismatch("%d".into()))),
            Fault::Refused(Refusal { reason: "no number".into(), value: b"\xff".into() }),
        ] {
            let (text, cell) = (b"a;\xff\n".into(), b"\xff".into());
            let row = BadRow { segment: 1, lines_before: 7, fault, text, cell };
            assert_eq!(v1::BadRow::from(row.clone()).try_into(), Ok(row));
        }
        let cause = Cause::Damaged { format: "zip".into(), damage: Cause::WrongChecksum.into() };
        let failure = Failure::input(OsString::from_vec(b"/\xff".into()).as_ref(), cause);
        assert_eq!(v1::Failure::from(failure.clone()).try_into(), Ok(failure));
    }
}
