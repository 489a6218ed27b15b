//! Keeps every q-th sample after an anti-alias filter, as `scipy.signal.resample_poly(x, 1, q)`.

use std::array::from_fn;
use std::f64::consts::PI;

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::Result;
use crate::engine::reduce::sum_each;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// The sinc has this many zeros on each side.
const ZEROS: usize = 10;
const KAISER_BETA: f64 = 5.0;
const LANES: usize = 8;
/// This many outputs share each load of the taps.
const TOGETHER: usize = 4;

/// 1/(k!)², the series of the Bessel function I₀ in (x/2)². For x ≤ 5 the rest is below rounding.
const BESSEL_SERIES: [f64; 18] = {
    let mut series = [1.0; 18];
    let mut k = 1;
    while k < series.len() {
        series[k] = series[k - 1] / (k * k) as f64;
        k += 1;
    }
    series
};

/// The filter of the last factor, and working memory.
#[derive(Default)]
pub struct Decimator {
    factor: usize,
    taps: Scratch,
    padded: Scratch,
}

impl Decimator {
    /// Makes room for `len` values, and any factor up to this one.
    pub fn reserve(&mut self, len: usize, factor: usize) {
        let taps = (2 * ZEROS * factor + 1).next_multiple_of(LANES);
        self.taps.reserve(taps);
        self.padded.reserve(len + TOGETHER * factor + taps);
    }

    /// Fills `out`, of `values.len().div_ceil(factor)` values. The signal is zero beyond its ends.
    ///
    /// Every output is summed in the same order, so equal stretches give exactly equal values.
    pub fn run(
        &mut self,
        values: &[f64],
        factor: usize,
        out: &mut [f64],
        watch: &Watch,
    ) -> Result<()> {
        let reach = ZEROS * factor;
        let groups = out.len().div_ceil(TOGETHER);
        let taps = self.taps.take((2 * reach + 1).next_multiple_of(LANES), watch)?;
        if self.factor != factor {
            taps.fill(0.0);
            design(factor, &mut taps[..=2 * reach]);
            self.factor = factor;
        }
        let padded = self.padded.take(groups * TOGETHER * factor + taps.len(), watch)?;
        padded[..reach].fill(0.0);
        padded[reach..][..values.len()].copy_from_slice(values);
        padded[reach + values.len()..].fill(0.0);
        vectorized!(simd => filter_all(simd, taps, padded, factor, out));
        watch.tick(values.len())
    }
}

#[inline(always)]
fn filter_all<S: Simd>(simd: S, taps: &[f64], padded: &[f64], factor: usize, out: &mut [f64]) {
    let (groups, rest) = out.as_chunks_mut();
    for (index, group) in groups.iter_mut().enumerate() {
        *group = filter(simd, taps, &padded[index * TOGETHER * factor..], factor);
    }
    if !rest.is_empty() {
        let last = filter(simd, taps, &padded[groups.len() * TOGETHER * factor..], factor);
        rest.iter_mut().zip(last).for_each(|(out, sum)| *out = sum);
    }
}

/// The outputs that start at the first of `values` and at each `factor`-th one after it.
#[inline(always)]
fn filter<S: Simd>(simd: S, taps: &[f64], values: &[f64], factor: usize) -> [f64; TOGETHER] {
    let taps = taps.as_chunks::<LANES>().0;
    let inputs: [_; TOGETHER] = from_fn(|k| &values[k * factor..].as_chunks().0[..taps.len()]);
    let mut sums = [f64x8::splat(simd, 0.0); TOGETHER];
    for index in 0..taps.len() {
        let taps = f64x8::load_array_ref(simd, &taps[index]);
        for k in 0..TOGETHER {
            sums[k] = taps.mul_add(f64x8::load_array_ref(simd, &inputs[k][index]), sums[k]);
        }
    }
    sum_each(simd, sums)
}

/// A sinc under a Kaiser window, with a sum of 1.
fn design(factor: usize, taps: &mut [f64]) {
    let reach = ZEROS * factor;
    let (left, right) = taps.split_at_mut(reach);
    vectorized!(_ => for (j, tap) in (0..).zip(right.iter_mut()) {
        let position = f64::from(j) / reach as f64;
        let argument = (KAISER_BETA / 2.0).powi(2) * (1.0 - position * position);
        *tap = BESSEL_SERIES.iter().rev().fold(0.0, |sum, term| sum * argument + term);
    });
    // The sine repeats with a change of sign, so it is computed once for each phase.
    let step = PI / factor as f64;
    for phase in 0..factor {
        let mut sine = (step * phase as f64).sin();
        for j in (phase..=reach).step_by(factor) {
            right[j] *= if j == 0 { 1.0 } else { sine / (step * j as f64) };
            sine = -sine;
        }
    }
    let scale = (2.0 * right.iter().sum::<f64>() - right[0]).recip();
    right.iter_mut().for_each(|tap| *tap *= scale);
    left.iter_mut().rev().zip(&right[1..]).for_each(|(mirrored, tap)| *mirrored = *tap);
}
