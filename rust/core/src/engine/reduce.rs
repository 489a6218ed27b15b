//! Sums, extremes and searches over a slice.
//!
//! Lanes are counted from the slice's start, never from an aligned address, so the order of a sum
//! does not depend on where the slice lies in memory.

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::engine::simd::vectorized;

const LANES: usize = 8;

/// The extremes and the plain sum of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// The smallest value.
    pub min: f64,
    /// The largest value.
    pub max: f64,
    /// The sum.
    pub sum: f64,
}

impl Extent {
    /// The extent of no values.
    pub const EMPTY: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0 };

    /// The extent of both sets of values.
    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum: self.sum + other.sum,
        }
    }
}

/// The extent of `values`. If one is NaN, so is the sum, and the extremes mean nothing.
pub fn extent(values: &[f64]) -> Extent {
    let (blocks, rest) = values.as_chunks::<LANES>();
    let bulk = vectorized!(simd => {
        let mut min = f64x8::splat(simd, Extent::EMPTY.min);
        let mut max = f64x8::splat(simd, Extent::EMPTY.max);
        let mut sum = f64x8::splat(simd, 0.0);
        for block in blocks {
            let block = f64x8::load_array_ref(simd, block);
            (min, max, sum) = (min.min(block), max.max(block), sum + block);
        }
        Extent { min: min.reduce_min(), max: max.reduce_max(), sum: sum.reduce_sum() }
    });
    rest.iter().fold(bulk, |so_far, &x| so_far.merge(Extent { min: x, max: x, sum: x }))
}

/// A mean, and a standard deviation that divides by the count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub std: f64,
}

/// The moments of (value − `centre`) × `scale`, in one pass.
///
/// Little cancels if `centre` is near the mean or is one of the values.
pub fn moments_about(values: &[f64], centre: f64, scale: f64) -> Moments {
    let shift = -centre * scale;
    let (blocks, rest) = values.as_chunks::<{ 2 * LANES }>();
    let (mut sum, mut squares) = vectorized!(simd => {
        // Two sets of accumulators hide the latency of the additions.
        let mut sums = [f64x8::splat(simd, 0.0); 2];
        let mut squares = sums;
        for block in blocks {
            for (i, half) in block.as_chunks::<LANES>().0.iter().enumerate() {
                let offset = f64x8::load_array_ref(simd, half).mul_add(scale, shift);
                sums[i] += offset;
                squares[i] = offset.mul_add(offset, squares[i]);
            }
        }
        ((sums[0] + sums[1]).reduce_sum(), (squares[0] + squares[1]).reduce_sum())
    });
    for offset in rest.iter().map(|value| value * scale + shift) {
        sum += offset;
        squares += offset * offset;
    }
    let count = values.len() as f64;
    let mean = sum / count;
    Moments { mean, std: (squares / count - mean * mean).max(0.0).sqrt() }
}

/// The moments of values of moderate size; both are zero if there are none.
pub fn moments(values: &[f64]) -> Moments {
    let Some(&centre) = values.get(values.len() / 2) else {
        return Moments::default();
    };
    let Moments { mean, std } = moments_about(values, centre, 1.0);
    Moments { mean: centre + mean, std }
}

/// The slope of the least-squares line through points.
pub fn slope(points: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let count = points.clone().count() as f64;
    let centre = points.clone().map(|(x, _)| x).sum::<f64>() / count;
    let add = |(products, squares), (x, y): (f64, f64)| {
        (products + (x - centre) * y, squares + (x - centre).powi(2))
    };
    let (products, squares) = points.fold((0.0, 0.0), add);
    products / squares
}

/// Subtracts the least-squares line from two or more evenly spaced values.
pub fn detrend(values: &mut [f64]) {
    let (count, mean) = (values.len() as f64, values.iter().sum::<f64>() / values.len() as f64);
    let away = |i: usize| i as f64 - (count - 1.0) / 2.0;
    let products: f64 = values.iter().enumerate().map(|(i, value)| away(i) * value).sum();
    let slope = products * 12.0 / (count * (count * count - 1.0));
    values.iter_mut().enumerate().for_each(|(i, value)| *value -= mean + slope * away(i));
}

/// The median of values that it may reorder, or NaN if there are none.
pub fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    if count == 0 {
        return f64::NAN;
    }
    let (below, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 { middle } else { middle.midpoint(extent(below).max) }
}

/// The index of the first largest of some values.
pub fn first_largest(values: &[f64]) -> usize {
    first_at_least(values, 0, extent(values).max).unwrap_or(0)
}

/// The index of the first smallest of some values.
pub fn first_smallest(values: &[f64]) -> usize {
    first_at_most(values, 0, extent(values).min).unwrap_or(0)
}

/// Writes each of `values` less `centre` to `out`.
pub fn subtract(values: &[f64], centre: f64, out: &mut [f64]) {
    vectorized!(_ => for (out, value) in out.iter_mut().zip(values) {
        *out = value - centre;
    });
}

/// The sum of the products of two equally long slices.
#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) =
        (a.as_chunks::<{ 2 * LANES }>(), b.as_chunks::<{ 2 * LANES }>());
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    for (a, b) in a.iter().zip(b) {
        for (i, sum) in sums.iter_mut().enumerate() {
            let half = i * LANES..(i + 1) * LANES;
            *sum = f64x8::from_slice(simd, &a[half.clone()])
                .mul_add(f64x8::from_slice(simd, &b[half]), *sum);
        }
    }
    a_rest.iter().zip(b_rest).fold((sums[0] + sums[1]).reduce_sum(), |sum, (a, b)| sum + a * b)
}

/// The index of the first value from `start` on that is at least `level`.
pub fn first_at_least(values: &[f64], start: usize, level: f64) -> Option<usize> {
    first_past::<true>(values, start, level)
}

/// The index of the first value from `start` on that is at most `level`.
pub fn first_at_most(values: &[f64], start: usize, level: f64) -> Option<usize> {
    first_past::<false>(values, start, level)
}

fn first_past<const UP: bool>(values: &[f64], start: usize, level: f64) -> Option<usize> {
    let (blocks, _) = values[start..].as_chunks::<{ 2 * LANES }>();
    let from = vectorized!(simd => {
        let mut from = start;
        for block in blocks {
            let (a, b) = (f64x8::from_slice(simd, &block[..LANES]), f64x8::from_slice(simd, &block[LANES..]));
            if (if UP { a.max(b).simd_ge(level) } else { a.min(b).simd_le(level) }).any_true() {
                break;
            }
            from += block.len();
        }
        from
    });
    (from..values.len()).find(|&i| if UP { values[i] >= level } else { values[i] <= level })
}
