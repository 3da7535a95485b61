//! The question that workers answer.

use crate::Layout;

/// The question, apart from where its columns lie in each file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    /// How many key columns.
    pub keys: usize,
    /// How many value columns.
    pub fields: usize,
    pub on_error: OnError,
}

impl Query {
    /// The query that reads a layout's columns.
    pub fn new(layout: &Layout, on_error: OnError) -> Self {
        Self { keys: layout.keys.len(), fields: layout.values.len(), on_error }
    }

    /// Whether a layout names as many columns as the query reads.
    pub fn suits(&self, layout: &Layout) -> bool {
        (layout.keys.len(), layout.values.len()) == (self.keys, self.fields)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnError {
    Stop,
    /// Count bad rows and go on. Each range describes only its first `report` bad rows.
    Skip {
        report: u64,
    },
}
