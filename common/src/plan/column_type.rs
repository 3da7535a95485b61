//! What each column of a result holds, for the writers that give it a type.

use std::io::Write;

use super::{Call, Decimals, Expr, Function, Held, Literal, Operator, Output, Plan};
use crate::scalar::{DigitRule, Storage, Time, Type};
use crate::time::TimeUnit;
use crate::time::calendar::{self, DAY};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Text,
    /// A text that sorts by value where it is a number, such as a key that flags asked for.
    Name,
    /// Held as the text of a JSON array.
    List,
    Integer,
    /// With `places`, it is printed with exactly that many decimals.
    Decimal {
        places: Option<u32>,
    },
    /// It may have no end, as a third has none, so it is rounded when it is written.
    Quotient,
    Truth,
    Date,
    Timestamp,
    Instant,
    Interval,
    /// A time bucket that flags asked for. Its key is its label.
    Bucket(BucketLabel),
}

/// How a time bucket is named, from `2019` to `2019-03-23T20:21:09`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BucketLabel {
    Unit(TimeUnit),
    Quarter,
    Second,
}

impl BucketLabel {
    const PATTERNS: [(Self, &str); 7] = [
        (Self::Unit(TimeUnit::Year), "%Y"),
        (Self::Quarter, "%Y-Q%q"),
        (Self::Unit(TimeUnit::Month), "%Y-%m"),
        (Self::Unit(TimeUnit::Day), "%Y-%m-%d"),
        (Self::Unit(TimeUnit::Hour), "%Y-%m-%dT%H"),
        (Self::Unit(TimeUnit::Minute), "%Y-%m-%dT%H:%M"),
        (Self::Second, "%Y-%m-%dT%H:%M:%S"),
    ];

    /// The pattern with which `strftime` writes it.
    pub fn pattern(self) -> &'static str {
        Self::PATTERNS.iter().find(|(own, _)| *own == self).map_or("", |(_, pattern)| pattern)
    }

    /// The label that an expression writes, if it is `strftime` with one of these patterns.
    pub fn written_by(expr: &Expr) -> Option<Self> {
        let [_, Expr::Constant(Literal::Text(pattern))] = expr.arguments_of("strftime")? else {
            return None;
        };
        Self::PATTERNS.iter().find(|(_, own)| own == pattern).map(|&(label, _)| label)
    }

    /// When the bucket with this label starts, on the local clocks.
    pub fn start(self, label: &[u8]) -> Option<Time> {
        // This runs for each group of a result. The fields of a label stand at fixed offsets, so it needs no parser.
        let field = |start: usize, length: usize, if_absent: u32| {
            let Some(digits) = label.get(start..start + length) else { return Some(if_absent) };
            let append = |number, &digit| Some(10 * number + char::from(digit).to_digit(10)?);
            digits.iter().try_fold(0, append)
        };
        let (length, month) = match self {
            Self::Unit(unit) => (unit.length(), field(5, 2, 1)?),
            Self::Quarter => ("2019-Q1".len(), (3 * field(6, 1, 0)?).checked_sub(2)?),
            Self::Second => ("2019-03-23T20:21:09".len(), field(5, 2, 1)?),
        };
        let days = calendar::days_of(field(0, 4, 0)?, month, field(8, 2, 1)?);
        let clock = 3600 * field(11, 2, 0)? + 60 * field(14, 2, 0)? + field(17, 2, 0)?;
        Time::new(days * DAY + i64::from(clock), 0).ok().filter(|_| label.len() == length)
    }

    /// Appends the label of the bucket that starts at a time of the local clocks.
    pub fn write(self, start: Time, out: &mut Vec<u8>) {
        let (_, minute) = TimeUnit::Minute.bucket_of(start.second);
        match self {
            Self::Unit(unit) => out.extend_from_slice(&minute[..unit.length()]),
            // Writing to memory cannot fail.
            Self::Quarter => {
                out.extend_from_slice(&minute[..TimeUnit::Year.length()]);
                _ = write!(out, "-Q{}", start.months() % 12 / 3 + 1);
            }
            Self::Second => {
                out.extend_from_slice(&minute);
                _ = write!(out, ":{:02}", start.clock() % 60);
            }
        }
    }
}

impl Plan {
    pub fn column_type(&self, output: &Output) -> ColumnType {
        match output.of {
            Type::Any | Type::Text => ColumnType::Text,
            Type::Name => match output.expr {
                Expr::Key(key) => BucketLabel::written_by(&self.keys[key])
                    .map_or(ColumnType::Name, ColumnType::Bucket),
                _ => ColumnType::Name,
            },
            Type::List => ColumnType::List,
            Type::Number => match self.digits_of(&output.expr) {
                Decimals::Whole => ColumnType::Integer,
                Decimals::Fixed(places) => ColumnType::Decimal { places: Some(places) },
                Decimals::Exact => ColumnType::Decimal { places: None },
                Decimals::Endless => ColumnType::Quotient,
            },
            Type::Truth => ColumnType::Truth,
            Type::Date => ColumnType::Date,
            Type::Timestamp => ColumnType::Timestamp,
            Type::Instant => ColumnType::Instant,
            Type::Interval => ColumnType::Interval,
        }
    }

    /// How the values of an expression lie in a result that another stage reads.
    pub fn held(&self, expr: &Expr) -> Held {
        match self.storage_of(expr) {
            Storage::Text => Held::Text,
            Storage::Number => Held::Number(self.digits_of(expr)),
        }
    }

    /// The decimals that a cast has given to a number, or to what that was worked out from.
    pub fn declared_places(&self, expr: &Expr) -> Option<u32> {
        if let Decimals::Fixed(places) = self.digits_of(expr) { Some(places) } else { None }
    }

    fn digits_of(&self, expr: &Expr) -> Decimals {
        match expr {
            &Expr::Key(key) => self.digits_of(&self.keys[key]),
            &Expr::Call(call) | &Expr::Total(call) => self.digits_of_call(self.calls[call]),
            Expr::Constant(Literal::Number(number)) if number.scale() > 0 => Decimals::Exact,
            Expr::Number(_) | Expr::Time(..) => Decimals::Exact,
            Expr::Given(given) => match given.held() {
                Held::Number(decimals) => decimals,
                Held::Text => Decimals::Whole,
            },
            Expr::Constant(_)
            | Expr::Cell(_)
            | Expr::Spelling(_)
            | Expr::Filled(_)
            | Expr::List(_) => Decimals::Whole,
            Expr::Op(operator, parts) => match operator {
                Operator::Case => self.most_digits(parts.chunks(2).filter_map(<[Expr]>::last)),
                Operator::Attempt => self.most_digits(parts),
                Operator::Apply(function) => self.digits_by(function.definition().digits, parts),
                Operator::Compare(_)
                | Operator::All
                | Operator::And
                | Operator::Or
                | Operator::Not
                | Operator::IsNull => Decimals::Whole,
            },
        }
    }

    fn most_digits<'a>(&self, all: impl IntoIterator<Item = &'a Expr>) -> Decimals {
        all.into_iter().map(|expr| self.digits_of(expr)).max().unwrap_or(Decimals::Whole)
    }

    fn digits_by(&self, rule: DigitRule, arguments: &[Expr]) -> Decimals {
        match rule {
            DigitRule::Whole => Decimals::Whole,
            DigitRule::Exact => Decimals::Exact,
            DigitRule::Endless => Decimals::Endless,
            DigitRule::OfArguments => self.most_digits(arguments),
            DigitRule::OfProduct => match [0, 1].map(|side| self.digits_of(&arguments[side])) {
                [Decimals::Fixed(left), Decimals::Fixed(right)] => Decimals::Fixed(left + right),
                [left, right] => left.max(right),
            },
            DigitRule::Shortened => match self.most_digits(arguments) {
                Decimals::Whole => Decimals::Whole,
                _ => Decimals::Exact,
            },
            DigitRule::Declared => {
                let places = arguments[1].constant().and_then(|own| own.count().try_into().ok());
                places.map_or(Decimals::Exact, Decimals::Fixed)
            }
        }
    }

    fn digits_of_call(&self, Call { function, argument, .. }: Call) -> Decimals {
        use Function::*;
        let of_values = self.most_digits(argument.map(|index| &self.arguments[index]));
        match function {
            Rows | Count | Missing | Distinct | RoughDistinct => Decimals::Whole,
            Mean | Share | Variance | Deviation | PopulationVariance | PopulationDeviation => {
                Decimals::Endless
            }
            Median | Percentile(_) => of_values.max(Decimals::Exact),
            List
            | DistinctList
            | DiscretePercentile(_)
            | Sum
            | Min
            | Max
            | First
            | Last
            | Mode
            | ArgMin
            | ArgMax
            | Least(_)
            | Greatest(_) => of_values,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_gives_its_start_and_is_written_again() {
        let labels = [
            "2019",
            "2019-Q3",
            "2019-07",
            "2019-07-01",
            "2019-07-01T00",
            "2019-07-01T00:00",
            "2019-07-01T00:00:00",
        ];
        for ((kind, _), label) in BucketLabel::PATTERNS.into_iter().zip(labels) {
            let (start, mut written) = (kind.start(label.as_bytes()).unwrap(), Vec::new());
            kind.write(start, &mut written);
            assert_eq!(written, label.as_bytes());
            assert_eq!(start.date(), (2019, if label == "2019" { 1 } else { 7 }, 1));
        }
    }
}
