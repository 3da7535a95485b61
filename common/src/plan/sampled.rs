//! What the samples of all files show of a column. It depends on the column's cells alone, and never on the question.

use crate::number::NumberFormat;
use crate::scalar::Type;
use crate::time::TimeFormat;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sampled {
    /// Some file has the column.
    pub is_present: bool,
    /// Some file is JSON, where a text may be empty and a value may be a list.
    pub is_json: bool,
    /// What all its values are, or [`Type::Any`] if it has none.
    pub of: Type,
    pub look: Look,
    /// The cells can be ordered as they stand: they are numbers with no marks or markers, or texts that are not
    /// numbers.
    pub is_plain: bool,
    /// How its numbers are written, if it has any.
    pub numbers: NumberFormat,
    pub time_format: TimeFormat,
    /// Most of its values are times in that format. Those of `20260303` are numbers too.
    pub has_times: bool,
    /// Its dates could have the day or the month first.
    pub has_open_order: bool,
    /// The least of its values that are no numbers.
    pub word: Option<String>,
    pub oddities: Oddities,
}

/// What most of the values of a column stand for, whatever its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// Words, or anything else that sorts correctly by its bytes.
    Words,
    /// Numbers of one length, some with leading zeros, as postal codes are.
    Codes,
    /// Numbers, perhaps with a few words among them.
    Numbers,
    /// Such as `9ms`, or `1,200` where that may mean either of two numbers.
    Amounts,
    /// Times, perhaps in a form that brc does not know, or with a few words among them.
    Times,
}

/// The kinds of cell in the sample whose meaning depends on how the column is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Oddities {
    /// Such as `NA`.
    pub markers: bool,
    /// JSON's `""`.
    pub empty_texts: bool,
    pub lists: bool,
    /// Numbers in the strings of JSON.
    pub quoted_numbers: bool,
    /// Numbers of which one value may be written in two ways, as `2.5` and `2.50` are.
    pub respelled_numbers: bool,
    pub leading_zeros: bool,
    /// Times that end in `Z`, or in an offset such as `+02:00`.
    pub offsets: bool,
    /// Its file has a blank after every separator.
    pub padding: bool,
}

impl Sampled {
    /// A column that has only plain values of one type.
    pub fn plain(of: Type) -> Self {
        Self {
            is_present: true,
            is_json: false,
            of,
            look: match of {
                Type::Number => Look::Numbers,
                Type::Date | Type::Timestamp | Type::Instant => Look::Times,
                Type::Any | Type::Text | Type::Name | Type::List => Look::Words,
                Type::Truth | Type::Interval => Look::Words,
            },
            is_plain: true,
            numbers: NumberFormat::default(),
            time_format: TimeFormat::Usual(None),
            has_times: of.is_time(),
            has_open_order: false,
            word: None,
            oddities: Oddities::default(),
        }
    }

    /// Whether both have numbers with a mark such as `$` or `%`, and not the same.
    pub fn has_other_unit(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|own| &own.numbers.strip);
        !ours.is_empty() && !theirs.is_empty() && ours != theirs
    }

    /// Whether it is text whose words may be truths other than `true` and `false`, as `yes` and `no` are.
    pub fn may_say_yes_or_no(&self) -> bool {
        let is_answer =
            |word: &String| ["yes", "no", "y", "n", "t", "f"].contains(&&*word.to_lowercase());
        self.of == Type::Text && self.word.as_ref().is_some_and(is_answer)
    }

    /// Whether it has had only empty cells, so that nothing is known of it, and it may have markers later.
    pub fn is_blank_table_column(&self) -> bool {
        self.of == Type::Any && !self.is_json && !self.oddities.markers
    }

    /// Whether markers such as `NA` are `NULL` in this column. Among words they are text: `NA` may be North America.
    pub fn takes_markers_for_null(&self) -> bool {
        match self.of {
            Type::Number => self.look != Look::Words,
            Type::Text => self.word.is_none(),
            Type::Truth | Type::Date | Type::Timestamp | Type::Instant | Type::Interval => true,
            Type::Any | Type::Name | Type::List => false,
        }
    }
}
