//! The plain reference: one record at a time, with every value kept, and every statistic worked out from its definition.

use std::collections::BTreeMap;

use brc_common::plan::{Expr, Function, Literal, Percent, Precision};
use brc_common::text::key;
use brc_common::time::{Moment, TimeError, TimeUnit, calendar};
use brc_common::{Decimal, NumberError, OnError, Tally, Value};

use super::cases::Case;
use crate::batch::{BadCell, Fault, Flaw};
use crate::format::asides::{Aside, repeats_heading};
use crate::format::{Kind, Next, Record, read_record};
use crate::pipeline::headings_pass_for_rows;

/// All that a scan shows to the rest of the system. After a stop, only the bad rows count.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// For each key, its rows and each call's value.
    pub groups: BTreeMap<Vec<u8>, (u64, Vec<Option<Value>>)>,
    /// Each with the lines before it.
    pub faults: Vec<(u64, Fault)>,
    /// Lines, rows, filtered rows, bad rows, rows of bare separators, short rows, headings and comments.
    pub counts: [u64; 8],
}

/// A row's key, and its value for each argument.
type Row = (Vec<u8>, Vec<Option<Value>>);

impl Found {
    pub fn counts_of(tally: &Tally) -> [u64; 8] {
        [
            tally.lines,
            tally.rows,
            tally.filtered_rows,
            tally.bad_rows,
            tally.bare_separator_rows,
            tally.short_rows,
            tally.repeated_headings,
            tally.comment_lines,
        ]
    }

    pub fn by_reference(case: &Case, mut data: &[u8]) -> Self {
        let (dialect, mut record, mut tally) =
            (&case.layout.dialect, Record::default(), Tally::default());
        let (mut faults, mut groups) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let watches_headings = headings_pass_for_rows(&case.plan, &case.layout);
        while !data.is_empty() {
            let (length, kind) = match read_record(&mut record, dialect, data, true) {
                Next::Record { length, kind } => (length, kind),
                _ => (data.len(), Kind::Flawed(Flaw::TooLong)),
            };
            let text = data.split_off(..length).unwrap();
            let fits = record.fits(&case.layout);
            let is_heading = kind == Kind::Fields
                && fits
                && watches_headings
                && repeats_heading(&case.layout, text);
            let row = match kind {
                _ if is_heading => {
                    tally.repeated_headings += 1;
                    Ok(None)
                }
                Kind::Fields if fits => Cells { case, record: &record }.row().map(Some),
                Kind::Fields => Err(Fault::Record(Flaw::Width(record.len()))),
                Kind::Flawed(flaw) => Err(Fault::Record(flaw)),
                Kind::Nothing | Kind::BareSeparators => Ok(None),
            };
            tally.short_rows +=
                u64::from(matches!(row, Ok(Some(_))) && record.len() < case.layout.columns);
            let aside =
                Aside::of(&case.layout, text).filter(|_| kind != Kind::Flawed(Flaw::TooLong));
            match row {
                Err(_) if aside == Some(Aside::Heading) => tally.repeated_headings += 1,
                Err(_) if aside == Some(Aside::Comment) => tally.comment_lines += 1,
                Ok(None) => tally.bare_separator_rows += u64::from(kind == Kind::BareSeparators),
                Ok(Some(None)) => tally.filtered_rows += 1,
                Ok(Some(Some((key, values)))) => {
                    tally.rows += 1;
                    groups.entry(key).or_default().push(values);
                }
                Err(fault) => {
                    let swallows_lines =
                        matches!(kind, Kind::Flawed(Flaw::OpenQuote(_) | Flaw::TextAfterQuote(_)))
                            && text[..length - 1].contains(&dialect.line_end);
                    tally.bad_rows += 1;
                    match case.on_error {
                        OnError::Skip { report }
                            if !swallows_lines && kind != Kind::Flawed(Flaw::TooLong) =>
                        {
                            faults
                                .extend((tally.bad_rows <= report).then_some((tally.lines, fault)));
                        }
                        _ => {
                            return Self {
                                faults: [faults, vec![(tally.lines, fault)]].concat(),
                                ..Self::default()
                            };
                        }
                    }
                }
            }
            tally.lines += text.iter().filter(|&&byte| byte == dialect.line_end).count() as u64;
        }
        let finish = |(key, rows): (Vec<u8>, Vec<Vec<Option<Value>>>)| {
            let values = |argument: Option<usize>| {
                rows.iter().filter_map(|row| row[argument?].clone()).collect()
            };
            let calls = case.plan.calls.iter().map(|call| {
                statistic(
                    call.function,
                    case.plan.precision,
                    rows.len() as u64,
                    values(call.argument),
                )
            });
            (key, (rows.len() as u64, calls.collect()))
        };
        Self {
            groups: groups.into_iter().map(finish).collect(),
            faults,
            counts: Self::counts_of(&tally),
        }
    }
}

struct Cells<'a> {
    case: &'a Case,
    record: &'a Record,
}

impl Cells<'_> {
    /// `None` if it fails the filter.
    fn row(&self) -> Result<Option<Row>, Fault> {
        let plan = &self.case.plan;
        if !plan.filter.as_ref().map_or(Ok(true), |filter| self.truth(filter))? {
            return Ok(None);
        }
        let values =
            plan.arguments.iter().map(|argument| self.value(argument)).collect::<Result<_, _>>()?;
        let names: Vec<_> = plan.keys.iter().map(|key| self.name(key)).collect::<Result<_, _>>()?;
        Ok(Some((key::join(&names), values)))
    }

    fn cell(&self, column: usize) -> &[u8] {
        self.record.field(self.case.layout.places[column].index)
    }

    fn is_missing(&self, column: usize) -> bool {
        self.case.layout.dialect.numbers.is_missing(self.cell(column))
    }

    fn text(&self, column: usize) -> Result<&[u8], Fault> {
        Some(self.cell(column))
            .filter(|cell| self.case.plan.spelling.can_decode(cell))
            .ok_or(Fault::Cell(column, BadCell::Encoding))
    }

    fn number(
        &self,
        column: usize,
        why: fn(NumberError) -> BadCell,
    ) -> Result<Option<Decimal>, Fault> {
        self.case
            .layout
            .numbers_in(column)
            .parse(self.cell(column))
            .map_err(|error| Fault::Cell(column, why(error)))
    }

    fn moment(
        &self,
        time: &Expr,
        unit: TimeUnit,
        why: fn(TimeError) -> BadCell,
    ) -> Result<Option<Moment>, Fault> {
        let Expr::Time(column, format) = time else { unreachable!("{time:?} is no time") };
        let read = (!self.is_missing(*column)).then(|| format.moment(self.cell(*column), unit));
        read.transpose().map_err(|error| Fault::Cell(*column, why(error)))
    }

    fn truth(&self, expr: &Expr) -> Result<bool, Fault> {
        match expr {
            Expr::All(parts) => {
                parts.iter().try_fold(true, |all, part| Ok(all & self.truth(part)?))
            }
            Expr::Compare(left, comparison, operand) => {
                let column = left.column().unwrap();
                let order = match operand {
                    Literal::Number(operand) => {
                        self.number(column, BadCell::Tested)?.map(|number| number.cmp(operand))
                    }
                    Literal::Instant(second, nanosecond) => {
                        self.moment(left, TimeUnit::Year, BadCell::TestedTime)?.map(|moment| {
                            moment
                                .instant(self.case.plan.zone.as_ref())
                                .cmp(&(*second, *nanosecond))
                        })
                    }
                    Literal::Text(operand) => self
                        .case
                        .plan
                        .spelling
                        .compare(self.text(column)?, &self.case.plan.spelling.plain(operand)),
                };
                Ok(order.is_some_and(|order| comparison.accepts(order)))
            }
            _ => unreachable!("{expr:?} is no truth"),
        }
    }

    fn value(&self, expr: &Expr) -> Result<Option<Value>, Fault> {
        Ok(match *expr {
            Expr::Number(column) => self.number(column, BadCell::Value)?.map(Value::Exact),
            Expr::Text(column) if self.is_missing(column) => None,
            Expr::Text(column) => {
                Some(Value::Text(self.case.plan.spelling.show(self.text(column)?)))
            }
            _ => unreachable!("{expr:?} is no argument"),
        })
    }

    fn name(&self, expr: &Expr) -> Result<Vec<u8>, Fault> {
        let column = expr.column().unwrap();
        let Expr::Bucket(time, unit) = expr else { return self.text(column).map(Into::into) };
        let Some(moment) = self.moment(time, *unit, BadCell::Time)? else { return Ok(Vec::new()) };
        let second = moment.local_second(self.case.plan.zone.as_ref());
        if !calendar::SECONDS.contains(&second) {
            return Err(Fault::Cell(column, BadCell::Time(TimeError::OutOfRange)));
        }
        let time =
            jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0) + jiff::SignedDuration::from_secs(second);
        Ok(time.to_string().as_bytes()[..unit.length()].into())
    }
}

/// Of a group's values, in the order of the input.
fn statistic(
    function: Function,
    precision: Precision,
    rows: u64,
    values: Vec<Value>,
) -> Option<Value> {
    let (count, numbers) =
        (values.len() as u64, || values.iter().cloned().filter_map(Value::exact));
    let sum = || numbers().reduce(|sum, number| &sum + &number);
    let spread = || {
        let squares =
            numbers().map(|number| &number * &number).reduce(|sum, square| &sum + &square)?;
        (count > 1).then_some(&(&squares * &count.into()) - &(&sum()? * &sum()?))
    };
    let percentile = |percent: Percent| {
        let mut sorted: Vec<_> =
            numbers()
                .map(|number| {
                    if precision == Precision::Exact {
                        number
                    } else {
                        number.divide_to_digits(1, 3)
                    }
                })
                .collect();
        sorted.sort();
        let (rank, share) = percent.place_among(count)?;
        let (below, above) = (&sorted[rank as usize], &sorted[(rank + 1).min(count - 1) as usize]);
        Some(below + &(&(above - below) * &share))
    };
    Some(match function {
        Function::Rows => Value::Count(rows),
        Function::Count => Value::Count(count),
        Function::Missing => Value::Count(rows - count),
        Function::Sum => Value::Exact(sum()?),
        Function::Min => Value::Exact(numbers().min()?),
        Function::Max => Value::Exact(numbers().max()?),
        Function::Mean => Value::Ratio(sum()?, count.into()),
        Function::Variance => Value::Ratio(spread()?, (count * (count - 1)).into()),
        Function::Deviation => Value::Root(spread()?, (count * (count - 1)).into()),
        Function::Median => Value::Exact(percentile(Percent::HALF)?),
        Function::Percentile(percent) => Value::Exact(percentile(percent)?),
        Function::First => values.first()?.clone(),
        Function::Last => values.last()?.clone(),
    })
}
