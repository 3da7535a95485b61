//! Picks the instruction set that kernels run on.

use brc_common::{Cause, Failure, KernelKind};

#[cfg(target_arch = "aarch64")]
use super::neon;
#[cfg(target_arch = "x86_64")]
use super::{avx2, avx512};
use super::{count, routine::Routine};

/// An instruction set that this CPU has.
#[derive(Clone, Copy)]
pub enum Kernel {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

impl Kernel {
    /// Every kernel that this CPU can run, the fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let vector = [
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Self::Neon),
        ];
        vector.into_iter().flatten().chain([Self::Scalar])
    }

    pub fn fastest() -> Self {
        Self::available().next().unwrap_or(Self::Scalar)
    }

    pub fn select(wanted: Option<KernelKind>) -> Result<Self, Failure> {
        let Some(wanted) = wanted else { return Ok(Self::fastest()) };
        Self::available()
            .find(|kernel| kernel.kind() == wanted)
            .ok_or(Cause::NoKernel(wanted).into())
    }

    pub fn kind(self) -> KernelKind {
        match self {
            Self::Scalar => KernelKind::Scalar,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => KernelKind::Avx2,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => KernelKind::Avx512,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => KernelKind::Neon,
        }
    }

    /// How often `byte` occurs in `data`.
    pub fn count(self, data: &[u8], byte: u8) -> u64 {
        self.run(count::Count { data, byte }).unwrap_or_else(|| count::count_slowly(data, byte))
    }

    /// What [`brc_common::checksum::extend`] gives.
    pub fn extend_checksum(self, checksum: u64, text: &[u8]) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if let Self::Avx2(simd) = self
            && let Some(extended) = super::checksum::extend(simd, checksum, text)
        {
            return extended;
        }
        brc_common::checksum::extend(checksum, text)
    }

    /// Runs a routine, unless this is the scalar kernel.
    pub(crate) fn run<R: Routine>(self, routine: R) -> Option<R::Output> {
        match self {
            Self::Scalar => None,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => Some(routine.on_avx2(simd)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => Some(routine.on_avx512(simd)),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(simd) => Some(routine.on_neon(simd)),
        }
    }
}
