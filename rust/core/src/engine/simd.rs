//! Chooses the instruction set, once, at run time.
//!
//! Each kernel is written once and compiled for AVX-512, AVX2 and the baseline on x86-64, and for
//! the target's own level (NEON on aarch64) elsewhere.

use std::sync::LazyLock;

use fearless_simd::{Level, Simd, prelude::*};

use crate::{Error, Result};

/// The environment variable that forces a lower level.
const VARIABLE: &str = "PAINFEAT_SIMD";

static CHOICE: LazyLock<Result<(&str, Level)>> = LazyLock::new(|| {
    let available = available();
    let Some(wanted) = std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) else {
        return Ok(available[0]);
    };
    let found = available.iter().find(|(name, _)| wanted.eq_ignore_ascii_case(name));
    found.copied().ok_or_else(|| {
        let expected = format!("one of {:?} on this CPU", level_names());
        Error::parameter(VARIABLE, expected, wanted)
    })
});

/// The levels that this CPU runs, best first.
fn available() -> Vec<(&'static str, Level)> {
    let mut levels = Vec::new();
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx512().map(|avx512| ("avx512", Level::Avx512(avx512))));
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(|avx2| ("avx2", Level::Avx2(avx2))));
    #[cfg(target_arch = "aarch64")]
    levels.extend(Level::new().as_neon().map(|neon| ("neon", Level::Neon(neon))));
    levels.extend([("baseline", Level::baseline())]);
    levels
}

/// The values that `PAINFEAT_SIMD` may take on this CPU, best first.
pub fn level_names() -> Vec<&'static str> {
    available().into_iter().map(|(name, _)| name).collect()
}

/// The name of the level in use, or an error if `PAINFEAT_SIMD` names none.
pub fn level_name() -> Result<&'static str> {
    CHOICE.clone().map(|(name, _)| name)
}

/// The level in use.
#[inline]
pub fn level() -> Level {
    CHOICE.as_ref().map_or(Level::baseline(), |&(_, level)| level)
}

/// Runs `$body` compiled for the chosen level, with `$simd` bound to that level's token.
///
/// A function that the body calls gets the instruction set only if it is inlined.
#[cfg(target_arch = "x86_64")]
macro_rules! vectorized {
    // The library's `dispatch!` would add an SSE4.2 copy of every kernel.
    ($simd:pat => $body:expr) => {{
        let level = $crate::engine::simd::level();
        if let Some(token) = level.as_avx512() {
            $crate::engine::simd::vectorized!(@with token, $simd => $body)
        } else if let Some(token) = level.as_avx2() {
            $crate::engine::simd::vectorized!(@with token, $simd => $body)
        } else {
            let token = level.as_sse2().expect("x86-64 includes SSE2");
            $crate::engine::simd::vectorized!(@with token, $simd => $body)
        }
    }};
    (@with $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize(
            $token,
            #[inline(always)]
            || $body,
        )
    }};
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!($crate::engine::simd::level(), $simd => $body)
    };
}

/// Repeats a body for each index below a constant `count` of at most 16. The compiler does not
/// always unroll a loop, and one loop over an array of vectors takes it out of the registers.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:expr) => {
        $crate::engine::simd::unrolled!(
            @each $index, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15
        )
    };
    (@each $index:ident, $count:expr, $body:expr, $($number:literal)+) => {
        const { assert!($count <= 16) };
        $(if const { $number < $count } {
            let $index: usize = std::convert::identity($number);
            $body;
        })+
    };
}

pub(crate) use {unrolled, vectorized};

/// Next to 2⁵², floats are whole numbers: adding it rounds a small value into the lowest bits.
pub const WHOLE: f64 = (1u64 << 52) as f64;

/// The integer nearest to a `value` from 0 to 2³² − 1. Unlike a cast, this vectorises well.
#[inline(always)]
pub(crate) fn nearest_small(value: f64) -> u32 {
    (value + WHOLE).to_bits() as u32
}

/// Whether comparisons give mask registers. If not, they give vectors of 0 and −1.
#[inline(always)]
pub(crate) fn has_masks<S: Simd>() -> bool {
    S::f64s::LEN == 8
}

/// −1 in each lane where `a` is below `b`, and else 0. Their difference must not overflow.
#[inline(always)]
pub(crate) fn is_below<S: Simd>(a: S::i16s, b: S::i16s) -> S::i16s {
    // The way through a mask register is slower than arithmetic.
    if has_masks::<S>() { (a - b) >> 15 } else { a.simd_lt(b).to_vector() }
}

/// Starts to fetch what lies one window of `len` samples beyond `here`. In a batch that is the next
/// window, whose first read would otherwise wait for memory with nothing to compute.
#[inline(always)]
pub(crate) fn prefetch_next_window<S: Simd>(simd: S, here: &[f64], len: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn prefetch(sse2: Sse2, address: *const f64) {
                _mm_prefetch::<_MM_HINT_T1>(address.cast());
            }
        );
        if let Some(sse2) = simd.level().as_sse2() {
            prefetch(sse2, here.as_ptr().wrapping_add(len));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, here, len);
}

/// The same for all of a short window. In a long one, the CPU soon sees by itself what is read next.
pub(crate) fn prefetch_after_short(window: &[f64]) {
    const LINE: usize = 8;
    const MOST_LINES: usize = 32;
    if window.len() <= MOST_LINES * LINE {
        vectorized!(simd => for line in window.chunks(LINE) {
            prefetch_next_window(simd, line, window.len());
        });
    }
}
