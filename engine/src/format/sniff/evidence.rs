//! What the first rows of a file show of each column that is read. The run decides from those of all files.

use brc_common::Layout;
use brc_common::grammar::Grammar;
use brc_common::time::TimeFormat;

use super::cells::Rows;
use super::column::{ColumnEvidence, Seen};
use crate::format::record::Shape;

#[derive(Default)]
pub struct Evidence {
    /// One for each place.
    pub columns: Vec<ColumnEvidence>,
}

impl Evidence {
    /// `given` is the format of times that the user named.
    pub fn gather(rows: &Rows, layout: &Layout, given: Option<&TimeFormat>) -> Self {
        let places = 0..layout.places.len();
        let formats: Vec<_> = places.clone().map(|place| layout.numbers_in(place)).collect();
        let mut columns = vec![ColumnEvidence::default(); places.len()];
        let is_json = matches!(layout.grammar, Grammar::Json { .. });
        rows(&mut |record| {
            for (place, column) in layout.places.iter().enumerate() {
                let has_own = !column.is_outside() && record.own_field(column.index).is_some();
                let (text, shape) = (record.cell(layout, place), record.shape(column.index));
                let seen = Seen {
                    text,
                    is_present: has_own || !text.is_empty(),
                    is_json,
                    is_padded: layout.dialect.skips_blanks,
                    is_string: shape == Some(Shape::Text),
                    is_list: shape == Some(Shape::List),
                    is_empty_text: shape == Some(Shape::EmptyText),
                };
                columns[place].add(seen, formats[place], given);
            }
            true
        });
        Self { columns }
    }
}
