//! JSON Lines: an object on each line, whose members are found by their paths.

mod kernel;
mod marker;
pub(super) mod members;
mod paths;
mod reference;
mod tokens;
mod value;

use brc_common::Layout;
use kernel::Walker;
use marker::JsonMarker;
use paths::Paths;
pub use reference::MAX_DEPTH;
pub(super) use reference::{object_in, paths_in};

use super::named::{LineSyntax, Marked};
use super::record::{Kind, Record};
use crate::batch::{Flaw, Records, RowSet};
use crate::simd::Simd;

pub(super) struct Json {
    is_array: bool,
    paths: Paths,
    wanted: Vec<Wanted>,
    walker: Walker,
}

#[derive(Clone, Copy)]
struct Wanted {
    /// Among the ends of the paths.
    end: usize,
    /// An empty string keeps its quotes, so that it does not pass for a missing number.
    shows_empty: bool,
}

impl Json {
    pub fn new(layout: &Layout, is_array: bool) -> Self {
        let places = layout.fields();
        let (paths, ends) =
            Paths::new(places.iter().map(|&place| layout.places[place].name.as_str()));
        let misses_empty = layout.dialect.numbers.missing.iter().any(Vec::is_empty);
        let wanted = |(place, end): (&usize, usize)| Wanted {
            end,
            shows_empty: layout.numeric.contains(place) && !misses_empty,
        };
        let wanted = places.iter().zip(ends).map(wanted).collect();
        Self { is_array, walker: Walker::new(&paths), paths, wanted }
    }
}

impl LineSyntax for Json {
    type Marker = JsonMarker;

    fn read(&mut self, line: &[u8], record: &mut Record) -> Kind {
        let object = match object_in(line, self.is_array) {
            Ok([]) => return Kind::Nothing,
            Ok(object) => object,
            Err(syntax) => return Kind::Flawed(Flaw::Syntax(syntax)),
        };
        let found = reference::find(&self.paths, object);
        for (field, &Wanted { end, shows_empty }) in self.wanted.iter().enumerate() {
            let Some(at) = found[end] else {
                record.lack_field();
                continue;
            };
            if value::write(object, at, shows_empty, &mut record.text).is_none() {
                return Kind::Flawed(Flaw::Value(field));
            }
            record.end_field();
        }
        Kind::Fields
    }

    fn marker(&self) -> JsonMarker {
        JsonMarker::new(&self.paths)
    }

    #[inline(always)]
    fn fill<S: Simd>(
        &mut self,
        simd: S,
        marked: Marked,
        rows: RowSet,
        records: &mut Records,
    ) -> RowSet {
        let mut rows = self.walker.walk(&self.paths, marked, rows, &records.starts, self.is_array);
        for (field, &wanted) in self.wanted.iter().enumerate() {
            rows = self.walker.take_values(simd, marked.text, rows, (field, wanted), records);
        }
        rows
    }
}
