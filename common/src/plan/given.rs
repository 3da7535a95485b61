//! The values of a row that are no cells of a file.

use crate::scalar::Storage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Given {
    /// A cell of an earlier stage's result. Origin 0 is the stage's own source, and 1 the partner of its first join.
    Cell { origin: usize, column: usize, held: Held },
    /// The value of one of a window's calls.
    Window { call: usize, held: Held },
    /// The record as it stands in its file.
    Record,
    /// The number of line ends between the start of the scan and the record. Only the coordinator can turn that into a
    /// line number, so it is allowed only as a whole output column of unsorted rows.
    Line,
    /// True, or a fault if the record has a member that is none of the plan's columns. `*` would leave that out.
    KnownNames,
}

/// How a value lies in a result that another stage reads. Times and truths are numbers there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Held {
    Number(Decimals),
    Text,
}

/// The decimals that some numbers have. A sum has the greater of those of its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Decimals {
    Whole,
    /// As a cast has declared.
    Fixed(u32),
    /// As many as they were written with.
    Exact,
    Endless,
}

impl Given {
    pub fn held(self) -> Held {
        match self {
            Self::Cell { held, .. } | Self::Window { held, .. } => held,
            Self::Record => Held::Text,
            Self::Line | Self::KnownNames => Held::Number(Decimals::Whole),
        }
    }
}

impl Held {
    pub fn storage(self) -> Storage {
        if self == Self::Text { Storage::Text } else { Storage::Number }
    }
}
