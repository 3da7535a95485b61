//! One `--where 'COL OP VALUE'`.

use std::str::FromStr;

use super::columns::{Columns, Miss};
use crate::layout::Column;
use crate::number::{Decimal, NumberError, NumberFormat};
use crate::plan::Comparison;
use crate::text::looks::is_code;
use crate::time::{Moment, TimeFormat, TimeUnit};

/// Longer operators come first, so that `<=` is found before `<`.
const OPERATORS: [(&str, Comparison); 8] = [
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("!=", Comparison::NotEqual),
    ("<>", Comparison::NotEqual),
    ("==", Comparison::Equal),
    ("=", Comparison::Equal),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];
const OPERATOR_MARKS: [char; 4] = ['=', '<', '>', '!'];
const QUOTES: [char; 2] = ['"', '\''];

/// A column's name may hold an operator, so only a file can say where the name ends.
#[derive(Clone, Debug)]
pub struct Condition {
    /// Each way to split the condition into column, operator and value, from the shortest name up. Never empty.
    readings: Vec<Reading>,
    /// As it was given.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Reading {
    column: String,
    comparison: Comparison,
    operand: String,
    is_quoted: bool,
}

/// A condition, with the column that it has in one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub column: Column,
    pub comparison: Comparison,
    /// Without its quotes.
    pub operand: String,
    pub is_quoted: bool,
}

impl Filter {
    /// The operand, if it is an unquoted ISO 8601 time, or the start of one.
    pub fn time(&self) -> Option<Moment> {
        let start = self.operand.trim_end_matches(['-', 'T', ':']);
        TimeFormat::Iso.moment(start.as_bytes(), TimeUnit::Year).ok().filter(|_| !self.is_quoted)
    }

    /// The operand, if cells are to be compared as numbers. It is written as `numbers` are, or else plainly.
    ///
    /// `02134` is a code, and no number.
    pub fn number(&self, numbers: &NumberFormat) -> Option<Decimal> {
        let (as_in_file, operand) =
            (NumberFormat { missing: Vec::new(), ..numbers.clone() }, self.operand.as_bytes());
        as_in_file
            .parse(operand)
            .ok()
            .flatten()
            .or_else(|| NumberFormat::plain(operand))
            .filter(|_| !self.is_quoted && !is_code(operand))
    }
}

impl Condition {
    /// Its column as it was given, if the name holds no operator.
    pub fn column(&self) -> &str {
        &self.readings[0].column
    }

    /// The longest exact name wins. Otherwise the name ends at the first operator that leaves a column.
    pub fn select(&self, columns: &Columns) -> Result<Filter, Miss> {
        let is_exact = |reading: &&Reading| columns.header().contains(&reading.column);
        let is_column = |reading: &&Reading| columns.find_one(&reading.column).is_ok();
        let found =
            self.readings.iter().rfind(is_exact).or_else(|| self.readings.iter().find(is_column));
        let Reading { column, comparison, operand, is_quoted } =
            found.unwrap_or(&self.readings[0]).clone();
        Ok(Filter {
            column: columns.column(columns.find_one(&column)?),
            comparison,
            operand,
            is_quoted,
        })
    }
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (mut readings, mut next) = (Vec::new(), 0);
        for (at, _) in text.match_indices(OPERATOR_MARKS) {
            let (column, rest) = (text[..at].trim(), &text[at..]);
            let operator = OPERATORS.iter().find(|(operator, _)| rest.starts_with(operator));
            let Some((operator, comparison)) = operator.filter(|_| at >= next) else { continue };
            next = at + operator.len();
            // An operator that opens a quoted name, or any name, belongs to that name.
            if !column.is_empty() && (!column.starts_with(QUOTES) || unquote(column).is_some()) {
                readings.push(Reading::new(column, *comparison, text[next..].trim()));
            }
        }
        match readings.first() {
            None => Err(
                "expected COL OP VALUE, with =, !=, <, <=, > or >=, as in 'status >= 500'; quote it for the shell",
            ),
            Some(Err(problem)) => Err(problem),
            Some(Ok(_)) => Ok(Self {
                text: text.trim().into(),
                readings: readings.into_iter().flatten().collect(),
            }),
        }
    }
}

impl Reading {
    fn new(column: &str, comparison: Comparison, operand: &str) -> Result<Self, &'static str> {
        let quoted = unquote(operand);
        if quoted.is_none() {
            check_bare(comparison, operand)?;
        }
        Ok(Self {
            column: unquote(column).unwrap_or_else(|| column.into()),
            comparison,
            is_quoted: quoted.is_some(),
            operand: quoted.unwrap_or_else(|| operand.into()),
        })
    }
}

/// The text between a pair of quotes, within which that quote is doubled.
fn unquote(text: &str) -> Option<String> {
    let quote = text.get(..1).filter(|first| first.starts_with(QUOTES))?;
    let parts: Vec<&str> = text[1..].strip_suffix(quote)?.split(&quote.repeat(2)).collect();
    parts.iter().all(|part| !part.contains(quote)).then(|| parts.join(quote))
}

/// Refuses slips that would be compared as text, and so would quietly keep the wrong rows.
fn check_bare(comparison: Comparison, operand: &str) -> Result<(), &'static str> {
    let lowercase = operand.to_lowercase();
    let joins =
        |word| lowercase.split_once(word).is_some_and(|(_, rest)| rest.contains(OPERATOR_MARKS));
    let number = NumberFormat::default().parse(operand.as_bytes());
    Err(match operand.chars().next() {
        None if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) => {
            "there is no value to compare with; the empty text is \"\""
        }
        Some('=' | '<' | '>' | '~') => {
            "the operators are =, !=, <, <=, > and >=; put quotes around a value that starts with such a mark"
        }
        _ if [" and ", " or ", "&&", "||"].into_iter().any(joins) => {
            "each --where is one comparison, and all must hold; put quotes around a value that only looks like more"
        }
        Some('"' | '\'') => "a quoted value must end with its quote, and double it within",
        _ if matches!(number, Err(NumberError::TooLong | NumberError::ExponentOutOfRange)) => {
            "the number is too large; put quotes around it to compare as text"
        }
        _ => return Ok(()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_values_may_hold_operators() {
        let columns = Columns::named(["a", "a=b", "<5", "x y>"].map(String::from).into());
        for (text, index, comparison, operand, is_quoted) in [
            ("a>=-1", 0, Comparison::GreaterOrEqual, "-1", false),
            (" A <> /p?q=1 ", 0, Comparison::NotEqual, "/p?q=1", false),
            ("a == 'it''s'", 0, Comparison::Equal, "it's", true),
            ("a = rock and roll", 0, Comparison::Equal, "rock and roll", false),
            ("a!=", 0, Comparison::NotEqual, "", false),
            ("a=b < 2", 1, Comparison::Less, "2", false),
            ("<5 > \"7\"", 2, Comparison::Greater, "7", true),
            ("\"x y>\" = 1", 3, Comparison::Equal, "1", false),
            ("#2<=1", 1, Comparison::LessOrEqual, "1", false),
        ] {
            let want = Filter {
                column: columns.column(index),
                comparison,
                operand: operand.into(),
                is_quoted,
            };
            assert_eq!(text.parse::<Condition>().unwrap().select(&columns), Ok(want), "{text}");
        }
    }

    #[test]
    fn slips_are_refused() {
        for text in [
            "a",
            "= 1",
            "a => 1",
            "a =~ x",
            "a >",
            "a > 1 AND b < 2",
            "a = 'x' or a = 'y'",
            "a = 'x",
            "a < 1e999",
        ] {
            assert!(text.parse::<Condition>().is_err(), "{text}");
        }
    }
}
