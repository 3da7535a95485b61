//! Conversions for what a worker sends.

use brc_common::{Decimal, Failure, Passage, RangeSummary, Tally, WorkerInfo};
use brc_engine::aggregate::{Columns, GroupLayout, Integers};
use brc_engine::state::Partial;

use crate::enums::{KERNELS, decode_enum, encode_enum};
use crate::invalid::{Invalid, PROTOCOL};
use crate::v1;

const MAX_THREADS: u32 = 1 << 16;

impl From<&WorkerInfo> for v1::DescribeResponse {
    fn from(info: &WorkerInfo) -> Self {
        Self {
            protocol: PROTOCOL,
            version: info.version.clone(),
            instance: info.instance,
            host: info.host.clone(),
            host_name: info.host_name.clone(),
            pid: info.pid,
            numa_node: info.numa_node,
            cpus: info.cpus.iter().map(|&cpu| cpu as u32).collect(),
            threads: info.threads as u32,
            kernel: encode_enum(&KERNELS, Some(info.kernel)),
            jobs: info.jobs as u32,
        }
    }
}

impl TryFrom<v1::DescribeResponse> for WorkerInfo {
    type Error = Invalid;

    fn try_from(info: v1::DescribeResponse) -> Result<Self, Invalid> {
        if info.protocol != PROTOCOL {
            return Err(Invalid::Protocol(info.protocol));
        }
        if !(1..=MAX_THREADS).contains(&info.threads) || !info.cpus.is_sorted() {
            return Err("an impossible set of threads".into());
        }
        Ok(Self {
            version: info.version,
            instance: info.instance,
            host: info.host,
            host_name: info.host_name,
            pid: info.pid,
            numa_node: info.numa_node,
            cpus: info.cpus.into_iter().map(|cpu| cpu as usize).collect(),
            threads: info.threads as usize,
            kernel: decode_enum(&KERNELS, info.kernel)?.ok_or("a worker without a kernel")?,
            jobs: info.jobs as usize,
        })
    }
}

impl From<Partial> for v1::Partial {
    fn from(Partial { keys, key_lengths, rows, accumulated }: Partial) -> Self {
        let encode = |Columns { integers, ends, blobs }| v1::Columns {
            integers: integers.into_iter().map(Into::into).collect(),
            ends: Some(ends.into()),
            blobs,
        };
        Self {
            keys,
            key_lengths: Some(key_lengths.into()),
            rows: Some(rows.into()),
            accumulated: accumulated.into_iter().map(encode).collect(),
        }
    }
}

impl v1::Partial {
    /// The partial, checked against the plan that it answers.
    pub fn into_partial(self, schema: &GroupLayout) -> Result<Partial, Invalid> {
        let partial = self.into_unchecked()?;
        partial.check(schema)?;
        Ok(partial)
    }

    pub(crate) fn into_unchecked(self) -> Result<Partial, Invalid> {
        let decode = |columns: v1::Columns| {
            let all = columns.integers.into_iter().map(|column| integers(Some(column)));
            Ok(Columns {
                integers: all.collect::<Result<_, _>>()?,
                ends: integers(columns.ends)?,
                blobs: columns.blobs,
            })
        };
        let accumulated =
            self.accumulated.into_iter().map(decode).collect::<Result<_, Invalid>>()?;
        Ok(Partial {
            keys: self.keys,
            key_lengths: integers(self.key_lengths)?,
            rows: integers(self.rows)?,
            accumulated,
        })
    }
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

impl From<&Decimal> for v1::Decimal {
    fn from(decimal: &Decimal) -> Self {
        Self { mantissa: decimal.mantissa_bytes(), scale: decimal.scale() }
    }
}

impl TryFrom<v1::Decimal> for Decimal {
    type Error = Invalid;

    fn try_from(decimal: v1::Decimal) -> Result<Self, Invalid> {
        Self::from_bytes(&decimal.mantissa, decimal.scale).ok_or("a decimal out of range".into())
    }
}

impl From<Passage> for v1::Passage {
    fn from(Passage { bytes, lines, tail, checksum, is_before_open_record }: Passage) -> Self {
        Self { bytes, lines, tail, checksum, is_before_open_record }
    }
}

impl From<v1::Passage> for Passage {
    fn from(
        v1::Passage { bytes, lines, tail, checksum, is_before_open_record }: v1::Passage,
    ) -> Self {
        Self { bytes, lines, tail, checksum, is_before_open_record }
    }
}

/// Converts both ways between the flat message and the summary with its tally.
macro_rules! convert_summary {
    ($($count:ident),*) => {
        impl v1::RangeSummary {
            pub fn new(attempt: u64, RangeSummary { bytes, last_segment_lines, stopped, has_enough, tally, sightings, damage, passages }: RangeSummary) -> Self {
                let (damaged_segment, damage) = damage.map_or((0, None), |(segment, failure)| (segment as u32, Some(failure.into())));
                let sets = [sightings.found, sightings.with_markers, sightings.with_words, sightings.with_numbers];
                let [found_columns, columns_with_markers, columns_with_words, columns_with_numbers] = sets.map(|set| set.into_iter().map(|column| column as u32).collect());
                let passages = passages.into_iter().map(Into::into).collect();
                Self { attempt, passages, bytes, last_segment_lines, stopped, has_enough, found_columns, columns_with_markers, columns_with_words, columns_with_numbers, damage, damaged_segment, $($count: tally.$count),* }
            }
        }

        impl TryFrom<v1::RangeSummary> for RangeSummary {
            type Error = Invalid;

            fn try_from(summary: v1::RangeSummary) -> Result<Self, Invalid> {
                let damage = summary.damage.map(Failure::try_from).transpose()?.map(|failure| (summary.damaged_segment as usize, failure));
                let v1::RangeSummary { bytes, last_segment_lines, stopped, has_enough, .. } = summary;
                let lists = [summary.found_columns, summary.columns_with_markers, summary.columns_with_words, summary.columns_with_numbers];
                let [found, with_markers, with_words, with_numbers] = lists.map(|list| list.into_iter().map(|column| column as usize).collect());
                let sightings = brc_common::Sightings { found, with_markers, with_words, with_numbers };
                let passages = summary.passages.into_iter().map(Into::into).collect();
                Ok(Self { passages, bytes, last_segment_lines, stopped, has_enough, sightings, damage, tally: Tally { $($count: summary.$count),* } })
            }
        }
    };
}
convert_summary!(
    lines,
    rows,
    cells,
    filtered_rows,
    bad_rows,
    bare_separator_rows,
    short_rows,
    repeated_headings,
    comment_lines,
    footer_lines,
    reference_rows,
    slow_function_rows,
    mapped_bytes,
    read_bytes,
    huge_page_bytes,
    uncached_bytes,
    spilled_bytes,
    busy_nanos
);
