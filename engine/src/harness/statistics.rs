//! Every statistic, worked out from its definition.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use brc_common::Value;
use brc_common::plan::{Call, Expr, Function, Percent, Plan, Precision};
use brc_common::scalar::Datum;

/// `all` has each row of a group in the order of the input, with a value for each argument.
pub fn of(
    plan: &Plan,
    Call { function, argument, second }: Call,
    all: &[Vec<Option<Value>>],
) -> Option<Value> {
    let (rows, precision) = (all.len() as u64, plan.precision);
    let values: Vec<Value> = all.iter().filter_map(|row| row[argument?].clone()).collect();
    let compare =
        |a: &Value, b: &Value| Datum::from(Some(a.clone())).compare(&Some(b.clone()).into());
    // Each with its second value.
    let seconded = || {
        all.iter()
            .filter_map(|row| Some((row[argument?].clone(), row[second.or(argument)?].as_ref()?)))
    };
    let ranked = || seconded().filter_map(|(value, rank)| Some((value?, rank)));
    let sorted = || {
        let mut sorted = values.clone();
        sorted.sort_by(compare);
        sorted.into_iter()
    };
    let spelling = plan.spelling_of(
        &plan.arguments.get(argument.unwrap_or(0)).cloned().unwrap_or(Expr::integer(0)),
    );
    let texts = || {
        values.iter().filter_map(|value| {
            if let Value::Text(text) = value { Some(spelling.plain(text)) } else { None }
        })
    };
    let (count, numbers) =
        (values.len() as u64, || values.iter().cloned().filter_map(Value::exact));
    let sum = || numbers().reduce(|sum, number| &sum + &number);
    let spread = || {
        let squares =
            numbers().map(|number| &number * &number).reduce(|sum, square| &sum + &square)?;
        Some(&(&squares * &count.into()) - &(&sum()? * &sum()?))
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
        Function::Variance | Function::Deviation if count < 2 => return None,
        Function::PopulationVariance => Value::Ratio(spread()?, (count * count).into()),
        Function::PopulationDeviation => Value::Root(spread()?, (count * count).into()),
        Function::Variance => Value::Ratio(spread()?, (count * (count - 1)).into()),
        Function::Deviation => Value::Root(spread()?, (count * (count - 1)).into()),
        Function::Median => Value::Exact(percentile(Percent::HALF)?),
        Function::Percentile(percent) => Value::Exact(percentile(percent)?),
        Function::First => seconded().next()?.0?,
        Function::Last => seconded().next_back()?.0?,
        Function::ArgMin => ranked().min_by(|a, b| compare(a.1, b.1))?.0,
        Function::ArgMax => ranked().min_by(|a, b| compare(b.1, a.1))?.0,
        Function::Least(place) => sorted().nth(place as usize - 1)?,
        Function::Greatest(place) => sorted().nth_back(place as usize - 1)?,
        // The sketch is exact for as few values as a case has.
        Function::Distinct | Function::RoughDistinct => {
            Value::Count(texts().collect::<BTreeSet<_>>().len() as u64)
        }
        Function::Mode => Value::Text(
            texts()
                .min_by_key(|text| Reverse(texts().filter(|other| other == text).count()))?
                .into(),
        ),
        Function::DiscretePercentile(_) => sorted().nth(function.place_among(count)?.0 as usize)?,
        Function::List | Function::DistinctList => unreachable!("statements test them"),
        Function::Share => unreachable!("no plan has it"),
    })
}
