//! Each enum beside its spelling on the wire.

use brc_common::plan::Comparison;
use brc_common::scalar::Type;
use brc_common::time::TimeUnit;
use brc_common::{HugePages, IoMode, KernelKind};

use crate::invalid::Invalid;
use crate::v1;

pub const KERNELS: [(Option<KernelKind>, v1::Kernel); 5] = [
    (None, v1::Kernel::Unspecified),
    (Some(KernelKind::Scalar), v1::Kernel::Scalar),
    (Some(KernelKind::Avx2), v1::Kernel::Avx2),
    (Some(KernelKind::Avx512), v1::Kernel::Avx512),
    (Some(KernelKind::Neon), v1::Kernel::Neon),
];

pub const IO_MODES: [(Option<IoMode>, v1::IoMode); 3] = [
    (None, v1::IoMode::Unspecified),
    (Some(IoMode::Mmap), v1::IoMode::Mmap),
    (Some(IoMode::Read), v1::IoMode::Read),
];

pub const HUGE_PAGES: [(HugePages, v1::HugePages); 3] = [
    (HugePages::Auto, v1::HugePages::Unspecified),
    (HugePages::Collapse, v1::HugePages::Collapse),
    (HugePages::Off, v1::HugePages::Off),
];

pub const TIME_UNITS: [(Option<TimeUnit>, v1::TimeUnit); 6] = [
    (None, v1::TimeUnit::Unspecified),
    (Some(TimeUnit::Year), v1::TimeUnit::Year),
    (Some(TimeUnit::Month), v1::TimeUnit::Month),
    (Some(TimeUnit::Day), v1::TimeUnit::Day),
    (Some(TimeUnit::Hour), v1::TimeUnit::Hour),
    (Some(TimeUnit::Minute), v1::TimeUnit::Minute),
];

pub const COMPARISONS: [(Comparison, v1::Comparison); 6] = [
    (Comparison::Equal, v1::Comparison::Equal),
    (Comparison::NotEqual, v1::Comparison::NotEqual),
    (Comparison::Less, v1::Comparison::Less),
    (Comparison::LessOrEqual, v1::Comparison::LessOrEqual),
    (Comparison::Greater, v1::Comparison::Greater),
    (Comparison::GreaterOrEqual, v1::Comparison::GreaterOrEqual),
];

pub fn encode_enum<T: PartialEq, W: Copy + Into<i32>>(table: &[(T, W)], value: T) -> i32 {
    table.iter().find(|(ours, _)| *ours == value).map_or(0, |&(_, wire)| wire.into())
}

pub fn decode_enum<T: Copy, W: Copy + Into<i32>>(
    table: &[(T, W)],
    number: i32,
) -> Result<T, Invalid> {
    Ok(table.iter().find(|&&(_, wire)| wire.into() == number).ok_or("an unknown enum value")?.0)
}

pub const TYPES: [(Type, v1::Type); 10] = [
    (Type::Any, v1::Type::Unspecified),
    (Type::Text, v1::Type::Text),
    (Type::Name, v1::Type::Name),
    (Type::List, v1::Type::List),
    (Type::Number, v1::Type::Number),
    (Type::Truth, v1::Type::Truth),
    (Type::Date, v1::Type::Date),
    (Type::Timestamp, v1::Type::Timestamp),
    (Type::Instant, v1::Type::Instant),
    (Type::Interval, v1::Type::Interval),
];
