//! The Legendre polynomials over a block, and the baseline that the first of them make.

use std::array::from_fn;

use fearless_simd::{f64x8, prelude::*};

use super::carrier::{ROW, Shape};
use crate::engine::simd::vectorized;

/// The baseline is a polynomial of at most so many terms.
const TERMS: usize = 8;

/// A factor for each power of the time, which runs from −1 to 1. Powers need no memory, so one pass
/// over a block serves all of the baseline's terms.
pub(super) type Polynomial = [f64; TERMS];

const LEGENDRE: [Polynomial; TERMS] = {
    let mut all = [[0.0; TERMS]; TERMS];
    (all[0][0], all[1][1]) = (1.0, 1.0);
    let mut place = 2 * TERMS;
    while place < TERMS * TERMS {
        let (degree, power) = (place / TERMS, place % TERMS);
        let raised = if power == 0 { 0.0 } else { all[degree - 1][power - 1] };
        all[degree][power] = next_legendre(degree, raised, all[degree - 2][power]);
        place += 1;
    }
    all
};

/// From the last polynomial times the time, and the one `before` that.
#[inline(always)]
const fn next_legendre(degree: usize, raised: f64, before: f64) -> f64 {
    let share = (degree - 1) as f64 / degree as f64;
    (1.0 + share) * raised - share * before
}

/// Two or more of them. Each ends in zeros, as must the values that they are used on.
pub(super) struct Shapes<'a> {
    /// The points of each, before its zeros.
    pub(super) len: usize,
    pub(super) count: usize,
    values: &'a [f64],
    stride: usize,
    /// The products of each of the baseline's shapes with the powers.
    moments: [Polynomial; TERMS],
}

impl<'a> Shapes<'a> {
    /// Fills `values` with shapes that are `stride` apart, which is whole rows.
    pub(super) fn new(len: usize, stride: usize, values: &'a mut [f64]) -> Self {
        let count = values.len() / stride;
        values[..2 * stride].fill(0.0);
        for i in 0..len {
            (values[i], values[stride + i]) = (1.0, (2 * i + 1) as f64 / len as f64 - 1.0);
        }
        for degree in 2..count {
            let (lower, higher) = values.split_at_mut(degree * stride);
            let [times, last, before] =
                [1, degree - 1, degree - 2].map(|row| &lower[row * stride..][..stride]);
            vectorized!(_ => for (i, out) in higher[..stride].iter_mut().enumerate() {
                *out = next_legendre(degree, times[i] * last[i], before[i]);
            });
        }
        let mut shapes = Self { len, count, values, stride, moments: [[0.0; _]; _] };
        for degree in 0..count.min(TERMS) {
            shapes.moments[degree] = shapes.moments_of(shapes.values(degree));
        }
        shapes
    }

    /// One of them, in as few rows as hold it.
    pub(super) fn values(&self, degree: usize) -> &'a [f64] {
        &self.values[degree * self.stride..][..self.len.next_multiple_of(ROW)]
    }

    pub(super) fn get(&self, degree: usize) -> Shape<'a> {
        Shape::new(self.values(degree), degree == 0)
    }

    /// So many ones, and then zeros.
    pub(super) fn ones(&self, count: usize) -> Shape<'a> {
        Shape::new(&self.values[self.len - count..][..count.next_multiple_of(ROW)], true)
    }

    /// Fits the baseline's shapes in turn, each to what the last has left of the `values`.
    pub(super) fn baseline(&self, values: &[f64]) -> Polynomial {
        let (mut left, mut baseline) = (self.moments_of(values), [0.0; TERMS]);
        for (shape, moments) in LEGENDRE.iter().zip(&self.moments).take(self.count) {
            let with_shape =
                |moments: &Polynomial| shape.iter().zip(moments).map(|(a, b)| a * b).sum::<f64>();
            let size = with_shape(&left) / with_shape(moments);
            left = from_fn(|power| left[power] - size * moments[power]);
            baseline = from_fn(|power| baseline[power] + size * shape[power]);
        }
        baseline
    }

    pub(super) fn subtract(&self, polynomial: &Polynomial, values: &mut [f64]) {
        let parts = values.as_chunks_mut().0.iter_mut().zip(self.values(1).as_chunks().0);
        vectorized!(simd => for (part, times) in parts {
            let times = f64x8::load_array_ref(simd, times);
            let mut sum = f64x8::splat(simd, polynomial[TERMS - 1]);
            for &factor in polynomial[..TERMS - 1].iter().rev() {
                sum = sum.mul_add(times, factor);
            }
            (f64x8::load_array_ref(simd, part) - sum).store_array(part);
        });
        values[self.len..].fill(0.0);
    }

    /// The products of some `values` with each power.
    fn moments_of(&self, values: &[f64]) -> Polynomial {
        let parts = values.as_chunks().0.iter().zip(self.values(1).as_chunks().0);
        let mut moments = [0.0; TERMS];
        vectorized!(simd => {
            let mut sums = [f64x8::splat(simd, 0.0); TERMS];
            for (part, times) in parts {
                let (mut term, times) = (f64x8::load_array_ref(simd, part), f64x8::load_array_ref(simd, times));
                for [even, odd] in sums.as_chunks_mut().0 {
                    (*even, *odd) = (*even + term, term.mul_add(times, *odd));
                    term *= times * times;
                }
            }
            for (moment, sum) in moments.iter_mut().zip(sums) {
                *moment = sum.reduce_sum();
            }
        });
        moments
    }
}
