//! The plain reference: one record at a time, with every value kept.

use std::collections::BTreeMap;

use brc_common::plan::{BucketLabel, Expr, Literal, Operator, Plan, Program};
use brc_common::scalar::{Datum, Time};
use brc_common::text::looks::is_code;
use brc_common::text::{key, trim_blanks};
use brc_common::time::{Moment, TimeError, TimeUnit, calendar};
use brc_common::{Decimal, NumberError, OnError, Tally, Value};

use super::cases::Case;
use super::statistics;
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
        let Plan { filter, keys, arguments, zone, .. } = &*case.plan;
        let programs: Vec<_> = filter
            .iter()
            .chain(keys)
            .chain(arguments)
            .map(|expr| Program::new(expr, zone.as_ref()).unwrap())
            .collect();
        let watches_headings = headings_pass_for_rows(&case.plan, &case.layout);
        while !data.is_empty() {
            let next = read_record(&mut record, dialect, data, true);
            let (length, kind) = match next.checking_shape(&record, &case.layout) {
                Next::Record { length, kind } => (length, kind),
                _ => (data.len(), Kind::Flawed(Flaw::TooLong)),
            };
            let text = data.split_off(..length).unwrap();

            let is_heading =
                kind == Kind::Fields && watches_headings && repeats_heading(&case.layout, text);
            let row = match kind {
                _ if is_heading => {
                    tally.repeated_headings += 1;
                    Ok(None)
                }
                Kind::Fields => {
                    Cells { case, record: &record, programs: &programs }.row().map(Some)
                }

                Kind::Flawed(flaw) => Err(Fault::Record(flaw)),
                Kind::Nothing | Kind::BareSeparators => Ok(None),
            };
            tally.short_rows +=
                u64::from(matches!(row, Ok(Some(_))) && record.len() < case.layout.columns);
            let aside = Aside::of(&case.layout, text)
                .filter(|_| !matches!(kind, Kind::Flawed(Flaw::TooLong | Flaw::Doubt(_))));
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
                            if !swallows_lines
                                && !matches!(
                                    kind,
                                    Kind::Flawed(Flaw::TooLong | Flaw::Doubt(_))
                                ) =>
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
            let calls = case.plan.calls.iter().map(|&call| statistics::of(&case.plan, call, &rows));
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
    /// For the plan's filter, keys and arguments.
    programs: &'a [Program<'a>],
}

impl Cells<'_> {
    /// `None` if it fails the filter.
    fn row(&self) -> Result<Option<Row>, Fault> {
        let plan = &self.case.plan;
        let passes = match &plan.filter {
            None => true,
            Some(Expr::Op(Operator::All, tests)) => {
                tests.iter().try_fold(true, |all, test| self.passes(test).map(|own| all & own))?
            }
            Some(filter) => self.datum(filter)?.truth() == Some(true),
        };
        if !passes {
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

    fn text(&self, column: usize) -> Result<String, Fault> {
        let decoded = self.case.layout.encoding_of(column).decode(self.cell(column));
        decoded.map_err(|why| Fault::Cell(column, why.into()))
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

    /// One test of `--where`. Its texts are compared as keys are, and its bad cells have a cure of their own.
    fn passes(&self, test: &Expr) -> Result<bool, Fault> {
        let (spelling, column) = (self.case.plan.spelling, test.column().unwrap());
        match (test, test.parts()) {
            (
                Expr::Op(Operator::Compare(comparison), _),
                [Expr::Cell(_), Expr::Constant(Literal::Text(operand))],
            ) => {
                let order = spelling.compare(&self.text(column)?, &spelling.plain(operand));
                Ok(comparison.accepts(order))
            }
            _ => match Program::new(test, None).unwrap().run(&|leaf| self.leaf(leaf)) {
                Err(Fault::Cell(_, BadCell::Value(why))) => {
                    Err(Fault::Cell(column, BadCell::Tested(why)))
                }
                Err(Fault::Cell(_, BadCell::Time(why))) => {
                    Err(Fault::Cell(column, BadCell::TestedTime(why)))
                }
                verdict => Ok(verdict?.truth() == Some(true)),
            },
        }
    }

    fn datum(&self, expr: &Expr) -> Result<Datum<'static>, Fault> {
        let program =
            self.programs.iter().find(|program| std::ptr::eq(program.expr, expr)).unwrap();
        program.run(&|leaf| self.leaf(leaf)).map(Datum::into_owned)
    }

    fn leaf(&self, expr: &Expr) -> Result<Datum<'static>, Fault> {
        let plan = &self.case.plan;
        Ok(match *expr {
            Expr::Number(column) => match self.number(column, BadCell::Value)? {
                Some(_) if plan.is_typed_by_sample(column) && is_code(self.cell(column)) => {
                    return Err(Fault::Cell(column, BadCell::LeadingZero));
                }
                number => number.map_or(Datum::Null, Datum::Number),
            },
            Expr::Spelling(column) if self.is_missing(column) => Datum::Null,
            Expr::Spelling(column) => {
                Datum::of_text(plan.spelling.show(self.text(column)?.as_bytes()).into_bytes())
            }
            Expr::Filled(column) if self.cell(column).is_empty() => Datum::Null,
            Expr::Filled(column)
                if !plan.spelling.is_exact && trim_blanks(self.cell(column)).is_empty() =>
            {
                Datum::Null
            }
            Expr::Filled(column) => Datum::of_text(self.text(column)?.into_bytes()),
            Expr::Time(column, _) => {
                match self.moment(expr, plan.time_unit(column), BadCell::Time)? {
                    Some(moment) => {
                        let out_of_range =
                            Fault::Cell(column, BadCell::Time(TimeError::OutOfRange));
                        Time::instant(moment, plan.zone.as_ref()).or(Err(out_of_range))?.datum()
                    }
                    None => Datum::Null,
                }
            }
            _ => unreachable!("{expr:?} is no cell of a table"),
        })
    }

    fn value(&self, expr: &Expr) -> Result<Option<Value>, Fault> {
        Ok(self.datum(expr)?.into_value())
    }

    fn name(&self, expr: &Expr) -> Result<Vec<u8>, Fault> {
        let (time, unit) = match (expr, BucketLabel::written_by(expr), expr.parts()) {
            (Expr::Cell(column), ..) => return self.text(*column).map(Into::into),
            (_, Some(BucketLabel::Unit(unit)), [time @ Expr::Time(..), _])
                if self.case.plan.zone.is_none() =>
            {
                (time, unit)
            }
            _ => {
                let (value, mut name) = (self.datum(expr)?, Vec::new());
                name.extend(
                    matches!(&value, Datum::Text(text) if key::needs_mark(text)).then_some(0),
                );
                match &value {
                    Datum::Number(number) => key::write_number(number, &mut name),
                    _ => name.extend_from_slice(value.text()),
                }
                return Ok(name);
            }
        };
        let column = time.column().unwrap();
        let Some(moment) = self.moment(time, self.case.plan.time_unit(column), BadCell::Time)?
        else {
            return Ok(Vec::new());
        };
        let second = moment.local_second(self.case.plan.zone.as_ref());
        if !calendar::SECONDS.contains(&second) {
            return Err(Fault::Cell(column, BadCell::Time(TimeError::OutOfRange)));
        }
        let time =
            jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0) + jiff::SignedDuration::from_secs(second);
        Ok(time.to_string().as_bytes()[..unit.length()].into())
    }
}
