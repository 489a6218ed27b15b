//! The orthogonal terms that stand for a block of samples.
//!
//! With a term for each sample that is exact. With a cubic for each half, the filter never sees the
//! samples: it hardly moves within a half, so their finer detail has no effect.

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::engine::reduce::{Fold, fold_each};

/// As many as fill a vector.
pub(super) const TERMS: usize = 8;
/// The terms of a cubic.
const CUBIC: usize = 4;
/// No block has more samples.
pub(super) const LONGEST: usize = 64;

/// For blocks of `LEN` samples.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Basis<const LEN: usize> {
    /// Gram's polynomials on half a block, each with a mean square of 1.
    polynomials: [[f64; LONGEST / 2]; CUBIC],
}

impl<const LEN: usize> Basis<LEN> {
    pub(super) const IS_EXACT: bool = LEN == TERMS;
    const HALF: usize = LEN / 2;
    /// The sum of a term's squares.
    pub(super) const NORM: f64 = if Self::IS_EXACT { 1.0 } else { Self::HALF as f64 };

    pub(super) fn new() -> Self {
        let n = Self::HALF as f64;
        let mut polynomials = [[0.0; LONGEST / 2]; CUBIC];
        for (degree, values) in polynomials.iter_mut().enumerate() {
            let values = &mut values[..Self::HALF];
            for (i, value) in values.iter_mut().enumerate() {
                let t = i as f64 - (n - 1.0) / 2.0;
                let cube = t * (t * t - (3.0 * n * n - 7.0) / 20.0);
                *value = [1.0, t, t * t - (n * n - 1.0) / 12.0, cube][degree];
            }
            let size = (values.iter().map(|x| x * x).sum::<f64>() / n).sqrt();
            values.iter_mut().for_each(|value| *value /= size);
        }
        Self { polynomials }
    }

    /// Sample `index` of term `k`.
    pub(super) fn term(&self, k: usize, index: usize) -> f64 {
        if Self::IS_EXACT {
            f64::from(index == k)
        } else if index / Self::HALF == k / CUBIC {
            self.polynomials[k % CUBIC][index % Self::HALF]
        } else {
            0.0
        }
    }

    /// The weights of a block of ones.
    #[inline(always)]
    pub(super) fn ones<S: Simd>(simd: S) -> f64x8<S> {
        f64x8::from_fn(simd, |k| f64::from(Self::IS_EXACT || k % CUBIC == 0))
    }

    /// Writes the projections of a block's samples, each times `scale` plus `shift`.
    #[inline(always)]
    pub(super) fn project<S: Simd>(
        &self,
        simd: S,
        samples: &[f64; LEN],
        (scale, shift): (f64, f64),
        out: &mut [f64],
    ) {
        if Self::IS_EXACT {
            return f64x8::from_slice(simd, samples).mul_add(scale, shift).store_slice(out);
        }
        let lanes = S::f64s::LEN;
        let mut sums = [S::f64s::splat(simd, -0.0); TERMS];
        for at in (0..Self::HALF / lanes).map(|part| part * lanes) {
            for half in 0..2 {
                let values = S::f64s::from_slice(simd, &samples[half * Self::HALF + at..][..lanes]);
                let values = values.mul_add(scale, shift);
                sums[half * CUBIC] += values;
                for degree in 1..CUBIC {
                    let term = S::f64s::from_slice(simd, &self.polynomials[degree][at..][..lanes]);
                    sums[half * CUBIC + degree] = values.mul_add(term, sums[half * CUBIC + degree]);
                }
            }
        }
        out.copy_from_slice(&fold_each(sums, Fold::Sum));
    }

    /// The values of the block that has these `weights`.
    #[inline(always)]
    pub(super) fn values<S: Simd>(&self, simd: S, weights: f64x8<S>) -> [f64; LEN] {
        let mut block = [0.0; LEN];
        for at in (0..LEN).step_by(8) {
            self.expand(simd, weights.as_slice(), at).store_slice(&mut block[at..at + 8]);
        }
        block
    }

    /// Eight of them, from sample `at` on.
    #[inline(always)]
    pub(super) fn expand<S: Simd>(&self, simd: S, weights: &[f64], at: usize) -> f64x8<S> {
        if Self::IS_EXACT {
            return f64x8::from_slice(simd, weights);
        }
        let (weights, at) = (&weights[at / Self::HALF * CUBIC..], at % Self::HALF);
        let mut values = f64x8::splat(simd, weights[0]);
        #[expect(clippy::needless_range_loop, reason = "an iterator here is not unrolled")]
        for degree in 1..CUBIC {
            let term = f64x8::from_slice(simd, &self.polynomials[degree][at..at + 8]);
            values = term.mul_add(weights[degree], values);
        }
        values
    }
}
