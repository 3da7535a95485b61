//! The reference reader of fields between blanks.

use brc_common::Dialect;
use brc_common::text::is_blank;

use crate::format::record::{Kind, Next, Record, read_line, without_returns};

pub fn read(record: &mut Record, dialect: &Dialect, data: &[u8], at_end: bool) -> Next {
    record.read_with(dialect, data, at_end, |record, data, at_end| {
        read_line(dialect, data, at_end, |line| {
            for field in without_returns(dialect, line)
                .split(|&byte| is_blank(byte))
                .filter(|field| !field.is_empty())
            {
                record.text.extend_from_slice(field);
                record.end_field();
            }
            if record.is_empty() { Kind::Nothing } else { Kind::Fields }
        })
    })
}
