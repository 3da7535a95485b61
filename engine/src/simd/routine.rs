//! Code that is compiled once for each instruction set.

use super::vector::Simd;

/// Defines the functions through which a [`Routine`] is entered, one for each instruction set.
///
/// A symbol does not show generic arguments, so all routines that leave these functions to the trait have one name
/// in a profile. Calling this macro within an `impl Routine` names them after the type, as in
/// `<ReadForms as Routine>::on_avx2::enabled`.
macro_rules! own_symbol {
    () => {
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        #[inline(always)]
        fn on_avx2(self, simd: $crate::simd::Avx2) -> Self::Output {
            #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,pclmulqdq,popcnt")]
            fn enabled<R: $crate::simd::Routine>(
                simd: $crate::simd::Avx2,
                routine: R,
            ) -> R::Output {
                routine.run(simd)
            }
            // SAFETY: `simd` exists only if `Avx2::detect` found these features.
            unsafe { enabled(simd, self) }
        }

        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        #[inline(always)]
        fn on_avx512(self, simd: $crate::simd::Avx512) -> Self::Output {
            #[target_feature(enable = "avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")]
            #[target_feature(enable = "bmi1,bmi2,lzcnt,pclmulqdq,popcnt")]
            fn enabled<R: $crate::simd::Routine>(
                simd: $crate::simd::Avx512,
                routine: R,
            ) -> R::Output {
                routine.run(simd)
            }
            // SAFETY: `simd` exists only if `Avx512::detect` found these features.
            unsafe { enabled(simd, self) }
        }

        #[cfg(target_arch = "aarch64")]
        #[inline(never)]
        fn on_neon(self, simd: $crate::simd::Neon) -> Self::Output {
            $crate::simd::Routine::run(self, simd)
        }
    };
}

/// Evaluates an expression with the instructions of a kernel, so that the compiler can turn its plain loops into
/// vector code. What it calls must be `#[inline(always)]`. Its symbol is named after the function that it stands in.
macro_rules! vectorized {
    ($kernel:expr, $work:expr) => {{
        struct Loops<F>(F);

        impl<T, F: FnOnce() -> T> $crate::simd::Routine for Loops<F> {
            type Output = T;
            $crate::simd::own_symbol!();

            #[inline(always)]
            fn run<S: $crate::simd::Simd>(self, _: S) -> T {
                (self.0)()
            }
        }

        impl<T, F: FnOnce() -> T> Loops<F> {
            fn run_plainly(self) -> T {
                (self.0)()
            }
        }

        let loops = Loops(
            #[inline(always)]
            move || $work,
        );
        match $kernel {
            $crate::simd::Kernel::Scalar => loops.run_plainly(),
            kernel => kernel.run(loops).expect("it is a vector kernel"),
        }
    }};
}

pub(crate) use {own_symbol, vectorized};

/// An implementation calls [`own_symbol`], and marks its `run` `#[inline(always)]`.
pub trait Routine: Sized {
    type Output;

    fn run<S: Simd>(self, simd: S) -> Self::Output;

    own_symbol!();
}
