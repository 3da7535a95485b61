//! Conversions for the settings of a job.

use brc_common::{HugePages, IoMode, Job, KernelKind, Query, Task, Tuning};

use crate::{Invalid, PROTOCOL, check_protocol, v1};

const KERNELS: [(Option<KernelKind>, v1::Kernel); 5] = [
    (None, v1::Kernel::Unspecified),
    (Some(KernelKind::Scalar), v1::Kernel::Scalar),
    (Some(KernelKind::Avx2), v1::Kernel::Avx2),
    (Some(KernelKind::Avx512), v1::Kernel::Avx512),
    (Some(KernelKind::Neon), v1::Kernel::Neon),
];
const IO_MODES: [(Option<IoMode>, v1::IoMode); 3] = [
    (None, v1::IoMode::Unspecified),
    (Some(IoMode::Mmap), v1::IoMode::Mmap),
    (Some(IoMode::Read), v1::IoMode::Read),
];
const HUGE_PAGES: [(HugePages, v1::HugePages); 3] = [
    (HugePages::Auto, v1::HugePages::Unspecified),
    (HugePages::Collapse, v1::HugePages::Collapse),
    (HugePages::Off, v1::HugePages::Off),
];

pub(crate) fn encode_enum<T: PartialEq, W: Copy + Into<i32>>(table: &[(T, W)], value: T) -> i32 {
    table.iter().find(|(ours, _)| *ours == value).map_or(0, |&(_, wire)| wire.into())
}

pub(crate) fn decode_enum<T: Copy, W: Copy + Into<i32>>(
    table: &[(T, W)],
    number: i32,
) -> Result<T, Invalid> {
    Ok(table.iter().find(|&&(_, wire)| wire.into() == number).ok_or("an unknown enum value")?.0)
}

pub(crate) fn encode_kernel(kernel: Option<KernelKind>) -> i32 {
    encode_enum(&KERNELS, kernel)
}

pub(crate) fn decode_kernel(number: i32) -> Result<Option<KernelKind>, Invalid> {
    decode_enum(&KERNELS, number)
}

impl From<&Job> for v1::Job {
    fn from(job: &Job) -> Self {
        Self {
            protocol: PROTOCOL,
            id: job.id,
            query: match &job.task {
                Task::CountLines => None,
                Task::Aggregate(query) => Some(query.into()),
            },
            kernel: encode_kernel(job.tuning.kernel),
            io: encode_enum(&IO_MODES, job.tuning.io),
            huge_pages: encode_enum(&HUGE_PAGES, job.tuning.huge_pages),
            threads: job.tuning.threads.map(|threads| threads as u32),
            allow_growth: job.allow_growth,
            memory_limit: job.memory_limit,
        }
    }
}

impl TryFrom<v1::Job> for Job {
    type Error = Invalid;

    fn try_from(job: v1::Job) -> Result<Self, Invalid> {
        check_protocol(job.protocol)?;
        if job.threads == Some(0) {
            return Err("a job without threads".into());
        }
        let tuning = Tuning {
            kernel: decode_kernel(job.kernel)?,
            io: decode_enum(&IO_MODES, job.io)?,
            huge_pages: decode_enum(&HUGE_PAGES, job.huge_pages)?,
            threads: job.threads.map(|threads| threads as usize),
        };
        let task =
            job.query.map(Query::try_from).transpose()?.map_or(Task::CountLines, Task::Aggregate);
        Ok(Self {
            id: job.id,
            task,
            tuning,
            allow_growth: job.allow_growth,
            memory_limit: job.memory_limit,
        })
    }
}
