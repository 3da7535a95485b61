//! Conversions for the settings of a job.

use std::sync::Arc;

use brc_common::{Job, OnError, Task, Tuning};

use crate::enums::{HUGE_PAGES, IO_MODES, KERNELS, decode_enum, encode_enum};
use crate::invalid::{Invalid, PROTOCOL};
use crate::v1;

impl From<&Job> for v1::Job {
    fn from(job: &Job) -> Self {
        Self {
            protocol: PROTOCOL,
            id: job.id,
            seed: job.seed,
            plan: match &job.task {
                Task::CountLines => None,
                Task::Aggregate(plan) => Some((&**plan).into()),
            },
            report_skipped_rows: match job.on_error {
                OnError::Stop => None,
                OnError::Skip { report } => Some(report),
            },
            kernel: encode_enum(&KERNELS, job.tuning.kernel),
            io: encode_enum(&IO_MODES, job.tuning.io),
            huge_pages: encode_enum(&HUGE_PAGES, job.tuning.huge_pages),
            threads: job.tuning.threads.map(|threads| threads as u32),
            allow_growth: job.allow_growth,
            memory_limit: job.memory_limit,
            reports_passages: job.reports_passages,
            leaves_open_records: job.leaves_open_records,
        }
    }
}

impl TryFrom<v1::Job> for Job {
    type Error = Invalid;

    fn try_from(job: v1::Job) -> Result<Self, Invalid> {
        if job.protocol != PROTOCOL {
            return Err(Invalid::Protocol(job.protocol));
        }
        if job.threads == Some(0) {
            return Err("a job without threads".into());
        }
        let tuning = Tuning {
            kernel: decode_enum(&KERNELS, job.kernel)?,
            io: decode_enum(&IO_MODES, job.io)?,
            huge_pages: decode_enum(&HUGE_PAGES, job.huge_pages)?,
            threads: job.threads.map(|threads| threads as usize),
        };
        Ok(Self {
            id: job.id,
            seed: job.seed,
            task: match job.plan {
                None => Task::CountLines,
                Some(plan) => Task::Aggregate(Arc::new(plan.try_into()?)),
            },
            on_error: job
                .report_skipped_rows
                .map_or(OnError::Stop, |report| OnError::Skip { report }),
            tuning,
            allow_growth: job.allow_growth,
            memory_limit: job.memory_limit,
            reports_passages: job.reports_passages,
            leaves_open_records: job.leaves_open_records,
        })
    }
}
