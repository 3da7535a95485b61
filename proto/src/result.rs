//! Conversions for what a worker sends.

use brc_common::{
    BadRow, CountColumns, Decimal, Failure, FailureKind, FieldColumns, Integers, Partial, Query,
    RangeResult, RangeSummary, Tally, Trimmed, Wide, WorkerInfo, key,
};

use crate::job::{decode_enum, decode_kernel, encode_enum, encode_kernel};
use crate::v1::run_response::Response;
use crate::{Invalid, PROTOCOL, check_protocol, v1};

/// Far beyond any sum of legal numbers, and small enough to keep arithmetic quick.
const MAX_DECIMAL_SIZE: usize = 2048;
const MAX_THREADS: u32 = 1 << 16;
const BAD_ROWS_BYTES: usize = 1 << 20;

const FAILURE_KINDS: [(FailureKind, v1::FailureKind); 3] = [
    (FailureKind::Input, v1::FailureKind::Input),
    (FailureKind::Limit, v1::FailureKind::Limit),
    (FailureKind::Unsupported, v1::FailureKind::Unsupported),
];

impl Response {
    /// The messages that carry one range's result.
    pub fn stream(attempt: u64, result: RangeResult) -> impl Iterator<Item = Self> {
        let mut bad_rows = result.bad_rows.into_iter().peekable();
        let batches = std::iter::from_fn(move || {
            let (mut rows, mut bytes) = (Vec::new(), 0);
            while let Some(row) = bad_rows.next_if(|_| bytes < BAD_ROWS_BYTES) {
                bytes += row.message.len() + row.text.len();
                rows.push(row.into());
            }
            (!rows.is_empty()).then_some(Self::BadRows(v1::BadRows { rows }))
        });
        let partials = result.partials.into_iter().map(|partial| Self::Partial(partial.into()));
        partials
            .chain(batches)
            .chain([Self::Summary(v1::RangeSummary::new(attempt, result.summary))])
    }
}

impl From<&WorkerInfo> for v1::DescribeResponse {
    fn from(info: &WorkerInfo) -> Self {
        Self {
            protocol: PROTOCOL,
            version: info.version.clone(),
            instance: info.instance,
            host: info.host.clone(),
            pid: info.pid,
            numa_node: info.numa_node,
            cpus: info.cpus.iter().map(|&cpu| cpu as u32).collect(),
            threads: info.threads as u32,
            kernel: encode_kernel(Some(info.kernel)),
            jobs: info.jobs as u32,
        }
    }
}

impl TryFrom<v1::DescribeResponse> for WorkerInfo {
    type Error = Invalid;

    fn try_from(info: v1::DescribeResponse) -> Result<Self, Invalid> {
        check_protocol(info.protocol)?;
        if !(1..=MAX_THREADS).contains(&info.threads) || !info.cpus.is_sorted() {
            return Err("an impossible set of threads".into());
        }
        Ok(Self {
            version: info.version,
            instance: info.instance,
            host: info.host,
            pid: info.pid,
            numa_node: info.numa_node,
            cpus: info.cpus.into_iter().map(|cpu| cpu as usize).collect(),
            threads: info.threads as usize,
            kernel: decode_kernel(info.kernel)?.ok_or("a worker without a kernel")?,
            jobs: info.jobs as usize,
        })
    }
}

impl From<Partial> for v1::Partial {
    fn from(Partial { keys, key_lengths, rows, fields }: Partial) -> Self {
        Self {
            keys,
            key_lengths: Some(key_lengths.into()),
            rows: Some(rows.into()),
            fields: fields.into_iter().map(Into::into).collect(),
        }
    }
}

impl v1::Partial {
    /// The partial, checked against the query that it answers.
    pub fn into_partial(self, query: &Query) -> Result<Partial, Invalid> {
        let fields = self.fields.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?;
        let partial = Partial {
            keys: self.keys,
            key_lengths: integers(self.key_lengths)?,
            rows: integers(self.rows)?,
            fields,
        };
        partial.check(query.fields)?;
        let well_formed = match query.keys {
            0 => partial.keys.is_empty(),
            1 => true,
            columns => partial.keys().all(|key| key::cells(key, columns).count() == columns),
        };
        if well_formed { Ok(partial) } else { Err("a key with the wrong number of cells".into()) }
    }
}

impl From<FieldColumns> for v1::FieldColumns {
    fn from(
        FieldColumns { missing, scale, sum, min, max, wide, squares, counts }: FieldColumns,
    ) -> Self {
        let wide = wide.iter().map(|(group, wide)| v1::WideStatistics {
            group: *group,
            sum: Some((&wide.sum).into()),
            min: Some((&wide.min).into()),
            max: Some((&wide.max).into()),
        });
        Self {
            missing: missing.0,
            scale: scale.0,
            sum: Some(sum.into()),
            min: Some(min.into()),
            max: Some(max.into()),
            wide: wide.collect(),
            squares: squares.iter().map(Into::into).collect(),
            counts: Some(counts.into()),
        }
    }
}

impl TryFrom<v1::FieldColumns> for FieldColumns {
    type Error = Invalid;

    fn try_from(
        v1::FieldColumns { missing, scale, sum, min, max, wide, squares, counts }: v1::FieldColumns,
    ) -> Result<Self, Invalid> {
        let wide = wide.into_iter().map(|wide| {
            Ok((
                wide.group,
                Wide { sum: decimal(wide.sum)?, min: decimal(wide.min)?, max: decimal(wide.max)? },
            ))
        });
        let wide = wide.collect::<Result<_, Invalid>>()?;
        let squares = squares.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?;
        let counts = counts.unwrap_or_default().try_into()?;
        Ok(Self {
            missing: Trimmed(compact(missing)),
            scale: Trimmed(compact(scale)),
            sum: integers(sum)?,
            min: integers(min)?,
            max: integers(max)?,
            wide,
            squares,
            counts,
        })
    }
}

impl From<CountColumns> for v1::CountColumns {
    fn from(CountColumns { group, mantissa, scale, count, wide }: CountColumns) -> Self {
        let wide = wide.into_iter().map(|(group, value, count)| v1::WideCount {
            group,
            value: Some((&value).into()),
            count,
        });
        Self { group, mantissa, scale: scale.0, count, wide: wide.collect() }
    }
}

impl TryFrom<v1::CountColumns> for CountColumns {
    type Error = Invalid;

    fn try_from(
        v1::CountColumns { group, mantissa, scale, count, wide }: v1::CountColumns,
    ) -> Result<Self, Invalid> {
        let wide = wide.into_iter().map(|wide| Ok((wide.group, decimal(wide.value)?, wide.count)));
        let wide = wide.collect::<Result<_, Invalid>>()?;
        Ok(Self {
            group: compact(group),
            mantissa: compact(mantissa),
            scale: Trimmed(compact(scale)),
            count: compact(count),
            wide,
        })
    }
}

/// Varints double their vectors as they are decoded. A copy has no spare room, and may be held for long.
fn compact<T: Copy>(decoded: Vec<T>) -> Vec<T> {
    decoded.as_slice().into()
}

impl From<Integers> for v1::Integers {
    fn from(integers: Integers) -> Self {
        let (width, values) = integers.into_bytes();
        Self { width, values }
    }
}

fn integers(integers: Option<v1::Integers>) -> Result<Integers, Invalid> {
    let whole =
        integers.and_then(|v1::Integers { width, values }| Integers::from_bytes(width, values));
    whole.ok_or("a missing or broken column of integers".into())
}

fn decimal(decimal: Option<v1::Decimal>) -> Result<Decimal, Invalid> {
    decimal.ok_or("a statistic without a value")?.try_into()
}

impl From<&Decimal> for v1::Decimal {
    fn from(decimal: &Decimal) -> Self {
        Self { mantissa: decimal.mantissa_bytes(), scale: decimal.scale() }
    }
}

impl TryFrom<v1::Decimal> for Decimal {
    type Error = Invalid;

    fn try_from(decimal: v1::Decimal) -> Result<Self, Invalid> {
        if decimal.mantissa.len().max(decimal.scale as usize) > MAX_DECIMAL_SIZE {
            return Err("a decimal out of range".into());
        }
        Ok(Self::from_bytes(&decimal.mantissa, decimal.scale))
    }
}

impl From<BadRow> for v1::BadRow {
    fn from(BadRow { segment, lines_before, message, text }: BadRow) -> Self {
        Self { segment: segment as u32, lines_before, message, text }
    }
}

impl From<v1::BadRow> for BadRow {
    fn from(v1::BadRow { segment, lines_before, message, text }: v1::BadRow) -> Self {
        Self { segment: segment as usize, lines_before, message, text }
    }
}

/// Converts both ways between the flat message and the summary with its tally.
macro_rules! convert_summary {
    ($($count:ident),*) => {
        impl v1::RangeSummary {
            fn new(attempt: u64, RangeSummary { bytes, last_segment_lines, stopped, tally }: RangeSummary) -> Self {
                Self { attempt, bytes, last_segment_lines, stopped, $($count: tally.$count),* }
            }
        }

        impl From<v1::RangeSummary> for RangeSummary {
            fn from(summary: v1::RangeSummary) -> Self {
                let v1::RangeSummary { bytes, last_segment_lines, stopped, .. } = summary;
                Self { bytes, last_segment_lines, stopped, tally: Tally { $($count: summary.$count),* } }
            }
        }
    };
}
convert_summary!(
    lines,
    rows,
    filtered_rows,
    bad_rows,
    bare_separator_rows,
    mapped_bytes,
    read_bytes,
    huge_page_bytes,
    uncached_bytes,
    busy_nanos
);

impl From<Failure> for v1::Failure {
    fn from(failure: Failure) -> Self {
        Self { kind: encode_enum(&FAILURE_KINDS, failure.kind), message: failure.message }
    }
}

impl TryFrom<v1::Failure> for Failure {
    type Error = Invalid;

    fn try_from(failure: v1::Failure) -> Result<Self, Invalid> {
        Ok(Self { kind: decode_enum(&FAILURE_KINDS, failure.kind)?, message: failure.message })
    }
}
