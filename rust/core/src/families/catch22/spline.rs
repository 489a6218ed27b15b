//! The smooth trend that is taken out before the periodicity is measured.

use std::array::from_fn;

use fearless_simd::{Simd, prelude::*};

use crate::engine::simd::vectorized;

const TERMS: usize = 5;

/// The least-squares fit of a cubic spline with one knot in the middle, planned for one length.
#[derive(Default)]
pub(super) struct Spline {
    len: usize,
    /// The lower Cholesky factor of the normal equations, with the reciprocals of its diagonal.
    factor: [[f64; TERMS]; TERMS],
}

/// The spline's terms at a sample. Time runs from about −1 to 1, with the knot at 0.
#[inline(always)]
fn terms(index: f64, len: usize) -> [f64; TERMS] {
    let t = (index - (len / 2 - 1) as f64) * (2.0 / len as f64);
    [1.0, t, t * t, t * t * t, t * t * t.abs()]
}

impl Spline {
    pub(super) fn detrend(&mut self, values: &[f64], residuals: &mut [f64]) {
        let len = values.len();
        if self.len != len {
            *self = Self::new(len);
        }
        let weights = self.solve(vectorized!(simd => projections(simd, values)));
        vectorized!(_ => for ((index, residual), value) in (0..len as i32).zip(residuals.iter_mut()).zip(values) {
            let t = terms(f64::from(index), len)[1];
            let [constant, linear, square, cube, kink] = weights;
            *residual = value - (constant + t * (linear + t * (square + t * cube + t.abs() * kink)));
        });
    }

    fn new(len: usize) -> Self {
        let mut factor = [[0.0; TERMS]; TERMS];
        for terms in (0..len).map(|index| terms(index as f64, len)) {
            for (row, first) in factor.iter_mut().zip(terms) {
                *row = from_fn(|k| row[k] + first * terms[k]);
            }
        }
        for i in 0..TERMS {
            for j in 0..=i {
                let rest = factor[i][j] - (0..j).map(|k| factor[i][k] * factor[j][k]).sum::<f64>();
                factor[i][j] = if i == j { rest.sqrt().recip() } else { rest * factor[j][j] };
            }
        }
        Self { len, factor }
    }

    fn solve(&self, mut x: [f64; TERMS]) -> [f64; TERMS] {
        let factor = &self.factor;
        for i in 0..TERMS {
            x[i] = (x[i] - (0..i).map(|k| factor[i][k] * x[k]).sum::<f64>()) * factor[i][i];
        }
        for i in (0..TERMS).rev() {
            x[i] = (x[i] - (i + 1..TERMS).map(|k| factor[k][i] * x[k]).sum::<f64>()) * factor[i][i];
        }
        x
    }
}

/// The sum of the values times each of the [`terms`].
#[inline(always)]
fn projections<S: Simd>(simd: S, values: &[f64]) -> [f64; TERMS] {
    let len = values.len();
    let blocks = values.chunks_exact(S::f64s::LEN);
    let rest = blocks.remainder();
    let mut sums = [S::f64s::splat(simd, 0.0); TERMS];
    let mut from_knot = S::f64s::from_fn(simd, |lane| lane as f64) - (len / 2 - 1) as f64;
    for block in blocks {
        let block = S::f64s::from_slice(simd, block);
        let t = from_knot * (2.0 / len as f64);
        let times_t_squared = block * t * t;
        let products =
            [block, block * t, times_t_squared, times_t_squared * t, times_t_squared * t.abs()];
        for (sum, product) in sums.iter_mut().zip(products) {
            *sum += product;
        }
        from_knot += S::f64s::LEN as f64;
    }
    let mut totals = [0.0; TERMS];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    for (index, value) in (len - rest.len()..).zip(rest) {
        let terms = terms(index as f64, len);
        totals = from_fn(|k| totals[k] + value * terms[k]);
    }
    totals
}
