//! Extremes, the first value past a level, and runs.
//!
//! Seeing a value twice changes neither, so a last block that overlaps spares them a remainder.

use std::ops::Range;

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::engine::simd::vectorized;

const LANES: usize = 8;
const BLOCK: usize = 4 * LANES;

/// The largest of some values, or −∞ if there are none.
pub fn largest(values: &[f64]) -> f64 {
    extreme::<true>(values)
}

/// The smallest of some values, or ∞ if there are none.
pub fn smallest(values: &[f64]) -> f64 {
    extreme::<false>(values)
}

/// The index of the first largest of some values.
pub fn first_largest(values: &[f64]) -> usize {
    first_at_least(values, 0, largest(values)).unwrap_or(0)
}

/// The index of the first smallest of some values.
pub fn first_smallest(values: &[f64]) -> usize {
    first_at_most(values, 0, smallest(values)).unwrap_or(0)
}

/// The index of the first value from `start` on that is at least `level`.
pub fn first_at_least(values: &[f64], start: usize, level: f64) -> Option<usize> {
    first_past::<true>(values, start, level)
}

/// The index of the first value from `start` on that is at most `level`.
pub fn first_at_most(values: &[f64], start: usize, level: f64) -> Option<usize> {
    first_past::<false>(values, start, level)
}

/// The first indices, as floats, of the smallest and the largest of some values, which are given.
pub fn first_extremes(values: &[f64], min: f64, max: f64) -> [f64; 2] {
    /// Up to this many vectors, reading them all costs less than mispredicting where to stop.
    const FEW: usize = 32;
    #[inline(always)]
    fn among_few<S: Simd>(simd: S, values: &[f64], extremes: [f64; 2]) -> Option<[f64; 2]> {
        let lanes = S::f64s::LEN;
        if !(lanes..=FEW * lanes).contains(&values.len()) {
            return None;
        }
        let numbers = S::f64s::from_fn(simd, |lane| lane as f64);
        let mut indices = numbers + f64::from(values.len() as u32);
        let mut firsts = [indices; 2];
        for part in values.rchunks_exact(lanes) {
            indices -= lanes as f64;
            let part = S::f64s::from_slice(simd, part);
            for (first, extreme) in firsts.iter_mut().zip(extremes) {
                *first = part.simd_eq(extreme).select(indices, *first);
            }
        }
        let start = S::f64s::from_slice(simd, &values[..lanes]);
        for (first, extreme) in firsts.iter_mut().zip(extremes) {
            *first = start.simd_eq(extreme).select(numbers, *first);
        }
        Some([firsts[0].reduce_min(), firsts[1].reduce_min()])
    }
    vectorized!(simd => among_few(simd, values, [min, max])).unwrap_or_else(|| {
        [first_at_most(values, 0, min), first_at_least(values, 0, max)]
            .map(|at| at.unwrap_or(0) as f64)
    })
}

fn extreme<const UP: bool>(values: &[f64]) -> f64 {
    let none = if UP { f64::NEG_INFINITY } else { f64::INFINITY };
    let Some(last) = values.last_chunk() else {
        let is_beyond = |value: f64, other: f64| if UP { value > other } else { value < other };
        return values.iter().fold(none, |best, &x| if is_beyond(x, best) { x } else { best });
    };
    vectorized!(simd => {
        let (blocks, rest) = values.as_chunks();
        let mut best = f64x8::load_array_ref(simd, last);
        for block in blocks {
            best = further::<_, UP>(best, furthest::<_, UP>(simd, block));
        }
        for part in rest.as_chunks().0 {
            best = further::<_, UP>(best, f64x8::load_array_ref(simd, part));
        }
        if UP { best.reduce_max() } else { best.reduce_min() }
    })
}

fn first_past<const UP: bool>(values: &[f64], start: usize, level: f64) -> Option<usize> {
    let Some(last_start) = values.len().checked_sub(BLOCK) else {
        return (start..values.len())
            .find(|&i| if UP { values[i] >= level } else { values[i] <= level });
    };
    vectorized!(simd => {
        let mut from = start;
        for block in values[start..].as_chunks().0 {
            if lanes_past::<_, UP>(furthest::<_, UP>(simd, block), level) != 0 {
                break;
            }
            from += BLOCK;
        }
        let at = from.min(last_start);
        let mut past = 0;
        for (i, part) in values[at..][..BLOCK].as_chunks().0.iter().enumerate() {
            past |= lanes_past::<_, UP>(f64x8::load_array_ref(simd, part), level) << (i * LANES);
        }
        past >>= from - at;
        (past != 0).then(|| from + past.trailing_zeros() as usize)
    })
}

#[inline(always)]
pub(super) fn lanes_past<S: Simd, const UP: bool>(values: f64x8<S>, level: f64) -> u64 {
    if UP { values.simd_ge(level) } else { values.simd_le(level) }.to_bitmask()
}

#[inline(always)]
pub(super) fn further<S: Simd, const UP: bool>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    if UP { a.max(b) } else { a.min(b) }
}

/// Lane by lane, the extreme of a block's four vectors.
#[inline(always)]
fn furthest<S: Simd, const UP: bool>(simd: S, block: &[f64; BLOCK]) -> f64x8<S> {
    let parts = block.as_chunks().0;
    let left =
        further::<_, UP>(f64x8::load_array(simd, parts[0]), f64x8::load_array(simd, parts[1]));
    let right =
        further::<_, UP>(f64x8::load_array(simd, parts[2]), f64x8::load_array(simd, parts[3]));
    further::<_, UP>(left, right)
}

/// The runs of the values that pass a test, in order.
pub fn runs(
    values: &[f64],
    passes: impl Fn(f64) -> bool + Copy,
) -> impl Iterator<Item = Range<usize>> {
    // Without a branch for each value, a block is tested in whole vectors.
    const BLOCK: usize = 64;
    let first_that = move |outcome: bool, start: usize| {
        let has_one =
            |block: &[f64]| block.iter().fold(false, |any, &x| any | (passes(x) == outcome));
        let skipped = values[start..].chunks(BLOCK).take_while(|block| !has_one(block)).count();
        (start + skipped * BLOCK..values.len()).find(|&i| passes(values[i]) == outcome)
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = first_that(true, end)?;
        end = first_that(false, start).unwrap_or(values.len());
        Some(start..end)
    })
}
