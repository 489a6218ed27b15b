//! Sums over a slice.
//!
//! Lanes are counted from the slice's start, never from an aligned address, so the order of a sum
//! does not depend on where the slice lies in memory.

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::engine::search::largest;
use crate::engine::simd::{unrolled, vectorized};

const LANES: usize = 8;
/// Two sets of accumulators hide the latency of their updates.
const CHAINS: usize = 2;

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
            // Unlike `f64::min`, these are one instruction each.
            min: if other.min < self.min { other.min } else { self.min },
            max: if other.max > self.max { other.max } else { self.max },
            sum: self.sum + other.sum,
        }
    }
}

/// The extent of `values`. If one is NaN, so is the sum, and the extremes mean nothing.
pub fn extent(values: &[f64]) -> Extent {
    vectorized!(simd => extent_with(simd, values))
}

#[inline(always)]
fn extent_with<S: Simd>(simd: S, values: &[f64]) -> Extent {
    let width = S::f64s::LEN;
    let mut mins = [S::f64s::splat(simd, Extent::EMPTY.min); CHAINS];
    let mut maxs = [S::f64s::splat(simd, Extent::EMPTY.max); CHAINS];
    let mut sums = [S::f64s::splat(simd, 0.0); CHAINS];
    let mut add = |i: usize, part: &[f64]| {
        let part = S::f64s::from_slice(simd, &part[..width]);
        (mins[i], maxs[i], sums[i]) = (mins[i].min(part), maxs[i].max(part), sums[i] + part);
    };
    let blocks = values.chunks_exact(CHAINS * width);
    let parts = blocks.remainder().chunks_exact(width);
    let rest = parts.remainder();
    for block in blocks {
        (0..CHAINS).for_each(|i| add(i, &block[i * width..]));
    }
    parts.for_each(|part| add(0, part));
    let bulk = Extent {
        min: mins[0].min(mins[1]).reduce_min(),
        max: maxs[0].max(maxs[1]).reduce_max(),
        sum: (sums[0] + sums[1]).reduce_sum(),
    };
    rest.iter().fold(bulk, |so_far, &x| so_far.merge(Extent { min: x, max: x, sum: x }))
}

/// How [`fold_each`] combines a vector's lanes.
#[derive(Clone, Copy)]
pub(crate) enum Fold {
    Sum,
    Min,
    Max,
}

/// Folds the lanes of each of a few `vectors`, all in one order. They share the shuffles.
#[inline(always)]
pub(crate) fn fold_each<S: Simd, V: SimdFloat<S, Element = f64>, const K: usize>(
    mut vectors: [V; K],
    how: Fold,
) -> [f64; K] {
    for round in 0..V::LEN.ilog2() {
        let count = K.div_ceil(1 << round);
        for k in 0..count.div_ceil(2) {
            let (even, odd) = vectors[2 * k].deinterleave(vectors[(2 * k + 1).min(count - 1)]);
            vectors[k] = match how {
                Fold::Sum => even + odd,
                Fold::Min => even.min(odd),
                Fold::Max => even.max(odd),
            };
        }
    }
    let mut folded = [0.0; K];
    for (k, folded) in folded.iter_mut().enumerate() {
        *folded = vectors[k / V::LEN][k % V::LEN];
    }
    folded
}

/// The sum of the lanes of each of a few vectors.
#[inline(always)]
pub(crate) fn sum_each<S: Simd, const K: usize>(simd: S, vectors: [f64x8<S>; K]) -> [f64; K] {
    let mut narrow = [S::f64s::splat(simd, -0.0); K];
    for (sum, vector) in narrow.iter_mut().zip(vectors) {
        for part in vector.as_slice().chunks_exact(S::f64s::LEN) {
            *sum += S::f64s::from_slice(simd, part);
        }
    }
    fold_each(narrow, Fold::Sum)
}

/// A mean, and a standard deviation that divides by the count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub std: f64,
}

impl Moments {
    /// Those of the same values plus `shift`.
    #[inline(always)]
    pub fn shifted(self, shift: f64) -> Self {
        Self { mean: self.mean + shift, ..self }
    }
}

/// The sum of some values, and that of their squares.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sums<T = f64> {
    pub(crate) values: T,
    pub(crate) squares: T,
}

/// Lane by lane.
impl<V> Sums<V> {
    #[inline(always)]
    pub(crate) fn zero<S: Simd>(simd: S) -> Self
    where
        V: SimdFloat<S, Element = f64>,
    {
        Self { values: V::splat(simd, 0.0), squares: V::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub(crate) fn plus<S: Simd>(self, other: Self) -> Self
    where
        V: SimdFloat<S, Element = f64>,
    {
        Self { values: self.values + other.values, squares: self.squares + other.squares }
    }

    #[inline(always)]
    pub(crate) fn add_lanes<S: Simd>(&mut self, values: V)
    where
        V: SimdFloat<S, Element = f64>,
    {
        (self.values, self.squares) = (self.values + values, values.mul_add(values, self.squares));
    }
}

impl<S: Simd> Sums<f64x8<S>> {
    #[inline(always)]
    pub(crate) fn total(self) -> Sums {
        Sums { values: self.values.reduce_sum(), squares: self.squares.reduce_sum() }
    }
}

impl Sums {
    #[inline(always)]
    pub(crate) fn add(&mut self, value: f64) {
        self.values += value;
        self.squares += value * value;
    }

    /// Little cancels if 0 is near the mean or is one of the values.
    #[inline(always)]
    pub(crate) fn moments(self, count: usize) -> Moments {
        let mean = self.values / count as f64;
        Moments { mean, std: (self.squares / count as f64 - mean * mean).max(0.0).sqrt() }
    }
}

/// The moments of (value − `centre`) × `scale`, in one pass.
///
/// Little cancels if `centre` is near the mean or is one of the values.
pub fn moments_about(values: &[f64], centre: f64, scale: f64) -> Moments {
    let shift = -centre * scale;
    vectorized!(simd => sums_about(simd, values, scale, shift).moments(values.len()))
}

#[inline(always)]
fn sums_about<S: Simd>(simd: S, values: &[f64], scale: f64, shift: f64) -> Sums {
    // A product's latency takes twice the accumulators of a plain sum.
    let width = S::f64s::LEN;
    let mut sums = [Sums::<S::f64s>::zero(simd); 2 * CHAINS];
    let blocks = values.chunks_exact(sums.len() * width);
    let mut parts = blocks.remainder().chunks_exact(width);
    let rest = parts.remainder();
    for block in blocks {
        for (sums, part) in sums.iter_mut().zip(block.chunks_exact(width)) {
            sums.add_lanes(S::f64s::from_slice(simd, part).mul_add(scale, shift));
        }
    }
    unrolled!(chain in 2 * CHAINS => if let Some(part) = parts.next() {
        sums[chain].add_lanes(S::f64s::from_slice(simd, part).mul_add(scale, shift));
    });
    let [a, b, c, d] = sums;
    let all = a.plus(b).plus(c.plus(d));
    let mut total = Sums { values: all.values.reduce_sum(), squares: all.squares.reduce_sum() };
    rest.iter().for_each(|value| total.add(value * scale + shift));
    total
}

/// The moments of values of moderate size; both are zero if there are none.
pub fn moments(values: &[f64]) -> Moments {
    let Some(&centre) = values.get(values.len() / 2) else {
        return Moments::default();
    };
    moments_about(values, centre, 1.0).shifted(centre)
}

/// The sum of the values times `scale`, or of their sizes if `ABS`.
pub(crate) fn scaled_sum<const ABS: bool>(values: &[f64], scale: f64) -> f64 {
    let (blocks, rest) = values.as_chunks();
    let bulk = vectorized!(simd => {
        let mut sums = f64x8::splat(simd, 0.0);
        for block in blocks {
            let block = f64x8::load_array_ref(simd, block);
            sums += if ABS { block.abs() } else { block } * scale;
        }
        sums.reduce_sum()
    });
    rest.iter().fold(bulk, |sum, &value| sum + if ABS { value.abs() } else { value } * scale)
}

/// The mean and the slope for each step of the least-squares line through two or more values, each
/// times `scale` plus `shift`.
pub(crate) fn line(values: &[f64], (scale, shift): (f64, f64)) -> (f64, f64) {
    let count = values.len() as f64;
    let (blocks, rest) = values.as_chunks();
    vectorized!(simd => {
        let (mut sums, mut products) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        let mut times = f64x8::from_fn(simd, |lane| lane as f64) - (count - 1.0) / 2.0;
        for block in blocks {
            let heights = f64x8::load_array_ref(simd, block).mul_add(scale, shift);
            (sums, products) = (sums + heights, products + heights * times);
            times += LANES as f64;
        }
        let (mut sum, mut product) = (sums.reduce_sum(), products.reduce_sum());
        for (height, time) in rest.iter().map(|value| value * scale + shift).zip(times.to_array()) {
            (sum, product) = (sum + height, product + height * time);
        }
        (sum / count, product * 12.0 / (count * (count * count - 1.0)))
    })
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
    let count = values.len() as f64;
    let (mean, slope) = line(values, (1.0, 0.0));
    let line = |i: usize| mean + slope * (i as f64 - (count - 1.0) / 2.0);
    values.iter_mut().enumerate().for_each(|(i, value)| *value -= line(i));
}

/// The median of values that it may reorder, or NaN if there are none.
pub fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    if count == 0 {
        return f64::NAN;
    }
    let (below, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 { middle } else { middle.midpoint(largest(below)) }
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
