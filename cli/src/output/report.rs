//! What is printed, and how.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// {key=min/mean/max, ...}
    Brc,
    /// The same, with one key on each line
    BrcLines,
    Csv,
    Tsv,
    /// Aligned columns
    Table,
    /// An array of objects
    Json,
    /// One object on each line
    #[value(alias = "ndjson")]
    Jsonl,
    /// Each row of a statement as it stands in its file
    Raw,
    /// A bar for each row, of the first statistic or the one that is sorted by
    Bars,
    /// The same as a picture, with lines if the first key is a time
    Svg,
    /// Arrow IPC: a file with -o, and otherwise a stream
    Arrow,
    Parquet,
}

impl Format {
    pub fn is_brc(self) -> bool {
        matches!(self, Self::Brc | Self::BrcLines)
    }

    /// Whether its first rows can be written before the last are known.
    pub fn can_stream(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv | Self::Jsonl | Self::Raw)
    }

    pub fn has_lines(self) -> bool {
        !self.is_binary() && self != Self::Svg
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Arrow | Self::Parquet)
    }
}

#[derive(Clone)]
pub struct Report {
    pub format: Format,
    /// The column that a chart shows.
    pub drawn: usize,
    #[cfg_attr(not(feature = "arrow"), expect(dead_code))]
    pub is_to_file: bool,
    pub places: Option<u32>,
    /// Keeps spreadsheets from running text.
    pub guards_formulas: bool,
    /// Earlier rows have been written, below any header.
    pub has_begun: bool,
}

impl Report {
    /// Whether values are cut to one decimal, which no flag asked for.
    pub fn rounds_unasked(&self) -> bool {
        self.format.is_brc() && self.places.is_none()
    }
}
