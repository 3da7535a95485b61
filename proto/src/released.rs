//! Protocol 4, which has no plan: its question lies partly in the job, and partly in each file's layout.

use std::sync::Arc;

use brc_common::plan::{Function, Plan};
use brc_common::question::{Bucket, Filter, Key, Question, Selection};
use brc_common::{Column, Decimal, Layout, NumberFormat};
use brc_engine::aggregate::{
    Accumulator, Columns, Frequencies, Integers, Kind, Narrow, Schema, Squares, Summaries,
};
use brc_engine::state::Partial;

use crate::enums::{COMPARISONS, TIME_UNITS, VALUE_COUNTS, decode_enum};
use crate::expr::decode_time_format;
use crate::invalid::Invalid;
use crate::plan::decode_spelling;
use crate::v1;

/// The largest scale of a number that travels as a mantissa.
const MAX_SCALE: u32 = 18;

pub struct Released {
    question: Question,
    /// Of a plan that has the job's statistics, but reads no file.
    pub schema: Schema,
}

impl Released {
    pub fn new(query: &v1::Query) -> Result<Self, Invalid> {
        if query.keys.max(query.fields) as usize > Layout::MAX_COLUMNS {
            return Err("too many columns".into());
        }
        let counts = decode_enum(&VALUE_COUNTS, query.counts)?;
        let functions = [
            Some(Function::Sum),
            query.squares.then_some(Function::Variance),
            counts.map(|_| Function::Median),
        ];
        let question = Question {
            functions: functions.into_iter().flatten().collect(),
            precision: counts.unwrap_or_default(),
            time_format: Some(decode_time_format(&query.time_format)?),
            spelling: decode_spelling(
                query.encoding.as_deref(),
                query.exact_text,
                query.ignore_case,
                true,
            )?,
            ..Question::default()
        };
        let column = Column { index: 0, name: String::new() };
        let keys = vec![Key { column: column.clone(), bucket: None }; query.keys as usize];
        let selection =
            Selection { keys, values: vec![column; query.fields as usize], ..Selection::default() };
        Ok(Self {
            schema: Schema::new(&question.plan(&selection, &NumberFormat::default())),
            question,
        })
    }

    /// The plan for the files of one layout.
    pub fn bind(&self, layout: v1::Layout) -> Result<(Arc<Plan>, Layout), Invalid> {
        let key = |key: &v1::Column| {
            Ok(Key {
                column: key.into(),
                bucket: decode_enum(&TIME_UNITS, key.bucket)?.map(Bucket::Unit),
            })
        };
        let filter = |filter: &v1::Filter| {
            Ok(Filter {
                column: filter.column.as_ref().ok_or("a filter without a column")?.into(),
                comparison: decode_enum(&COMPARISONS, filter.comparison)?,
                operand: filter.operand.clone(),
                is_quoted: filter.is_quoted,
            })
        };
        let selection = Selection {
            keys: layout.keys.iter().map(key).collect::<Result<_, Invalid>>()?,
            values: layout.values.iter().map(Into::into).collect(),
            filters: layout.filters.iter().map(filter).collect::<Result<_, Invalid>>()?,
            wanted: Vec::new(),
        };
        if (selection.keys.len(), selection.values.len())
            != (self.schema.plan.keys.len(), self.schema.plan.arguments.len())
        {
            return Err("a layout that does not suit the job".into());
        }
        let layout = layout.with_places(selection.columns().cloned().collect())?;
        Ok((self.question.plan(&selection, &layout.dialect.numbers).into(), layout))
    }

    pub fn encode(&self, mut partial: Partial) -> v1::Partial {
        let mut fields = vec![v1::FieldColumns::default(); self.schema.plan.arguments.len()];
        let groups: Vec<u32> = (0..partial.groups() as u32).collect();
        for (&(argument, kind), columns) in
            self.schema.kinds.iter().zip(std::mem::take(&mut partial.accumulated))
        {
            let field = &mut fields[argument];
            match kind {
                Kind::Summary => put_summaries(
                    &filled(Summaries::default(), &columns, &groups),
                    &partial.rows,
                    field,
                ),
                Kind::Squares => {
                    let squares = filled(Squares::default(), &columns, &groups);
                    field.squares =
                        groups.iter().map(|&group| (&squares.total(group)).into()).collect();
                }
                Kind::Frequencies => {
                    field.counts = Some(counts(
                        &filled(Frequencies::new(self.question.precision), &columns, &groups),
                        &groups,
                    ));
                }
                _ => unreachable!("protocol 4 has no other statistics"),
            }
        }
        v1::Partial { fields, ..partial.into() }
    }
}

fn filled<A: Accumulator>(mut accumulator: A, columns: &Columns, groups: &[u32]) -> A {
    accumulator.grow(groups.len());
    accumulator.merge(columns, 0, groups);
    accumulator
}

fn put_summaries(summaries: &Summaries, rows: &Integers, field: &mut v1::FieldColumns) {
    let mut narrow: [Integers; 3] = Default::default();
    for (group, rows) in (0..).zip(rows.iter()) {
        let ((parts, scale), wide) = (summaries.narrow_parts(), summaries.wide_part(group));
        let Narrow { count, sum, min, max } = parts[group as usize];
        field.missing.push(rows as u64 - count);
        field.scale.push(scale.into());
        narrow.iter_mut().zip([sum, min, max]).for_each(|(column, mantissa)| column.push(mantissa));
        if let Some([sum, min, max]) =
            wide.map(|wide| wide.map(|number| Some((&number.normalized()).into())))
        {
            field.wide.push(v1::WideStatistics { group, sum, min, max });
        }
    }
    [field.sum, field.min, field.max] = narrow.map(|column| Some(column.into()));
}

fn counts(frequencies: &Frequencies, groups: &[u32]) -> v1::CountColumns {
    let mantissa = |value: &Decimal| {
        i64::try_from(value.small_at(value.scale())?).ok().filter(|_| value.scale() <= MAX_SCALE)
    };
    let mut counts = v1::CountColumns::default();
    for &group in groups {
        for (value, count) in frequencies.values(group) {
            let Some(mantissa) = mantissa(&value) else {
                counts.wide.push(v1::WideCount { group, value: Some((&value).into()), count });
                continue;
            };
            counts.group.push(group);
            counts.mantissa.push(mantissa);
            counts.scale.push(value.scale());
            counts.count.push(count);
        }
    }
    counts
}
