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
    /// For each wanted field, where it is among the ends of the paths.
    ends: Vec<usize>,
    walker: Walker,
}

impl Json {
    pub fn new(layout: &Layout, is_array: bool) -> Self {
        let names = layout.field_names();
        let (paths, ends) = Paths::new(names);
        Self { is_array, walker: Walker::new(&paths), paths, ends }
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
        let (found, texts) = match reference::find(&self.paths, object) {
            Ok(found) => found,
            Err(syntax) => return Kind::Flawed(Flaw::Syntax(syntax)),
        };
        for (field, &end) in self.ends.iter().enumerate() {
            let Some((object, at)) = found[end].map(|(text, at)| (&texts[text][..], at)) else {
                record.lack_field();
                continue;
            };
            if value::write(object, at, &mut record.text).is_none() {
                return Kind::Flawed(Flaw::Value(field));
            }
            record.shapes.extend(value::shape(&object[at..]).map(|shape| (field, shape)));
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
        for (field, &end) in self.ends.iter().enumerate() {
            rows = self.walker.take_values(simd, marked.text, rows, (field, end), records);
        }
        rows
    }
}
